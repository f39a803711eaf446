"""One study of one contender on one table."""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np

from stopping.tables import ROWS, STEPS, Table
from stopping.tuners.tuner import Tuner

BUDGET = 20 * STEPS


@dataclass(frozen=True)
class Outcome:
    # In the table, of the best trial that ran to its end.
    rank: int
    trials: int


def simulate(tuner: Tuner, table: Table, workers: int, seed: int) -> Outcome:
    """Spends the budget. A trial that is still running then counts for nothing.

    Each row has a pace of its own, so parallel trials overtake each other.
    """
    paces = np.random.default_rng([seed, 2]).lognormal(0, 0.25, len(table.curves))
    # When a step will be done, of which row, and which step.
    running: list[tuple[float, int, int]] = []
    now, started, rank = 0.0, 0, ROWS
    for _ in range(BUDGET):
        while len(running) < workers and started < len(table.curves):
            row = tuner.ask()
            started += 1
            heapq.heappush(running, (now + paces[row], row, 1))
        now, row, step = heapq.heappop(running)
        stop = tuner.report(row, step, float(table.curves[row, step - 1]))
        if step == STEPS:
            tuner.end(row, finished=True)
            rank = min(rank, table.rank(row))
        elif stop:
            tuner.end(row, finished=False)
        else:
            heapq.heappush(running, (now + paces[row], row, step + 1))
    return Outcome(rank, started)
