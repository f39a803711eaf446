"""Kriger's stopping rules and its Gaussian process, called in this process."""

from __future__ import annotations

import ctypes
import os
from abc import abstractmethod
from ctypes import c_bool, c_char_p, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path

from stopping.simulation import BUDGET
from stopping.tables import ROWS, STEPS, Table
from stopping.tuners.tuner import NearestRows, Tuner, random_rows


@cache
def _library() -> ctypes.CDLL:
    build = os.environ.get("KRIGER_BUILD_DIR", Path(__file__).parents[3] / "build")
    library = ctypes.CDLL(f"{build}/benchmarks/libin_process.so")
    library.NewReplay.argtypes = [c_char_p, c_int, c_int, c_int]
    library.NewReplay.restype = c_void_p
    library.StartTrial.argtypes = [c_void_p, ctypes.POINTER(c_double)]
    library.ShouldStop.argtypes = [c_void_p, c_int, c_int, c_double]
    library.ShouldStop.restype = c_bool
    library.EndReplayedTrial.argtypes = [c_void_p, c_int]
    library.DeleteReplay.argtypes = [c_void_p]
    return library


class _Replay(Tuner):
    def __init__(self, rule: str, trials: int, dimensions: int, seed: int) -> None:
        self._replay = _library().NewReplay(rule.encode(), trials, dimensions, seed)
        if self._replay is None:
            raise ValueError(f"cannot make a study with the rule {rule!r}")
        self._point = (c_double * dimensions)()
        self._ids: dict[int, int] = {}

    @abstractmethod
    def choose_row(self, point: list[float]) -> int: ...

    def ask(self) -> int:
        trial = _library().StartTrial(self._replay, self._point)
        row = self.choose_row(list(self._point))
        self._ids[row] = trial
        return row

    def report(self, row: int, step: int, loss: float) -> bool:
        return bool(_library().ShouldStop(self._replay, self._ids[row], step, loss))

    def end(self, row: int, finished: bool) -> None:
        _library().EndReplayedTrial(self._replay, self._ids.pop(row))

    def close(self) -> None:
        _library().DeleteReplay(self._replay)


class KrigerRandom(_Replay):
    def __init__(self, table: Table, seed: int, rule: str, trials: int = ROWS) -> None:
        """`trials` is maxTrials, which by default never ends the study."""
        super().__init__(rule, trials, 0, seed)
        self._rows = random_rows(table, seed)

    def choose_row(self, point: list[float]) -> int:
        return next(self._rows)


class KrigerGp(_Replay):
    def __init__(self, table: Table, seed: int, rule: str) -> None:
        """With an empty `rule`, no trial is stopped, so their number is known."""
        trials = ROWS if rule else BUDGET // STEPS
        super().__init__(rule, trials, table.points.shape[1], seed)
        self._nearest = NearestRows(table)

    def choose_row(self, point: list[float]) -> int:
        return self._nearest.take(point)
