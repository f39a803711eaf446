"""Computes the runs that are not stored yet."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from quality import results, tasks
from quality.optimizers.apart import Apart, load_class
from quality.optimizers.optimizer import Optimizer, Problem
from quality.results import FIVE_WORKERS, ONE_WORKER, TEN_TRIALS, Run, Setting
from quality.simulation import simulate


@dataclass(frozen=True)
class Entrant:
    title: str
    class_path: str
    seeds: int
    settings: tuple[Setting, ...]
    # Its folder of conflicting packages within this environment, if it has one.
    packages: str | None = None

    def factory(self) -> Callable[[Problem], Optimizer]:
        if self.packages:
            return Apart(self.class_path, Path(sys.prefix, self.packages))
        return load_class(self.class_path)


# Only Kriger is told the budget: the others' first 10 trials are those of 60.
_BOTH = (ONE_WORKER, FIVE_WORKERS)
ENTRANTS = {
    "kriger": Entrant("Kriger", "kriger_service.Kriger", 20, (*_BOTH, TEN_TRIALS)),
    # Workers make no difference to random search.
    "random": Entrant("Random", "random_search.RandomSearch", 100, (ONE_WORKER,)),
    "optuna-tpe": Entrant("Optuna TPE", "optuna_samplers.OptunaTpe", 20, _BOTH),
    "optuna-gp": Entrant("Optuna GP", "optuna_samplers.OptunaGp", 20, _BOTH),
    "hebo": Entrant("HEBO", "hebo_optimizer.Hebo", 3, (ONE_WORKER,), "hebo"),
    "ax": Entrant("Ax", "ax_client.Ax", 3, (ONE_WORKER,)),
    "vizier": Entrant("Vizier", "vizier_designer.Vizier", 3, (ONE_WORKER,), "vizier"),
}


def complete(
    name: str,
    task_names: Sequence[str],
    folder: Path,
    settings: Sequence[Setting] = (),
    seeds: int = 0,
) -> None:
    """Stores each run as it ends, so it can be interrupted.

    A task's seeds follow each other, since Vizier reuses what it compiled.
    The settings and the number of seeds default to the entrant's own.
    """
    entrant = ENTRANTS[name]
    stored = {(r.setting, r.seed, r.task) for r in results.read(folder, name)}
    missing = [
        (setting, seed, task)
        for setting in settings or entrant.settings
        for task in task_names
        for seed in range(seeds or entrant.seeds)
        if (setting, seed, task) not in stored
    ]
    if not missing:
        return
    make = entrant.factory()
    for done, (setting, seed, task_name) in enumerate(missing, start=1):
        start = time.monotonic()
        task = tasks.load(task_name)
        with closing(make(Problem(task.space, setting.budget, seed))) as optimizer:
            found = simulate(optimizer, task, setting.workers)
        run = Run(
            task_name, setting.workers, setting.budget, seed, optimizer.version, found
        )
        results.append(folder, name, run)
        print(
            f"{name} {done}/{len(missing)}: {task_name}, seed {seed}, "
            f"{time.monotonic() - start:.1f} s",
            file=sys.stderr,
        )
