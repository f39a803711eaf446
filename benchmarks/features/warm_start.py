"""What earlier studies save when they are related, and cost when they mislead."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from features import simulation
from features.estimates import estimate, ratio
from features.kriger_search import KrigerSearch, PastStudy
from features.tasks.relatives import Family, mirrored, negated
from features.tasks.task import Task
from quality.scores import Array

TRIALS = 40
PAST_TRIALS = 60

Change = Callable[[Task], Task]
MISLEADING: dict[str, Change] = {"Mirrored": mirrored, "Negated": negated}


def past_study(task: Task, seed: int) -> PastStudy:
    search = KrigerSearch(task, seed, PAST_TRIALS)
    outcomes = simulation.run(search, task, PAST_TRIALS, seed)
    return list(zip(search.asked, outcomes, strict=True))


def curve(task: Task, seed: int, past: Sequence[PastStudy]) -> Array:
    """The regret after each number of trials."""
    search = KrigerSearch(task, seed, TRIALS, past)
    outcomes = simulation.run(search, task, TRIALS, seed)
    seen = [outcome.observed["loss"] for outcome in outcomes]
    best = [outcomes[int(np.argmin(seen[: i + 1]))] for i in range(TRIALS)]
    return np.array([outcome.true["loss"] - task.optimum for outcome in best])


def cold_regrets(family: Family, seeds: range) -> Array:
    return np.array([curve(family.task, seed, [])[-1] for seed in seeds])


def warm_curves(
    family: Family, seeds: range, change: Change = lambda task: task
) -> Array:
    def past(seed: int) -> list[PastStudy]:
        relatives = enumerate(family.relatives(seed), start=1)
        return [past_study(change(task), seed + 10_000 * i) for i, task in relatives]

    return np.array([curve(family.task, seed, past(seed)) for seed in seeds])


def trials_to_match(pairs: Sequence[tuple[Array, Array]]) -> Array:
    """When the warm curve reaches the cold result; one past the budget if never."""
    reached = ratio(pairs) <= 1
    trials: Array = np.where(reached.any(axis=1), reached.argmax(axis=1), TRIALS) + 1.0
    return trials


def table(families: Mapping[str, Family], seeds: range) -> list[list[str]]:
    cold = {name: cold_regrets(family, seeds) for name, family in families.items()}
    related = {name: warm_curves(family, seeds) for name, family in families.items()}
    at_the_end = [{name: curves[:, -1] for name, curves in related.items()}] + [
        {name: warm_curves(f, seeds, change)[:, -1] for name, f in families.items()}
        for change in MISLEADING.values()
    ]

    def spelt(trials: float) -> str:
        return f"{trials:.0f}" if trials <= TRIALS else "never"

    def cells(names: Sequence[str]) -> list[str]:
        trials = estimate(trials_to_match([(related[n], cold[n]) for n in names]))
        low, high = map(spelt, trials.interval)
        ratios = [ratio([(warm[n], cold[n]) for n in names]) for warm in at_the_end]
        return [
            f"{spelt(trials.value)} ({low}-{high})",
            *(str(estimate(values)) for values in ratios),
        ]

    return [
        ["Warm start", "Trials to match", "Related", *MISLEADING],
        *([f"`{name}`", *cells([name])] for name in families),
        ["All", *(f"**{cell}**" for cell in cells(list(families)))],
    ]
