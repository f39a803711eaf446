"""The contenders, and the runs that each of them makes."""

from __future__ import annotations

import importlib
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from stopping import results
from stopping.results import Runs
from stopping.simulation import simulate
from stopping.tables import Table
from stopping.tuners.baselines import best_few


@dataclass(frozen=True)
class Contender:
    title: str
    # MODULE.CLASS in `tuners`, imported when needed, and its third argument.
    tuner: str
    option: str
    seeds: int = 100
    workers: tuple[int, ...] = (1, 4)
    # Starts of the names of tables on which it is not run.
    skipped: tuple[str, ...] = ()

    def run(self, table: Table, workers: int, seeds: int) -> Runs:
        module, name = self.tuner.split(".")
        make = getattr(importlib.import_module(f"stopping.tuners.{module}"), name)
        outcomes = []
        for seed in range(seeds):
            with closing(make(table, seed, self.option)) as tuner:
                outcomes.append(simulate(tuner, table, workers, seed))
        ranks, trials = [o.rank for o in outcomes], [o.trials for o in outcomes]
        return Runs(table.name, workers, make.version, ranks, trials)


class BestFew(Contender):
    def run(self, table: Table, workers: int, seeds: int) -> Runs:
        outcomes = [best_few(table, seed) for seed in range(seeds)]
        ranks, trials = [o.rank for o in outcomes], [o.trials for o in outcomes]
        return Runs(table.name, workers, "", ranks, trials)


_RULE, _GP = "kriger_library.KrigerRandom", "kriger_library.KrigerGp"
_RANDOM, _TPE = "optuna_pruners.OptunaRandom", "optuna_pruners.OptunaTpe"

RULES = {
    "forecast": Contender("Kriger `FORECAST`", _RULE, "FORECAST"),
    "median": Contender("Kriger `MEDIAN`", _RULE, "MEDIAN"),
    "asha": Contender("Kriger `ASHA`", _RULE, "ASHA"),
    "best-few": BestFew("One step, then the best 3", "", ""),
    "none": Contender("No stopping", "baselines.NoStopping", ""),
}
PRUNERS = {
    "optuna-median": Contender("Optuna `MedianPruner`", _RANDOM, "median"),
    "optuna-halving": Contender("Optuna `SuccessiveHalvingPruner`", _RANDOM, "halving"),
    "optuna-hyperband": Contender("Optuna `HyperbandPruner`", _RANDOM, "hyperband"),
}
GP = {
    "gp-forecast": Contender("Kriger's GP, `FORECAST`", _GP, "FORECAST", 50, (1,)),
    "gp": Contender("Kriger's GP, no stopping", _GP, "", 50, (1,)),
}


def _tpe(title: str, pruner: str, *skipped: str) -> Contender:
    return Contender(f"TPE, {title}", _TPE, pruner, 50, (1,), skipped)


# Two are left out of a family on which, with random search, they are by far the worst.
TPE = {
    "tpe-median": _tpe("`MedianPruner`", "median", "taskset/"),
    "tpe-halving": _tpe("`SuccessiveHalvingPruner`", "halving", "boosting/"),
    "tpe-hyperband": _tpe("`HyperbandPruner`", "hyperband"),
}
PEERS = PRUNERS | TPE
CONTENDERS = RULES | GP | PEERS


def runs_of(name: str, tables: Sequence[Table]) -> list[Runs]:
    """A peer's runs are computed once and stored; Kriger's are made afresh."""
    contender = CONTENDERS[name]
    stored = {(r.table, r.workers): r for r in results.read(name)}
    found = []
    for table in tables:
        if table.name.startswith(contender.skipped):
            continue
        for workers in contender.workers:
            runs = stored.get((table.name, workers))
            if runs is None or len(runs.ranks) < contender.seeds:
                start = time.monotonic()
                runs = contender.run(table, workers, contender.seeds)
                seconds = time.monotonic() - start
                print(
                    f"{name}: {table.name}, {workers} at a time, {seconds:.0f} s",
                    file=sys.stderr,
                )
                if name in PEERS:
                    results.store(name, runs)
            found.append(runs)
    return found
