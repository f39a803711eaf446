"""The finished trials that both dashboards show."""

import random
from dataclasses import dataclass

from speed.launches import SPACE
from speed.problem import SEED, objective

NAMES = SPACE.names


@dataclass(frozen=True)
class Trial:
    point: list[float]
    loss: float


def make_trials(count: int) -> list[Trial]:
    generator = random.Random(SEED)
    points = ([generator.random() for _ in NAMES] for _ in range(count))
    return [Trial(point, objective(point)) for point in points]


def best_position(trials: list[Trial]) -> int:
    """Counted from 0."""
    return min(range(len(trials)), key=lambda position: trials[position].loss)
