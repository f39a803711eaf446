"""Looks at processes through /proc."""

import os
import signal
from pathlib import Path

from support.waiting import wait_until


def _state_of(folder):
    try:
        return Path(folder, "stat").read_bytes().rpartition(b")")[2].split()[0]
    except OSError:
        return b"X"


def is_alive(pid):
    """Whether the process runs; a zombie does not."""
    return _state_of(f"/proc/{pid}") not in b"ZX"


def freeze(pid):
    """Stops the process. Its threads run on until one has seen the signal."""
    os.kill(pid, signal.SIGSTOP)
    threads = Path(f"/proc/{pid}/task")
    wait_until(lambda: all(_state_of(t) in b"TZX" for t in threads.iterdir()))


def processes_with(name, value):
    """Command lines, by process id, of those started with this variable."""
    entry = f"{name}={value}".encode()
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if entry in (folder / "environ").read_bytes().split(b"\0"):
                command = (folder / "cmdline").read_bytes().replace(b"\0", b" ")
                found[int(folder.name)] = command.decode(errors="replace")
        except OSError:
            continue  # It has ended, or is someone else's.
    return found


def wake_ups(pid, name):
    """How often the threads whose names start with `name` have slept, by thread."""
    counts = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        try:
            lines = (thread / "status").read_text().splitlines()
        except OSError:
            continue  # It has ended.
        status = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
        if status["Name"].startswith(name):
            counts[thread.name] = int(status["voluntary_ctxt_switches"])
    return counts
