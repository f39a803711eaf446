"""What a search is measured on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from quality.space import Parameter, Params, Space

Metrics = dict[str, float]


@dataclass(frozen=True)
class Outcome:
    """A trial's metrics: as the optimizer sees them, and without their noise."""

    observed: Metrics
    true: Metrics
    seconds: float = 1


Evaluate = Callable[[Params, np.random.Generator], Outcome]


@dataclass(frozen=True)
class Task:
    space: Space
    evaluate: Evaluate
    # The hypervolume of the true front, or with one objective its least value.
    optimum: float
    # Each objective, to be minimized, and the value beyond which it is worthless.
    reference: Mapping[str, float]
    # The most that each of these metrics may be.
    limits: Mapping[str, float] = field(default_factory=dict)


def formula(
    bounds: Sequence[tuple[float, float]], function: Callable[..., Metrics]
) -> tuple[Space, Evaluate]:
    """A function of real numbers, with no noise."""
    space = tuple(Parameter(f"x{i}", *ends) for i, ends in enumerate(bounds))

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        metrics = function(*(params[p.name] for p in space))
        return Outcome(metrics, metrics)

    return space, evaluate
