"""The tasks by name. Each is loaded when first used.

Stored results belong to a task as it is defined here: after changing one,
delete its results, or give it a new name.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from quality.tasks import live, training
from quality.tasks.bbob import bbob
from quality.tasks.tables import table
from quality.tasks.task import Task

TASKS: dict[str, Callable[[], Task]] = {
    "table/naval_propulsion": partial(table, "HPOLib", "naval_propulsion"),
    "table/protein_structure": partial(table, "HPOLib", "protein_structure"),
    "table/australian": partial(table, "HPOBench", "australian"),
    "table/car": partial(table, "HPOBench", "car"),
    "table/phoneme": partial(table, "HPOBench", "phoneme"),
    "table/vehicle": partial(table, "HPOBench", "vehicle"),
    "table/cifar10": partial(table, "NASBench201", "cifar10"),
    "live/support_vectors": live.support_vectors,
    "live/boosting": live.boosting,
    "live/model_families": live.model_families,
    "bbob/rosenbrock_2": partial(bbob, 8, 2),
    "bbob/schaffers_5": partial(bbob, 17, 5),
    "bbob/powers_6_noisy": partial(bbob, 14, 6, noise=0.2),
    "bbob/rastrigin_10_mixed": partial(bbob, 15, 10, integers=6),
    "bbob/sector_5_of_20": partial(bbob, 6, 5, idle=15),
    "bbob/sphere_40": partial(bbob, 1, 40),
    "training/momentum_descent": training.momentum_descent,
    "training/scaling_law": training.scaling_law,
}


@cache
def load(name: str) -> Task:
    return TASKS[name]()
