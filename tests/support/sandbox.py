"""Runs the real `kriger` program apart from every other test and the user."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

from support.paths import PROGRAM
from support.processes import is_alive, processes_with
from support.waiting import wait_until

# Every process that descends from a sandbox inherits this variable.
_MARKER = "TEST_SANDBOX_ID"


def _changes_behaviour(name):
    return (
        name.startswith(("KRIGER_", "CLOUD_ML_"))
        or name.endswith("_NUM_THREADS")
        or name in ("CUDA_VISIBLE_DEVICES", "PYTHONUNBUFFERED", "NO_COLOR")
    )


class Sandbox:
    """`kriger("run", config)` runs a command and returns its CompletedProcess.

    Attributes:
        home: Its KRIGER_HOME.
        folder: Where commands run and files are written.
        env: The commands' environment. `kriger` and `python` are on its PATH.
    """

    wait_until = staticmethod(wait_until)

    def __init__(self, home, folder):
        self.program = PROGRAM
        self.folder = Path(folder)
        self.env = {k: v for k, v in os.environ.items() if not _changes_behaviour(k)}
        self.env["PATH"] = os.pathsep.join(
            [str(PROGRAM.parent), os.path.dirname(sys.executable), os.environ["PATH"]]
        )
        self.env[_MARKER] = self._id = uuid.uuid4().hex
        self.home = home
        self._children = []

    @property
    def home(self):
        return Path(self.env["KRIGER_HOME"])

    @home.setter
    def home(self, path):
        self.env["KRIGER_HOME"] = str(path)

    def __call__(self, *args, check=True, env=None, cwd=None, **options):
        """Runs `kriger ARGS`; other options are those of `subprocess.run`."""
        return self.run([self.program, *args], check=check, env=env, cwd=cwd, **options)

    def json(self, *args, **options):
        """Parses the output of `kriger ARGS`, with --json added if it is missing."""
        flags = () if "--json" in args or args[0] == "ask" else ("--json",)
        return json.loads(self(*args, *flags, **options).stdout)

    def popen(self, *args, **options):
        """Starts `kriger ARGS`, by default with both outputs piped."""
        return self.start([self.program, *args], **options)

    def run(self, command, check=True, timeout=300, **options):
        """Runs any command. `env` adds variables, or removes those set to None."""
        result = subprocess.run(
            _words(command), timeout=timeout, check=False, **self._options(**options)
        )
        assert not check or result.returncode == 0, (
            f"{result.args} exited with {result.returncode}\n"
            f"stdout:\n{result.stdout}\nstderr:\n{result.stderr}"
        )
        return result

    def start(self, command, **options):
        """Starts any command; it is killed when the test ends."""
        child = subprocess.Popen(_words(command), **self._options(**options))
        self._children.append(child)
        return child

    def write(self, name, content):
        """Writes bytes, dedented text, or a dict as JSON, and returns the path."""
        if isinstance(content, dict):
            content = json.dumps(content, indent=2)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def write_study(self, config, script=None, name="config.yaml"):
        """Writes a config, and returns its path.

        A `script` is written as train.py, and becomes the job's command unless
        the config has one.
        """
        if script is not None:
            command = [sys.executable, str(self.write("train.py", script))]
            config = {**config, "job": {"command": command, **config.get("job", {})}}
        return self.write(name, config)

    def server_pid(self):
        """The process id of the home's server, or None while none runs."""
        try:
            pid = int((self.home / "server.pid").read_text())
        except (OSError, ValueError):
            return None
        return pid if pid in self.processes() else None

    def kill_server(self):
        """Ends the server as a crash would, and waits until it is gone."""
        pid = self.server_pid()
        assert pid, "no server runs"
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "the server to die")

    def processes(self):
        """Command lines, by id, of the live processes that came from here."""
        return processes_with(_MARKER, self._id)

    def close(self):
        """Ends everything, and fails if a process outlives Kriger's own clean-up."""
        try:
            self._kill_children()
            if self.processes():
                self.stop_studies()
                self("shutdown", check=False, timeout=60)
                with contextlib.suppress(TimeoutError):
                    wait_until(lambda: not self.processes(), timeout=30)
        finally:
            survivors = self.processes()
            for pid in survivors:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert not survivors, f"processes outlived the test: {survivors}"

    def _kill_children(self):
        for child in self._children:
            with child:  # Closes its pipes and reaps it.
                child.kill()

    def stop_studies(self):
        """Stops those that have not ended, starting a server if need be."""
        listing = self("studies", "--json", check=False, timeout=60)
        for study in json.loads(listing.stdout) if listing.returncode == 0 else []:
            if study["state"] in ("ACTIVE", "STOPPING"):
                self("stop", study["name"], check=False, timeout=60)

    def _options(self, env=None, cwd=None, text=True, **options):
        merged = {**self.env, **(env or {})}
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if text:
            defaults |= {"encoding": "utf-8", "errors": "surrogateescape"}
        return {
            **defaults,
            "env": {k: _word(v) for k, v in merged.items() if v is not None},
            "cwd": cwd or self.folder,
            **options,
        }


def _word(value):
    return value if isinstance(value, bytes) else str(value)


def _words(command):
    return [_word(word) for word in command]
