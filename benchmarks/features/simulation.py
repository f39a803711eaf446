"""One run of one optimizer on one task, and what it found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from features.hypervolume import front_rows, hypervolume
from features.tasks.task import Outcome, Task
from quality.space import Params

Losses = list[list[float]]


class Search(Protocol):
    """Trials are numbered from 0."""

    def ask(self) -> Params: ...

    def tell(self, trial: int, outcome: Outcome) -> None: ...


def run(search: Search, task: Task, trials: int, seed: int) -> list[Outcome]:
    noise = np.random.default_rng([seed, 2])
    outcomes = []
    for trial in range(trials):
        outcomes.append(task.evaluate(search.ask(), noise))
        search.tell(trial, outcomes[-1])
    return outcomes


def winners(task: Task, outcomes: Sequence[Outcome]) -> Losses:
    """The true losses of the feasible trials that none seemed to dominate."""
    feasible = [
        outcome
        for outcome in outcomes
        if all(outcome.observed[name] <= most for name, most in task.limits.items())
    ]
    if not feasible:
        return []
    seen = np.array([[o.observed[name] for name in task.reference] for o in feasible])
    return [
        [feasible[i].true[name] for name in task.reference] for i in front_rows(seen)
    ]


def regret(task: Task, found: Losses) -> float:
    """The share of the hypervolume that is missing, or the loss above the least."""
    reference = np.array(list(task.reference.values()))
    losses = np.array([*found, reference])
    if len(reference) == 1:
        return max(float(losses.min()) - task.optimum, 0)
    return 1 - hypervolume(losses, reference) / task.optimum
