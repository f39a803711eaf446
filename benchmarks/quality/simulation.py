"""One run of one optimizer on one task."""

from __future__ import annotations

import heapq
import math

import numpy as np

from quality.optimizers.optimizer import Optimizer
from quality.space import active_only
from quality.tasks.task import Outcome, Task

# After this many trials had ended, the best-looking one had this true loss.
Improvement = tuple[int, float]


def simulate(optimizer: Optimizer, task: Task, workers: int) -> list[Improvement]:
    """Spends the budget, and gives each change of the trial that looks best.

    Each worker asks as soon as it is free. Trials take log-normal times, which
    depend on the seed alone, so results come back out of order.
    """
    problem = optimizer.problem
    noise = np.random.default_rng([problem.seed, 2])
    durations = np.random.default_rng([problem.seed, 3])
    running: list[tuple[float, int, Outcome]] = []
    improvements: list[Improvement] = []
    now, asked, least_observed = 0.0, 0, math.inf
    for ended in range(1, problem.budget + 1):
        while len(running) < workers and asked < problem.budget:
            outcome = task.evaluate(active_only(task.space, optimizer.ask()), noise)
            heapq.heappush(running, (now + durations.lognormal(0, 0.5), asked, outcome))
            asked += 1
        now, trial, outcome = heapq.heappop(running)
        optimizer.tell(trial, outcome.observed)
        if outcome.observed is not None and outcome.observed < least_observed:
            least_observed = outcome.observed
            improvements.append((ended, min(outcome.true, task.ceiling)))
    return improvements
