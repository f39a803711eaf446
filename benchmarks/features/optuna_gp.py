"""Optuna's GPSampler at its defaults."""

from __future__ import annotations

import optuna

from features.tasks.task import Outcome, Task
from quality.optimizers.optuna_samplers import suggest
from quality.space import Params

VERSION: str = optuna.__version__


class OptunaGp:
    def __init__(self, task: Task, seed: int) -> None:
        self._task = task
        self._study = optuna.create_study(
            directions=["minimize"] * len(task.reference),
            sampler=optuna.samplers.GPSampler(seed=seed),
        )
        self._trials: list[optuna.Trial] = []

    def ask(self) -> Params:
        self._trials.append(self._study.ask())
        return suggest(self._trials[-1], self._task.space)

    def tell(self, trial: int, outcome: Outcome) -> None:
        for name, most in self._task.limits.items():
            self._trials[trial].set_constraint(name, outcome.observed[name] - most)
        self._study.tell(trial, [outcome.observed[n] for n in self._task.reference])
