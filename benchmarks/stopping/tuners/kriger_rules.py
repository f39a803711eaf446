"""Kriger's stopping rules with random rows, called in this process."""

from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_double, c_int, c_void_p
from functools import cache
from pathlib import Path

from stopping.tables import ROWS, Table
from stopping.tuners.tuner import Tuner, random_rows


@cache
def _library() -> ctypes.CDLL:
    build = os.environ.get("KRIGER_BUILD_DIR", Path(__file__).parents[3] / "build")
    library = ctypes.CDLL(f"{build}/benchmarks/librule_library.so")
    library.NewReplay.argtypes = [c_char_p, c_int]
    library.NewReplay.restype = c_void_p
    library.ShouldStop.argtypes = [c_void_p, c_int, c_int, c_double]
    library.ShouldStop.restype = c_bool
    library.EndReplayedTrial.argtypes = [c_void_p, c_int, c_bool]
    library.DeleteReplay.argtypes = [c_void_p]
    return library


class KrigerRandom(Tuner):
    def __init__(self, table: Table, seed: int, rule: str, trials: int = ROWS) -> None:
        """`trials` is maxTrials, which by default never ends the study."""
        self._rows = random_rows(table, seed)
        self._replay = _library().NewReplay(rule.encode(), trials)
        if self._replay is None:
            raise ValueError(f"there is no rule {rule!r}")

    def ask(self) -> int:
        return next(self._rows)

    def report(self, row: int, step: int, loss: float) -> bool:
        return bool(_library().ShouldStop(self._replay, row, step, loss))

    def end(self, row: int, finished: bool) -> None:
        _library().EndReplayedTrial(self._replay, row, finished)

    def close(self) -> None:
        _library().DeleteReplay(self._replay)
