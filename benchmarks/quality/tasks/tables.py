"""Real tuning tables from simple-hpo-bench.

Each configuration was trained with several seeds. A trial sees one of those
results, and its true loss is their mean.
"""

from __future__ import annotations

import statistics
from typing import Any

import hpo_benchmarks
import numpy as np

from quality.space import Parameter, Params, Space
from quality.tasks.task import Outcome, Task


def space_of(benchmark: Any) -> Space:
    """Ordered values are tuned by their position, by every optimizer."""
    return tuple(
        Parameter(name, choices=tuple(values))
        if isinstance(values[0], str)
        else Parameter(name, 0, len(values) - 1, whole=True)
        for name, values in benchmark.search_space.items()
    )


def key_of(space: Space, params: Params) -> str:
    return "".join(
        str(p.choices.index(params[p.name]) if p.choices else params[p.name])
        for p in space
    )


def table(family: str, dataset: str) -> Task:
    benchmark = getattr(hpo_benchmarks, family)(dataset_name=dataset)
    (metric,) = benchmark.metric_names
    sign = 1 if benchmark.directions[metric] == "minimize" else -1
    # The package draws one seed's result, and has no public way to get them all.
    losses = {
        key: [sign * value for value in row[metric]]
        for key, row in benchmark._dataset.items()
    }
    space = space_of(benchmark)

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        key = key_of(space, params)
        return Outcome(float(random.choice(losses[key])), statistics.fmean(losses[key]))

    return Task(space, evaluate, min(map(statistics.fmean, losses.values())))
