"""Tasks with several objectives, and tasks with limits on their outcomes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from features.hypervolume import front_rows, hypervolume
from features.tasks import functions, network
from features.tasks.tables import Table
from features.tasks.task import Metrics, Task, formula
from quality.space import Space

UNIT = (0.0, 1.0)


def _finite(
    space: Space,
    source: network.Network | Table,
    objectives: tuple[str, ...],
    limits: Mapping[str, float],
) -> Task:
    """The reference lies a tenth of the front's extent beyond the front's worst."""
    rows = source.contenders()
    rows = [row for row in rows if all(row[m] <= most for m, most in limits.items())]
    losses = np.array([[row[name] for name in objectives] for row in rows])
    front = losses[front_rows(losses)]
    if len(objectives) == 1:
        optimum, reference = float(front[0, 0]), losses.max(axis=0)
    else:
        reference = front.max(axis=0) + 0.1 * np.ptp(front, axis=0)
        optimum = hypervolume(front, reference)
    named = dict(zip(objectives, reference.tolist(), strict=True))
    return Task(space, source.evaluate, optimum, named, limits)


def network_task(
    *objectives: str, formula: network.Network | None = None, **limits: float
) -> Task:
    return _finite(network.SPACE, formula or network.Network(), objectives, limits)


def table_task(family: str, dataset: str, *objectives: str, **limits: float) -> Task:
    table = Table(family, dataset)
    return _finite(table.space, table, objectives, limits)


def _standard(
    function: Callable[..., Metrics],
    bounds: list[tuple[float, float]],
    optimum: float,
    reference: Metrics,
    **limits: float,
) -> Callable[[], Task]:
    return partial(Task, *formula(bounds, function), optimum, reference, limits)


# The reference points and hypervolumes of Branin-Currin and of the vehicle are
# those of BoTorch's test functions.
TRADE_OFFS: dict[str, Callable[[], Task]] = {
    "branin_currin": _standard(
        functions.branin_currin, [UNIT] * 2, 59.360119, {"a": 18, "b": 6}
    ),
    "dtlz2": _standard(
        functions.dtlz2, [UNIT] * 6, 1.1**3 - math.pi / 6, dict.fromkeys("abc", 1.1)
    ),
    "network_3": partial(network_task, "loss", "ms", "gigabytes"),
    "protein_size": partial(table_task, "HPOLib", "protein_structure", "loss", "size"),
    "zdt1": _standard(
        functions.zdt1, [UNIT] * 5, 1.1**2 - 1 / 3, dict.fromkeys("ab", 1.1)
    ),
    "vehicle_safety": _standard(
        functions.vehicle_safety,
        [(1, 3)] * 5,
        246.816071,
        {"mass": 1864.72022, "acceleration": 11.81993945, "intrusion": 0.2903999384},
    ),
}

# Every optimum lies on a limit. A test checks the formulas' with SciPy.
LIMITS: dict[str, Callable[[], Task]] = {
    "gramacy": _standard(
        functions.gramacy, [UNIT] * 2, 0.59978805, {"loss": 2}, wave=0, disc=1.5
    ),
    "hartmann_ball": _standard(
        functions.hartmann_in_ball, [UNIT] * 6, -2.9594428, {"loss": 0}, norm=0.8
    ),
    "network_limited": partial(network_task, "loss", ms=6, gigabytes=2),
    "pressure_vessel": _standard(
        functions.pressure_vessel,
        [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2,
        5885.33277,
        {"loss": 1e5},
        shell=0,
        head=0,
        volume=0,
    ),
    "cifar10_small": partial(table_task, "NASBench201", "cifar10", "loss", size=0.35),
}
