"""Repeated measurements as a table's cell."""

from collections.abc import Sequence
from statistics import median

from speed.report import number


def with_range(values: Sequence[float]) -> str:
    return f"{number(median(values))} ({number(min(values))}-{number(max(values))})"
