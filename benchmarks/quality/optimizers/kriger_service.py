"""Kriger at its defaults, through the Python client and a server."""

from __future__ import annotations

from typing import Any

import kriger
from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Parameter, Params


def _spec(parameter: Parameter) -> dict[str, Any]:
    spec: dict[str, Any] = {"parameterName": parameter.name}
    if parameter.choices:
        spec |= {"type": "CATEGORICAL", "categoricalValues": parameter.choices}
    else:
        spec |= {
            "type": "INTEGER" if parameter.whole else "DOUBLE",
            "minValue": parameter.low,
            "maxValue": parameter.high,
            "scaleType": "UNIT_LOG_SCALE" if parameter.log else "UNIT_LINEAR_SCALE",
        }
    if parameter.when:
        spec["when"] = {"parent": parameter.when[0], "values": parameter.when[1]}
    return spec


class Kriger(Optimizer):
    version = kriger.__version__

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        settings = {
            "goal": "MINIMIZE",
            "hyperparameterMetricTag": "loss",
            "maxTrials": problem.budget,
            "seed": problem.seed,
            "params": [_spec(parameter) for parameter in problem.space],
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
