"""What the benchmark needs of an optimizer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from quality.space import Params, Space


@dataclass(frozen=True)
class Problem:
    space: Space
    budget: int
    seed: int


class Optimizer(ABC):
    """One run of an optimizer, which minimizes. Trials are numbered from 0."""

    # The package's release.
    version: str

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def ask(self) -> Params:
        """The next trial's parameters; inactive ones may be among them."""

    @abstractmethod
    def tell(self, trial: int, loss: float | None) -> None:
        """A trial's loss: NaN if it diverged, None if it crashed."""

    def close(self) -> None:  # noqa: B027
        """Frees what the run holds."""
