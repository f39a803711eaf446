"""Looks at processes through /proc."""

import contextlib
import os
import signal
from pathlib import Path

from support.waiting import wait_until


def _thread_states(pid):
    states = set()
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                stat = Path(f"/proc/{pid}/task/{thread}/stat").read_bytes()
                states.add(stat.rpartition(b")")[2].split()[0])
    return states - {b"Z", b"X"}


def is_alive(pid):
    """Whether any thread is left. Even a zombie's hold its sockets and locks."""
    return bool(_thread_states(pid))


def freeze(pid):
    """Stops the process. Its threads run on until one has seen the signal."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: _thread_states(pid) <= {b"T"})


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
