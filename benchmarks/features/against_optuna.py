"""Regret after 60 trials with several objectives, or with limits."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from features import peer_runs, simulation
from features.estimates import estimate, ratio
from features.kriger_search import KrigerSearch
from features.peer_runs import TRIALS
from features.tasks.task import Task
from quality.scores import Array


def own_regrets(task: Task, seeds: range) -> Array:
    runs = (
        simulation.run(KrigerSearch(task, s, TRIALS), task, TRIALS, s) for s in seeds
    )
    return np.array(
        [simulation.regret(task, simulation.winners(task, r)) for r in runs]
    )


def peer_regrets(name: str, task: Task) -> Array:
    runs = [found for (of, _), found in peer_runs.read().items() if of == name]
    return np.array([simulation.regret(task, found) for found in runs])


def table(title: str, tasks: Mapping[str, Task], seeds: range) -> list[list[str]]:
    """The last row covers the tasks for which Optuna has all its seeds."""
    rows = [[title, "Kriger", "Optuna GP", "Its seeds", "Ratio"]]
    complete = []
    for name, task in tasks.items():
        peer = peer_regrets(name, task)
        if not len(peer):
            continue
        own = own_regrets(task, seeds)
        means = [f"{regrets.mean():.3g}" for regrets in (own, peer)]
        versus = estimate(ratio([(own, peer)]))
        rows.append([f"`{name}`", *means, str(len(peer)), str(versus)])
        if len(peer) >= peer_runs.SEEDS:
            complete.append((own, peer))
    if complete:
        overall = f"**{estimate(ratio(complete))}**"
        rows.append([f"All with {peer_runs.SEEDS} seeds", "", "", "", overall])
    return rows
