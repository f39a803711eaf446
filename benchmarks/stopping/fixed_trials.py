"""What stopping costs and saves where maxTrials, not compute, ends the study."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass

from stopping.tables import STEPS, Table
from stopping.tuners.kriger_library import KrigerRandom


@dataclass(frozen=True)
class Bargain:
    # The share of studies whose best row ran to its end.
    winners_kept: float
    # Of the steps that the trials would have taken without stopping.
    steps_used: float


def measure(rule: str, tables: list[Table], trials: int, seeds: int) -> Bargain:
    kept = steps = 0
    for table in tables:
        for seed in range(seeds):
            ranks, finished = [], []
            with closing(KrigerRandom(table, seed, rule, trials)) as tuner:
                for _ in range(trials):
                    row = tuner.ask()
                    for step, loss in enumerate(table.curves[row].tolist(), start=1):
                        if tuner.report(row, step, loss):
                            break
                    tuner.end(row, step == STEPS)
                    steps += step
                    ranks.append(table.rank(row))
                    if step == STEPS:
                        finished.append(ranks[-1])
            kept += min(ranks) in finished
    studies = len(tables) * seeds
    return Bargain(kept / studies, steps / (studies * trials * STEPS))
