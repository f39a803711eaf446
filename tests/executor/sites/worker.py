"""Workers on this machine, which reach the server over TCP."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from executor.sites.site import Site
from support.processes import processes_with
from support.waiting import wait_until

TOKEN = "the-token"


class Worker:
    """One `kriger worker`, with its folder under `parent`."""

    def __init__(self, kriger, address, parent, name, *flags, program=None, env=None):
        self.folder = Path(parent, name)
        self._log = Path(parent, f"{name}.log")
        self._mark = str(self.folder)
        command = [program or kriger.program, "worker", "--name", name]
        variables = {
            "KRIGER_ADDRESS": address,
            "KRIGER_TOKEN": TOKEN,
            "TEST_WORKER": self._mark,
        }
        with open(self._log, "w") as log:
            self.process = kriger.start(
                [*command, "--dir", self.folder, *flags],
                env=variables | (env or {}),
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def said(self):
        return self._log.read_text()

    def await_saying(self, text):
        def has_said():
            has_ended = self.process.poll() is not None
            assert text in self.said() or not has_ended, self.said()
            return text in self.said()

        wait_until(has_said, f"the worker to say {text!r}")

    def attempts(self):
        return [folder.name for folder in self.folder.glob("attempts/*")]

    def processes(self):
        """It, its supervisors and their trials."""
        return processes_with("TEST_WORKER", self._mark)

    def give_back(self):
        self.process.terminate()
        self.await_saying("draining")
        self.process.terminate()
        assert self.process.wait() == 0

    def kill_machine(self):
        self.process.kill()
        self.process.wait()
        while processes := self.processes():
            for pid in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


class WorkerSite(Site):
    def __init__(self, kriger, workers=1):
        super().__init__(kriger)
        self.spec = {"type": "worker"}
        self.address = "127.0.0.1:0"
        self.workers = []
        self._parent = tempfile.TemporaryDirectory(prefix="workers-")
        self.restart_server()
        for _ in range(workers):
            self.add()

    def restart_server(self):
        flags = ["--detach", "--listen", self.address]
        served = self.kriger("serve", *flags, env={"KRIGER_TOKEN": TOKEN})
        self.address = served.stdout.strip()

    def add(self, *flags, name=None, slots=4, lease="1m", address=None, **options):
        """Starts a worker, and returns it once it has joined."""
        worker = Worker(
            self.kriger,
            address or self.address,
            options.pop("parent", self._parent.name),
            name or f"w{len(self.workers) + 1}",
            *["--lease", lease, *(["--slots", slots] if slots else []), *flags],
            **options,
        )
        self.workers.append(worker)
        worker.await_saying("connected")
        return worker

    def _living(self):
        return [worker for worker in self.workers if worker.process.poll() is None]

    def jobs(self):
        return [job for worker in self._living() for job in worker.attempts()]

    def lose(self):
        # The machine comes back empty, which spares the tests a lease's wait.
        (worker,) = self._living()
        worker.kill_machine()
        for folder in ["attempts", "work"]:
            subprocess.run(["rm", "-r", worker.folder / folder], check=True)
        self.add(name=worker.folder.name)

    def preempt(self):
        (worker,) = self._living()
        worker.give_back()
        self.add()

    @contextlib.contextmanager
    def full(self):
        for worker in self._living():
            worker.process.terminate()
            assert worker.process.wait() == 0
        yield "no worker has joined"
        self.add()

    def close(self):
        try:
            wait_until(lambda: not self.jobs(), "the workers to be idle", timeout=30)
        finally:
            for worker in self.workers:
                worker.kill_machine()
            self._parent.cleanup()
