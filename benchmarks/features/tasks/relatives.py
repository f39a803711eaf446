"""Tasks with earlier studies: of related tasks, and of misleading ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import ioh
import numpy as np

from features.tasks import functions, network
from features.tasks.outcomes import UNIT, network_task, table_task
from features.tasks.task import Outcome, Task, formula
from quality.space import Parameter, Params, Value

# The deviation of a related function's shift, in each parameter's range.
SHIFT = 0.05


@dataclass(frozen=True)
class Family:
    task: Task
    # The related tasks for a seed.
    relatives: Callable[[int], Sequence[Task]]


def function_task(
    function: Callable[[Sequence[float]], float], dimensions: int, least: float
) -> Task:
    space, evaluate = formula([UNIT] * dimensions, lambda *x: {"loss": function(x)})
    return Task(space, evaluate, least, {"loss": math.inf})


def bbob_task(number: int, dimensions: int) -> Task:
    problem = ioh.get_problem(number, 1, dimensions)
    return function_task(
        lambda x: float(problem(10 * np.array(x) - 5)), dimensions, problem.optimum.y
    )


def hartmann_task() -> Task:
    return function_task(functions.hartmann, 6, functions.HARTMANN_LEAST)


def branin_task() -> Task:
    return function_task(lambda x: functions.branin(*x), 2, functions.BRANIN_LEAST)


def _altered(
    task: Task,
    move: Callable[[Parameter, Value], Value] = lambda parameter, value: value,
    rescale: Callable[[float], float] = lambda loss: loss,
) -> Task:
    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        moved = {p.name: move(p, params[p.name]) for p in task.space}
        metrics = {"loss": rescale(task.evaluate(moved, random).observed["loss"])}
        return Outcome(metrics, metrics)

    return replace(task, evaluate=evaluate)


def _shifted(make: Callable[[], Task]) -> Family:
    task = make()

    def relatives(seed: int) -> list[Task]:
        random = np.random.default_rng([seed, 4])
        shifts = {p.name: SHIFT * random.normal() for p in task.space}
        return [
            _altered(
                task, lambda p, x: float(x) + shifts[p.name], lambda y: 100 * y + 7
            )
        ]

    return Family(task, relatives)


def _mirror(parameter: Parameter, value: Value) -> Value:
    if choices := parameter.choices:
        return choices[(choices.index(str(value)) + 1) % len(choices)]
    low, high, x = parameter.low, parameter.high, float(value)
    mirrored = low * high / x if parameter.log else low + high - x
    return round(mirrored) if parameter.whole else mirrored


def mirrored(task: Task) -> Task:
    """Each range is turned round, and each category becomes the next."""
    return _altered(task, move=_mirror)


def negated(task: Task) -> Task:
    return _altered(task, rescale=lambda loss: -loss)


def _networks() -> Family:
    """Two other data sets. One study had no dropout, and a narrower range."""
    own = network.Network(overfitting=0.02)
    scaled = network.Network(lr=0.002, batch=256, overfitting=0.01, unit=0.01)
    small = network.Network(lr=0.01, batch=64, overfitting=0.03)
    lr, heads, _, batch, _, activation = network.SPACE
    task = network_task("loss", formula=own)
    relatives = [
        replace(task, evaluate=scaled.evaluate),
        replace(
            task,
            space=(lr, heads, Parameter("depth", 2, 12, whole=True), batch, activation),
            evaluate=lambda p, random: small.evaluate({**p, "dropout": 0}, random),
        ),
    ]
    return Family(task, lambda seed: relatives)


def _tables(family: str, dataset: str, *others: str) -> Family:
    relatives = [table_task(family, other, "loss") for other in others]
    return Family(table_task(family, dataset, "loss"), lambda seed: relatives)


# The tables that the quality benchmark leaves out stay unused here too.
FAMILIES: dict[str, Callable[[], Family]] = {
    "branin": partial(_shifted, branin_task),
    "hartmann": partial(_shifted, hartmann_task),
    "powers_8": partial(_shifted, partial(bbob_task, 14, 8)),
    "network": _networks,
    "protein": partial(_tables, "HPOLib", "protein_structure", "naval_propulsion"),
    "schaffers_5": partial(_shifted, partial(bbob_task, 17, 5)),
    "naval": partial(_tables, "HPOLib", "naval_propulsion", "protein_structure"),
    "phoneme": partial(_tables, "HPOBench", "phoneme", "australian", "car", "vehicle"),
}
