"""Regret, scores and their intervals.

A score is, for each task, the mean regret over random search's, floored at
0.01; then the geometric mean over tasks. Lower is better.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quality import tasks
from quality.results import ONE_WORKER, Run, Setting

Array = NDArray[np.float64]

FLOOR = 0.01
RESAMPLES = 2000
BASELINE = "random"


@dataclass(frozen=True)
class Estimate:
    """A value, and what it becomes when the seeds are resampled."""

    value: float
    resampled: Array

    @property
    def interval(self) -> tuple[float, float]:
        """The central 90%."""
        low, high = np.quantile(self.resampled, [0.05, 0.95])
        return float(low), float(high)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.2f} ({low:.2f}-{high:.2f})"


class Scores:
    def __init__(self, runs: Mapping[str, Sequence[Run]]) -> None:
        self._runs: dict[tuple[str, Setting, str], list[Run]] = defaultdict(list)
        self._least: dict[str, float] = defaultdict(lambda: np.inf)
        for optimizer, its_runs in runs.items():
            for run in its_runs:
                self._runs[optimizer, run.setting, run.task].append(run)
                losses = [loss for _, loss in run.improvements]
                self._least[run.task] = min([self._least[run.task], *losses])

    def seeds(self, optimizer: str, setting: Setting, names: Sequence[str]) -> int:
        """The number of runs on the task that has fewest."""
        return min(len(self._runs[optimizer, setting, name]) for name in names)

    def regrets(self, optimizer: str, setting: Setting, name: str) -> Array:
        """A row for each seed, and a column for each number of ended trials."""
        task = tasks.load(name)
        runs = self._runs[optimizer, setting, name]
        losses = np.full((len(runs), setting.budget), float(task.ceiling))
        for row, run in zip(losses, runs, strict=True):
            for trials, loss in run.improvements:
                row[trials - 1 :] = loss
        optimum = self._least[name] if task.optimum is None else task.optimum
        regrets: Array = np.maximum(losses - optimum, 0)
        return regrets

    def curve(self, optimizer: str, setting: Setting, names: Sequence[str]) -> Array:
        """Mean regret by trials, always over random search's at its last trial."""
        ratios = [
            self.regrets(optimizer, setting, name).mean(axis=0)
            / self.regrets(BASELINE, ONE_WORKER, name)[:, -1].mean()
            for name in names
        ]
        return _combine(np.array(ratios))

    def trials_to_reach(
        self, optimizer: str, names: Sequence[str], level: float
    ) -> int | None:
        """When its curve with one worker first falls to `level`, if it does."""
        reached = np.flatnonzero(self.curve(optimizer, ONE_WORKER, names) <= level)
        return int(reached[0]) + 1 if reached.size else None

    def score(
        self, optimizer: str, setting: Setting, names: Sequence[str], trials: int
    ) -> Estimate:
        random = np.random.default_rng(0)
        ratios = []
        for name in names:
            own = self.regrets(optimizer, setting, name)[:, trials - 1]
            baseline = self.regrets(BASELINE, ONE_WORKER, name)[:, trials - 1]
            ratios.append(_means(own, random) / _means(baseline, random))
        combined = _combine(np.array(ratios))
        return Estimate(float(combined[0]), combined[1:])


def _means(values: Array, random: np.random.Generator) -> Array:
    """The mean, and then that of each bootstrap sample."""
    samples = random.choice(values, (RESAMPLES, len(values)))
    return np.append(values.mean(), samples.mean(axis=1))


def _combine(ratios_by_task: Array) -> Array:
    combined: Array = np.exp(np.log(np.maximum(ratios_by_task, FLOOR)).mean(axis=0))
    return combined
