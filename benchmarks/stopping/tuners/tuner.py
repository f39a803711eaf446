"""What a replay needs of a contender, and how contenders come by their rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from stopping.tables import Table


class Tuner(ABC):
    """One study. No row is tried twice, so a row also names its trial."""

    version = ""

    @abstractmethod
    def ask(self) -> int:
        """Starts a trial, and gives its row."""

    @abstractmethod
    def report(self, row: int, step: int, loss: float) -> bool:
        """Says whether the trial should stop. Steps count from 1."""

    @abstractmethod
    def end(self, row: int, finished: bool) -> None:
        """The trial has run to its end, or has stopped as it was told to."""

    def close(self) -> None:  # noqa: B027
        """Frees what the study holds."""


def random_rows(table: Table, seed: int) -> Iterator[int]:
    """The same for every contender, so that their runs are paired."""
    order = np.random.default_rng([seed, 1]).permutation(len(table.curves))
    return (int(row) for row in order)


class NearestRows:
    """Gives a suggested point the nearest row that has not been tried."""

    def __init__(self, table: Table) -> None:
        self.names = [f"x{i}" for i in range(table.points.shape[1])]
        self._untried = table.points.astype(float)

    def take(self, point: Sequence[float]) -> int:
        row = int(((self._untried - point) ** 2).sum(1).argmin())
        self._untried[row] = np.inf
        return row
