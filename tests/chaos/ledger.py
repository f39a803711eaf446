"""What the trials and clients of a round have done, kept off the disk that fills."""

import contextlib
import fcntl
import json
from pathlib import Path

STEPS = 5


def loss_at(x, step):
    return (x - 0.3) ** 2 + 1 / step


class Ledger:
    def __init__(self, folder):
        self.folder = Path(folder)

    def note(self, event, study, trial, step=None):
        with open(self.folder / "events", "a") as file:
            file.write(json.dumps([event, study, trial, step]) + "\n")

    def noted(self, event):
        """Each as (study, trial, step)."""
        path = self.folder / "events"
        lines = path.read_text().splitlines() if path.exists() else []
        rows = map(json.loads, lines)
        return {tuple(rest) for name, *rest in rows if name == event}

    @contextlib.contextmanager
    def running(self, study, trial):
        """Holds the trial's lock, as does any process that inherits the file."""
        with open(self.folder / f"{study}-{trial}.lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.note("twice", study, trial)
            self.note("started", study, trial)
            yield lock
