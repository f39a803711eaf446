"""BBOB functions from `ioh`, whose optima lie at random places in the box."""

from __future__ import annotations

import math

import ioh
import numpy as np

from quality.space import Parameter, Params
from quality.tasks.task import Outcome, Task


def bbob(
    function: int,
    dimensions: int,
    *,
    instance: int = 1,
    idle: int = 0,
    integers: int = 0,
    noise: float = 0,
) -> Task:
    """The function's height above its optimum, on [-5, 5] in each dimension.

    Args:
        function: Its number in the suite.
        dimensions: How many parameters matter.
        instance: Chooses the optimum and the rotation.
        idle: How many more parameters there are, which do nothing.
        integers: How many of those that matter are whole. The function is
            shifted so that its optimum is whole there too.
        noise: The deviation of the logarithm of the observed value.
    """
    problem = ioh.get_problem(function, instance, dimensions)
    shift = np.array(problem.optimum.x) - np.round(problem.optimum.x)
    shift[integers:] = 0
    used = [Parameter(f"x{i}", -5, 5, whole=i < integers) for i in range(dimensions)]
    parameters = used + [Parameter(f"idle{i}", -5, 5) for i in range(idle)]
    order = np.random.default_rng(instance).permutation(len(parameters))

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        x = np.array([params[parameter.name] for parameter in used]) + shift
        true = float(problem(x) - problem.optimum.y)
        return Outcome(true * math.exp(noise * random.normal()), true)

    return Task(tuple(parameters[i] for i in order), evaluate, optimum=0)
