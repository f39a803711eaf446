"""Kriger's searcher at its defaults, called in this process."""

from __future__ import annotations

import ctypes
import json
import math
import os
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from features.tasks.task import Outcome, Task
from quality.optimizers.kriger_spec import parameter_spec
from quality.space import Params, active_only

PastStudy = Sequence[tuple[Params, Outcome]]


@cache
def _library() -> ctypes.CDLL:
    build = os.environ.get("KRIGER_BUILD_DIR", Path(__file__).parents[2] / "build")
    library = ctypes.CDLL(f"{build}/benchmarks/libin_process.so")
    doubles = POINTER(c_double)
    library.NewSearch.argtypes = [c_char_p]
    library.NewSearch.restype = c_void_p
    library.AddPastTrial.argtypes = [c_void_p, c_int, doubles, doubles, c_double]
    library.AskSearch.argtypes = [c_void_p, c_int, c_int, c_double, doubles]
    library.AskSearch.restype = c_bool
    library.TellSearch.argtypes = [c_void_p, c_int, doubles, c_double]
    library.DeleteSearch.argtypes = [c_void_p]
    return library


def _array(values: Sequence[float]) -> ctypes.Array[c_double]:
    return (c_double * len(values))(*values)


def hyperparameters(task: Task, seed: int, trials: int) -> dict[str, Any]:
    """That section of a study's config."""
    spec = {
        "maxTrials": trials,
        "seed": seed,
        "params": [parameter_spec(parameter) for parameter in task.space],
        "metricConstraints": [
            {"metricId": name, "maxValue": most} for name, most in task.limits.items()
        ],
    }
    goals = [{"metricId": name, "goal": "MINIMIZE"} for name in task.reference]
    return {**spec, "metrics": goals}


class KrigerSearch:
    def __init__(
        self,
        task: Task,
        seed: int,
        trials: int,
        past: Sequence[PastStudy] = (),
        **settings: Any,
    ) -> None:
        """`trials` is the budget that it is told; it may be asked for more."""
        self._task = task
        self._trials = trials
        self.asked: list[Params] = []
        spec = json.dumps({**hyperparameters(task, seed, trials), **settings})
        self._search = _library().NewSearch(spec.encode())
        if self._search is None:
            raise ValueError(f"not a valid study: {spec}")
        weakref.finalize(self, _library().DeleteSearch, self._search)
        for index, study in enumerate(past):
            for params, outcome in study:
                _library().AddPastTrial(
                    self._search,
                    index,
                    _array(self._point(params)),
                    self._metrics(outcome),
                    outcome.seconds,
                )

    def _point(self, params: Params) -> list[float]:
        """A parameter that the trial lacked is NaN."""
        return [
            math.nan
            if p.name not in params
            else p.choices.index(str(params[p.name]))
            if p.choices
            else float(params[p.name])
            for p in self._task.space
        ]

    def _metrics(self, outcome: Outcome) -> ctypes.Array[c_double]:
        names = [*self._task.reference, *self._task.limits]
        return _array([outcome.observed[name] for name in names])

    def ask(self, remaining_seconds: float = math.nan) -> Params:
        return self.ask_batch(1, remaining_seconds)[0]

    def ask_batch(
        self, count: int, remaining_seconds: float = math.nan
    ) -> list[Params]:
        space = self._task.space
        points = _array([0] * len(space) * count)
        left = max(self._trials - len(self.asked), 1)
        if not _library().AskSearch(
            self._search, count, left, remaining_seconds, points
        ):
            raise RuntimeError("the space is used up, or the model cannot be loaded")
        for start in range(0, len(points), len(space)):
            values = {
                p.name: p.choices[int(value)] if p.choices else value
                for p, value in zip(space, points[start:], strict=False)
            }
            self.asked.append(active_only(space, values))
        return self.asked[-count:]

    def tell(self, trial: int, outcome: Outcome) -> None:
        metrics = self._metrics(outcome)
        _library().TellSearch(self._search, trial, metrics, outcome.seconds)
