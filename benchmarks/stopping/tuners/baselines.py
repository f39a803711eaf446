"""What can be done without a stopping rule."""

from __future__ import annotations

import numpy as np

from stopping.simulation import BUDGET, Outcome
from stopping.tables import STEPS, Table
from stopping.tuners.tuner import Tuner, random_rows

FINISHED = 3


def best_few(table: Table, seed: int) -> Outcome:
    """Runs as many rows as it can for one step, and then finishes the best few.

    Unlike the others, it knows the budget and can take up a paused trial.
    """
    trials = BUDGET - FINISHED * (STEPS - 1)
    rows = np.fromiter(random_rows(table, seed), int, trials)
    best = rows[np.argsort(table.curves[rows, 0], kind="stable")[:FINISHED]]
    return Outcome(min(table.rank(row) for row in best), trials)


class NoStopping(Tuner):
    def __init__(self, table: Table, seed: int, _: str) -> None:
        self._rows = random_rows(table, seed)

    def ask(self) -> int:
        return next(self._rows)

    def report(self, row: int, step: int, loss: float) -> bool:
        return False

    def end(self, row: int, finished: bool) -> None:
        pass
