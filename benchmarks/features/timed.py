"""The time-aware search against the plain one, in simulated time."""

from __future__ import annotations

import heapq
import statistics
from collections.abc import Mapping
from typing import Any

import numpy as np

from features import simulation
from features.estimates import estimate, ratio
from features.kriger_search import KrigerSearch
from features.tasks.task import Outcome, Task
from quality.scores import Array

# The workers together have time for this many random trials.
RANDOM_TRIALS = 30
MAX_TRIALS = 300
WORKERS = (1, 4)


def random_seconds(task: Task) -> list[float]:
    search = KrigerSearch(task, 0, 2000, algorithm="RANDOM_SEARCH")
    return [outcome.seconds for outcome in simulation.run(search, task, 2000, 0)]


def run(
    search: KrigerSearch, task: Task, seconds: float, workers: int, seed: int
) -> list[Outcome]:
    """The trials that end in time. Each worker asks as soon as it is free."""
    noise = np.random.default_rng([seed, 2])
    running: list[tuple[float, int, Outcome]] = []
    ended: list[Outcome] = []
    now = 0.0
    while True:
        while len(running) < workers and len(search.asked) < MAX_TRIALS:
            trial = len(search.asked)
            outcome = task.evaluate(search.ask(seconds - now), noise)
            heapq.heappush(running, (now + outcome.seconds, trial, outcome))
        if not running or running[0][0] > seconds:
            return ended
        now, trial, outcome = heapq.heappop(running)
        search.tell(trial, outcome)
        ended.append(outcome)


def measure(
    task: Task, workers: int, seeds: range, trials: int, aware: bool
) -> tuple[Array, int]:
    """Each seed's regret, and the median number of trials."""
    seconds = RANDOM_TRIALS * statistics.fmean(random_seconds(task)) / workers
    settings: dict[str, Any] = {"timeAware": aware, "maxParallelTrials": workers}
    runs = [
        run(KrigerSearch(task, s, trials, **settings), task, seconds, workers, s)
        for s in seeds
    ]
    regrets = [simulation.regret(task, simulation.winners(task, r)) for r in runs]
    return np.array(regrets), round(statistics.median(map(len, runs)))


def best_plain(task: Task, workers: int, seeds: range) -> Array:
    """The better of two: told MAX_TRIALS, or how many trials it has time for."""
    untold, trials = measure(task, workers, seeds, MAX_TRIALS, aware=False)
    told, _ = measure(task, workers, seeds, max(trials, workers), aware=False)
    return told if told.mean() < untold.mean() else untold


def table(tasks: Mapping[str, Task], seeds: range) -> list[list[str]]:
    rows = [["Time-aware over plain", "Slowest over quickest"]]
    rows[0] += [f"{workers} at a time" for workers in WORKERS]
    pairs: dict[int, list[tuple[Array, Array]]] = {workers: [] for workers in WORKERS}
    for name, task in tasks.items():
        seconds = random_seconds(task)
        rows.append([f"`{name}`", f"{max(seconds) / min(seconds):.0f}"])
        for workers in WORKERS:
            aware, _ = measure(task, workers, seeds, MAX_TRIALS, aware=True)
            pairs[workers].append((aware, best_plain(task, workers, seeds)))
            rows[-1].append(str(estimate(ratio(pairs[workers][-1:]))))
    return [*rows, ["All", "", *(f"**{estimate(ratio(p))}**" for p in pairs.values())]]
