"""Standard test functions."""

from __future__ import annotations

from collections.abc import Sequence
from math import cos, exp, pi, sin, sqrt

import numpy as np

from features.tasks.task import Metrics

_WEIGHTS = np.array([1, 1.2, 3, 3.2])
_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)
HARTMANN_LEAST = -3.322368011
BRANIN_LEAST = 0.397887357


def hartmann(x: Sequence[float]) -> float:
    return -float(_WEIGHTS @ np.exp(-(_RATES * (x - _CENTRES) ** 2).sum(axis=1)))


def branin(u: float, v: float) -> float:
    """On the unit square."""
    x, y = 15 * u - 5, 15 * v
    valley = y - 5.1 / (4 * pi**2) * x**2 + 5 / pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x) + 10


def branin_currin(u: float, v: float) -> Metrics:
    decay = 1 - exp(-0.5 / v) if v > 0 else 1
    above = 2300 * u**3 + 1900 * u**2 + 2092 * u + 60
    below = 100 * u**3 + 500 * u**2 + 4 * u + 20
    return {"a": branin(u, v), "b": decay * above / below}


def zdt1(first: float, *rest: float) -> Metrics:
    g = 1 + 9 * sum(rest) / len(rest)
    return {"a": first, "b": g * (1 - sqrt(first / g))}


def dtlz2(*x: float) -> Metrics:
    """Its front is moved off the centre, where Kriger's first trial goes."""
    radius = 1 + float(((np.array(x[2:]) - [0.2, 0.75, 0.35, 0.85]) ** 2).sum())
    up, around = x[0] * pi / 2, x[1] * pi / 2
    flat = radius * cos(up)
    return {"a": flat * cos(around), "b": flat * sin(around), "c": radius * sin(up)}


def vehicle_safety(a: float, b: float, c: float, d: float, e: float) -> Metrics:
    """Liao and others' response surfaces of a car's crash."""
    return {
        "mass": 1640.2823
        + (2.3573285 * a + 2.3220035 * b + 4.5688768 * c)
        + (7.7213633 * d + 4.4559504 * e),
        "acceleration": 6.5856
        + (1.15 * a - 1.0427 * b + 0.9738 * c + 0.8364 * d)
        + (-0.3695 * a * d + 0.0861 * a * e + 0.3628 * b * d)
        + (-0.1106 * a * a - 0.3437 * c * c + 0.1764 * d * d),
        "intrusion": -0.0551
        + (0.0181 * a + 0.1024 * b + 0.0421 * c)
        + (-0.0073 * a * b + 0.024 * b * c - 0.0118 * b * d)
        + (-0.0204 * c * d - 0.008 * c * e - 0.0241 * b * b + 0.0109 * d * d),
    }


def gramacy(x: float, y: float) -> Metrics:
    wave = 1.5 - x - 2 * y - 0.5 * sin(2 * pi * (x * x - 2 * y))
    return {"loss": x + y, "wave": wave, "disc": x * x + y * y}


def hartmann_in_ball(*x: float) -> Metrics:
    return {"loss": hartmann(x), "norm": float(np.linalg.norm(x))}


def pressure_vessel(shell: float, head: float, radius: float, length: float) -> Metrics:
    return {
        "loss": 0.6224 * shell * radius * length
        + 1.7781 * head * radius**2
        + shell**2 * (3.1661 * length + 19.84 * radius),
        "shell": 0.0193 * radius - shell,
        "head": 0.00954 * radius - head,
        "volume": 1296000 - pi * radius**2 * (length + 4 / 3 * radius),
    }
