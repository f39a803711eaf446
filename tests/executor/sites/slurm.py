"""The Slurm of tests/cluster/engines/slurm.sh."""

import contextlib
import os
import signal

from executor.sites.site import Site
from support import cluster
from support.cluster import output_of
from support.processes import is_alive
from support.waiting import wait_until

FOLDER = cluster.FOLDER / "slurm"


def _pid_of(daemon):
    return int((FOLDER / f"{daemon}.pid").read_text())


def _kill(daemon):
    pid = _pid_of(daemon)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid), f"{daemon} to die")


def _start(*how):
    output_of("bash", cluster.SCRIPTS / "engines/slurm.sh", *how, cwd=FOLDER)


def _sbatch(*options):
    return output_of("sbatch", "--parsable", "--output=/dev/null", *options).strip()


class SlurmSite(Site):
    limits_memory = True

    def __init__(self, kriger):
        super().__init__(kriger)
        self.spec = {"type": "slurm", "pollInterval": "1s"}
        self.impossible = {**self.spec, "partition": "nowhere"}, "nowhere"

    def column(self, field, states="all"):
        """One of squeue's fields, for this test's jobs in the order of their ids."""
        listing = output_of(
            *("squeue", "--noheader", "--sort=i", f"--states={states}"),
            f"--Format={field}:500,WorkDir:500",
        )
        return [
            row[:500].strip()
            for row in listing.splitlines()
            if row[500:].startswith(f"{self.kriger.home}/")
        ]

    def jobs(self):
        """Slurm keeps a record of those that have ended; no user can remove it."""
        return self.column("Name", "pending,running,completing")

    def lose(self):
        (node,) = self.column("NodeList", "running")
        _kill(node)
        # As the controller does, once SlurmdTimeout has passed.
        output_of("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=dead")
        _start("boot", node)

    def forget_all_jobs(self):
        _kill("slurmctld")
        _start("start_controller")

    def preempt(self):
        (node,) = self.column("NodeList", "running")
        _sbatch("--partition=urgent", "--exclusive", f"--nodelist={node}", "--wrap=:")

    @contextlib.contextmanager
    def full(self):
        hog = _sbatch("--nodes=2", "--exclusive", "--wrap=sleep 999")
        try:
            state = ("squeue", "--noheader", "--format=%T", f"--job={hog}")
            wait_until(lambda: "RUNNING" in output_of(*state), "a full cluster")
            yield "Resources"
        finally:
            output_of("scancel", hog)

    @contextlib.contextmanager
    def silent(self):
        os.kill(_pid_of("slurmctld"), signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(_pid_of("slurmctld"), signal.SIGCONT)
