"""Checks the metrics and steps that scripts report.

The stand-in for this package has this file too: it must run on Python 3.7.
"""

from __future__ import annotations

import contextlib
import operator
from typing import TYPE_CHECKING, Any

from ._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import SupportsFloat, SupportsIndex

INT64 = range(-(2**63), 2**63)


def metric_values(metrics: Mapping[str, SupportsFloat]) -> dict[str, float]:
    if not hasattr(metrics, "items"):
        raise TypeError(
            "metrics are a mapping of names to numbers, such as {'loss': 0.31}, "
            f"not {type(metrics).__name__}"
        )
    values = {}
    for name, value in metrics.items():
        if not isinstance(name, str):
            raise TypeError(f"a metric's name is a string, not {name!r}")
        if not name:
            raise InvalidArgumentError("a metric's name is empty")
        values[name] = value if type(value) is float else _number(name, value)
    return values


def _number(name: str, value: Any) -> float:
    with contextlib.suppress(TypeError, ValueError, RuntimeError):
        # float() warns of a tensor with a gradient, and refuses shape (1,).
        scalar = value.item() if hasattr(value, "item") else value
        if not isinstance(scalar, (str, bytes)):
            return float(scalar)
    raise TypeError(f"the metric {name!r} must be one number, not {value!r:.80}")


def step_value(step: SupportsIndex | None) -> int | None:
    if step is None:
        return None
    try:
        number = operator.index(step)
    except TypeError:
        # Some trainers count epochs as 1.0, 2.0, and so on.
        if not (hasattr(step, "__float__") and float(step).is_integer()):
            raise TypeError(f"a step is a whole number, not {step!r}") from None
        number = int(float(step))
    if number not in INT64:
        raise InvalidArgumentError(f"the step {number} does not fit in 64 bits")
    return number
