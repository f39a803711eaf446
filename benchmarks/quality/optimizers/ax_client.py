"""Ax, and so BoTorch, at its defaults. It is given conditional spaces flat."""

from __future__ import annotations

import logging
import math
from importlib.metadata import version
from typing import Any

import ax
import torch
from ax.utils.common.logger import set_ax_logger_levels

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Parameter, Params

set_ax_logger_levels(logging.ERROR)


def _config(p: Parameter) -> Any:
    if p.choices:
        return ax.ChoiceParameterConfig(
            p.name, list(p.choices), "str", is_ordered=False
        )
    return ax.RangeParameterConfig(
        p.name,
        (p.low, p.high),
        "int" if p.whole else "float",
        scaling="log" if p.log else "linear",
    )


class Ax(Optimizer):
    version = f"{version('ax-platform')} (BoTorch {version('botorch')})"

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        torch.manual_seed(problem.seed)
        self._client = ax.Client(random_seed=problem.seed)
        self._client.configure_experiment([_config(p) for p in problem.space])
        self._client.configure_optimization("-loss")

    def ask(self) -> Params:
        (params,) = self._client.get_next_trials(max_trials=1).values()
        return dict(params)

    def tell(self, trial: int, loss: float | None) -> None:
        if loss is None or math.isnan(loss):
            # Unlike a failed trial, an abandoned one is not suggested again.
            self._client.mark_trial_abandoned(trial)
        else:
            self._client.complete_trial(trial, {"loss": loss})
