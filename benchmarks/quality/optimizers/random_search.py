"""Independent draws, uniform on each parameter's scale."""

from __future__ import annotations

import math

import numpy as np

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Parameter, Params, Value


class RandomSearch(Optimizer):
    version = ""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._random = np.random.default_rng([problem.seed, 1])

    def ask(self) -> Params:
        return {p.name: self._draw(p) for p in self.problem.space}

    def tell(self, trial: int, loss: float | None) -> None:
        pass

    def _draw(self, parameter: Parameter) -> Value:
        if parameter.choices:
            return str(self._random.choice(parameter.choices))
        margin = 0.5 if parameter.whole else 0
        low, high = parameter.low - margin, parameter.high + margin
        if parameter.log:
            value = math.exp(self._random.uniform(math.log(low), math.log(high)))
        else:
            value = self._random.uniform(low, high)
        return round(value) if parameter.whole else value
