"""The processor time of a suggestion, in each kind of study."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from features import simulation
from features.kriger_search import KrigerSearch, PastStudy
from features.tasks.task import Metrics, Task, formula

PARAMETERS = 10
TRIALS = (60, 300)
# The mean over this many suggestions covers a refit.
WINDOW = 30
BATCH = 64


def bowls(objectives: int = 1, limits: int = 0) -> Task:
    """Each metric is the squared distance from a point of its own."""
    names = [f"m{i}" for i in range(objectives + limits)]
    centres = np.random.default_rng(0).random((len(names), PARAMETERS))

    def metrics(*x: float) -> Metrics:
        return dict(zip(names, ((centres - x) ** 2).sum(axis=1).tolist(), strict=True))

    return Task(
        *formula([(0, 1)] * PARAMETERS, metrics),
        optimum=0,
        reference=dict.fromkeys(names[:objectives], PARAMETERS),
        limits=dict.fromkeys(names[objectives:], 1),
    )


def random_study(task: Task, seed: int, trials: int) -> PastStudy:
    search = KrigerSearch(task, seed, trials, algorithm="RANDOM_SEARCH")
    outcomes = simulation.run(search, task, trials, seed)
    return list(zip(search.asked, outcomes, strict=True))


def studies() -> Iterator[tuple[str, Task, KrigerSearch]]:
    budget = TRIALS[-1] + BATCH
    plain = bowls()
    for name, task in {
        "One objective": plain,
        **{f"{count} objectives": bowls(count) for count in (2, 3, 6)},
        "Two limits on metrics": bowls(limits=2),
    }.items():
        yield name, task, KrigerSearch(task, 0, budget)
    rule = ["x0 + x1 + x2 <= 0.2"]
    search = KrigerSearch(plain, 0, budget, parameterConstraints=rule)
    yield "A thousandth of the space allowed", plain, search
    for count in (1, 10):
        past = [random_study(plain, seed, 2000) for seed in range(1, count + 1)]
        search = KrigerSearch(plain, 0, budget, past)
        yield f"Warm, from {count} x 2,000 results", plain, search


def measure(task: Task, search: KrigerSearch) -> list[float]:
    noise = np.random.default_rng(0)
    seconds = []
    for trial in range(TRIALS[-1]):
        start = time.process_time()
        params = search.ask()
        seconds.append(time.process_time() - start)
        search.tell(trial, task.evaluate(params, noise))
    start = time.process_time()
    search.ask_batch(BATCH)
    batch = time.process_time() - start
    means = [sum(seconds[end - WINDOW : end]) / WINDOW for end in TRIALS]
    return [*means, max(seconds), batch]


def table() -> list[list[str]]:
    titles = [
        *(f"At {trials} trials" for trials in TRIALS),
        "Slowest",
        f"{BATCH} at once",
    ]
    return [
        ["Milliseconds", *titles],
        *(
            [name, *(f"{1000 * seconds:.1f}" for seconds in measure(task, search))]
            for name, task, search in studies()
        ),
    ]
