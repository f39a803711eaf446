"""Optuna's samplers at their defaults, with the space defined as it runs."""

from __future__ import annotations

import math

import optuna

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Params, Space

optuna.logging.set_verbosity(optuna.logging.ERROR)


def suggest(trial: optuna.Trial, space: Space) -> Params:
    for p in space:
        if not p.is_active(trial.params):
            continue
        if p.choices:
            trial.suggest_categorical(p.name, p.choices)
        elif p.whole:
            trial.suggest_int(p.name, int(p.low), int(p.high), log=p.log)
        else:
            trial.suggest_float(p.name, p.low, p.high, log=p.log)
    return dict(trial.params)


class OptunaTpe(Optimizer):
    version = optuna.__version__
    sampler: type[optuna.samplers.TPESampler | optuna.samplers.GPSampler] = (
        optuna.samplers.TPESampler
    )

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._study = optuna.create_study(sampler=self.sampler(seed=problem.seed))

    def ask(self) -> Params:
        return suggest(self._study.ask(), self.problem.space)

    def tell(self, trial: int, loss: float | None) -> None:
        # As `Study.optimize` treats an exception or NaN.
        if loss is None or math.isnan(loss):
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            self._study.tell(trial, loss)


class OptunaGp(OptunaTpe):
    sampler = optuna.samplers.GPSampler
