"""Optuna's pruners, with random rows or with TPE."""

from __future__ import annotations

import math
from collections.abc import Callable

import optuna

from stopping.tables import STEPS, Table
from stopping.tuners.tuner import NearestRows, Tuner, random_rows

optuna.logging.set_verbosity(optuna.logging.ERROR)

PRUNERS: dict[str, Callable[[], optuna.pruners.BasePruner]] = {
    "median": optuna.pruners.MedianPruner,
    "halving": lambda: optuna.pruners.SuccessiveHalvingPruner(min_resource=1),
    "hyperband": lambda: optuna.pruners.HyperbandPruner(1, STEPS),
}


class OptunaRandom(Tuner):
    version = optuna.__version__
    sampler: type[optuna.samplers.RandomSampler | optuna.samplers.TPESampler] = (
        optuna.samplers.RandomSampler
    )

    def __init__(self, table: Table, seed: int, pruner: str) -> None:
        # Hyperband draws its brackets from the study's name.
        self._study = optuna.create_study(
            study_name=f"seed-{seed}",
            sampler=self.sampler(seed=seed),
            pruner=PRUNERS[pruner](),
        )
        self._rows = random_rows(table, seed)
        self._trials: dict[int, optuna.Trial] = {}
        self._losses: dict[int, float] = {}

    def _choose_row(self, trial: optuna.Trial) -> int:
        return next(self._rows)

    def ask(self) -> int:
        trial = self._study.ask()
        row = self._choose_row(trial)
        self._trials[row] = trial
        return row

    def report(self, row: int, step: int, loss: float) -> bool:
        self._trials[row].report(loss, step)
        self._losses[row] = loss
        # The pruners can let a diverged trial run on, so the script helps them.
        return not math.isfinite(loss) or self._trials[row].should_prune()

    def end(self, row: int, finished: bool) -> None:
        trial, loss = self._trials.pop(row), self._losses.pop(row)
        if finished and math.isfinite(loss):
            self._study.tell(trial, loss)
        else:
            self._study.tell(trial, state=optuna.trial.TrialState.PRUNED)


class OptunaTpe(OptunaRandom):
    sampler = optuna.samplers.TPESampler

    def __init__(self, table: Table, seed: int, pruner: str) -> None:
        super().__init__(table, seed, pruner)
        self._nearest = NearestRows(table)

    def _choose_row(self, trial: optuna.Trial) -> int:
        names = self._nearest.names
        return self._nearest.take([trial.suggest_float(name, 0, 1) for name in names])
