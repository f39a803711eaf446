"""Three studies on one server, and the faults that can be done to them."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from chaos.ledger import Ledger
from support.line import Line
from support.paths import ROOT
from support.sweeps import config

STUDIES = ("local", "remote", "asked")


class Arena:
    """Each fault returns whether it found a victim."""

    def __init__(self, kriger, trials, random):
        self.kriger = kriger
        self.trials = trials
        self.random = random
        self.ledger = Ledger(kriger.folder)
        self._helpers = {}
        self._timers = []
        kriger.env["CHAOS_LEDGER"] = kriger.folder
        kriger.env["PYTHONPATH"] = f"{ROOT / 'tests'}:{ROOT / 'python'}"
        served = kriger("serve", "--detach", "--listen", "127.0.0.1:0").stdout
        self._token = kriger("token", "create", "w", "--role", "worker").stdout.strip()
        port = int(served.rpartition(":")[2])
        self._lines = [Line(("127.0.0.1", port)) for _ in range(2)]

        job = {"command": [sys.executable, "-S", "-m", "chaos.trial"], "retries": 100}
        block = {"maxTrials": trials, "maxFailedTrials": trials, "maxParallelTrials": 3}
        for name, executor in (("local", "local"), ("remote", "worker")):
            study = config(job | {"executor": executor, "gracePeriod": 1}, **block)
            kriger("run", kriger.write("job.yaml", study), "--name", name, "--detach")
        kriger("create", kriger.write("ask.yaml", config(**block)), "--name", "asked")

    def revive(self):
        """Starts the workers and clients that are not running."""
        program, folder = self.kriger.program, self.kriger.folder
        self._keep("client-watch", [program, "watch", "local"])
        for n, line in enumerate(self._lines):
            self._keep(f"client-{n}", [sys.executable, "-m", "chaos.client"])
            flags = ["--dir", folder / f"w{n}", "--slots", 2, "--lease", "4s"]
            self._keep(
                f"worker-{n}",
                [program, "worker", "--name", f"w{n}", *flags],
                KRIGER_ADDRESS=f"127.0.0.1:{line.port}",
                KRIGER_TOKEN=self._token,
            )

    def _keep(self, name, command, **env):
        if name in self._helpers and self._helpers[name].poll() is None:
            return
        with open(self.kriger.folder / f"{name}.log", "a") as log:
            self._helpers[name] = self.kriger.start(
                command, env=env, stdout=log, stderr=subprocess.STDOUT
            )

    def kill_server(self):
        return self._kill(self._find(" serve"))

    def kill_supervisor(self):
        return self._kill(self._find("kriger-supervisor"))

    def kill_trial(self):
        pids = self._find("chaos.trial")
        pid = self.random.choice(pids or [None])
        with contextlib.suppress(OSError, KeyError):
            entries = Path(f"/proc/{pid}/environ").read_text().split("\0")
            env = dict(entry.partition("=")[::2] for entry in entries)
            key = env["CLOUD_ML_JOB_ID"], int(env["KRIGER_TRIAL_ID"])
            self.ledger.note("killed", *key)
            return self._kill([pid])
        return False

    def kill_client(self):
        return self._kill(self._living("client"))

    def kill_worker(self):
        return self._kill(self._living("worker"))

    def fill_disk(self):
        filler = self.kriger.home.parent / "filler"
        if filler.exists() or not self.kriger.home.parent.is_mount():
            return False
        self.kriger.run(["dd", "if=/dev/zero", f"of={filler}", "bs=1M"], check=False)
        self._later(self.random.uniform(0.2, 2), filler.unlink)
        return True

    def cut_worker(self):
        line = self.random.choice(self._lines)
        if line.is_cut:
            return False
        line.cut()
        # Some cuts outlast the lease.
        self._later(self.random.uniform(0.5, 7), setattr, line, "is_cut", False)
        return True

    def heal(self):
        for timer in self._timers:
            timer.join()

    def dismiss(self):
        """Ends the workers and clients, and none of what they have started."""
        for helper in self._helpers.values():
            helper.kill()
            helper.wait()
        for line in self._lines:
            line.close()

    def _later(self, seconds, action, *arguments):
        self._timers.append(threading.Timer(seconds, action, arguments))
        self._timers[-1].start()

    def _find(self, text):
        return sorted(pid for pid, c in self.kriger.processes().items() if text in c)

    def _living(self, kind):
        helpers = self._helpers.items()
        return [p.pid for name, p in helpers if kind in name and p.poll() is None]

    def _kill(self, pids):
        with contextlib.suppress(IndexError, ProcessLookupError):
            os.kill(self.random.choice(pids), signal.SIGKILL)
            return True
        return False
