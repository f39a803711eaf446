"""Kriger at its defaults, through the Python client and a server."""

from __future__ import annotations

import kriger
from quality.optimizers.kriger_spec import parameter_spec
from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Params


class Kriger(Optimizer):
    version = kriger.__version__

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        settings = {
            "goal": "MINIMIZE",
            "hyperparameterMetricTag": "loss",
            "maxTrials": problem.budget,
            "seed": problem.seed,
            "params": [parameter_spec(parameter) for parameter in problem.space],
        }
        self._client = kriger.Client()
        self._study = self._client.create_study({"hyperparameters": settings})
        self._trials: list[kriger.Trial] = []

    def ask(self) -> Params:
        trial = self._study.ask()
        assert trial is not None, "no task's space is smaller than the budget"
        self._trials.append(trial)
        return dict(trial.params)

    def tell(self, trial: int, loss: float | None) -> None:
        if loss is None:
            self._trials[trial].fail("crashed")
        else:
            self._trials[trial].complete({"loss": loss})

    def close(self) -> None:
        self._study.delete()
        self._client.close()
