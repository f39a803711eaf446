"""What an optimizer is measured on."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quality.space import Params, Space


@dataclass(frozen=True)
class Outcome:
    """A trial's loss: as the optimizer sees it, and without its noise.

    `observed` is NaN if the trial diverged, and None if it crashed.
    """

    observed: float | None
    true: float


CRASH = Outcome(None, math.inf)


@dataclass(frozen=True)
class Task:
    """A loss to minimize."""

    space: Space
    evaluate: Callable[[Params, np.random.Generator], Outcome]
    # The least true loss. If it is unknown, the least that any run found is used.
    optimum: float | None = None
    # The loss of an untrained model. No run counts as worse, or one diverged
    # trial would decide a mean.
    ceiling: float = math.inf
