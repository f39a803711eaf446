"""HEBO at its defaults. It has no conditional spaces, so it is given them flat."""

from __future__ import annotations

import math
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from hebo.design_space.design_space import DesignSpace
from hebo.optimizers.hebo import HEBO
from pymoo.core.mixed import MixedVariableDuplicateElimination

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Parameter, Params


def _mark_duplicates(_: Any, members: Any, others: Any, is_duplicate: Any) -> Any:
    """pymoo's answer, by hashing. Comparing all pairs takes half of HEBO's time."""
    seen = {frozenset(other.X.items()) for other in (() if others is None else others)}
    for index in reversed(range(len(members))):
        key = frozenset(members[index].X.items())
        is_duplicate[index] |= key in seen
        if others is None:
            seen.add(key)
    return is_duplicate


MixedVariableDuplicateElimination._do = _mark_duplicates


def _entry(p: Parameter) -> dict[str, Any]:
    if p.choices:
        return {"name": p.name, "type": "cat", "categories": list(p.choices)}
    kinds = ("pow_int", "pow") if p.log else ("int", "num")
    return {"name": p.name, "type": kinds[not p.whole], "lb": p.low, "ub": p.high}


class Hebo(Optimizer):
    version = version("HEBO")

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        np.random.seed(problem.seed)
        torch.manual_seed(problem.seed)
        space = DesignSpace().parse([_entry(p) for p in problem.space])
        self._hebo = HEBO(space, scramble_seed=problem.seed)
        self._rows: list[Any] = []

    def ask(self) -> Params:
        self._rows.append(self._hebo.suggest())
        return dict(self._rows[-1].iloc[0])

    def tell(self, trial: int, loss: float | None) -> None:
        # HEBO itself decides what to do with a value that is not finite.
        value = math.nan if loss is None else loss
        self._hebo.observe(self._rows[trial], np.array([[value]]))
