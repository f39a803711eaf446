"""Optuna at its defaults, each time in a new process."""

import multiprocessing
import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

from speed.problem import SEED, WARM_UP_ROUNDS, Size, objective

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
)
_PROBE_ROUNDS = 3
# Above this, all the rounds twice over would take many minutes.
_SLOW_ROUND_SECONDS = 1.0


def round_seconds(sampler: str, size: Size, rounds: int) -> float:
    """A round's mean in memory, with default threads or one, whichever is faster."""

    def mean(variables: Mapping[str, str], count: int) -> float:
        return _apart(_time_rounds, [(sampler, size, count)], variables)[0]

    choices: list[Mapping[str, str]] = [{}, _ONE_THREAD]
    probes = [mean(variables, min(_PROBE_ROUNDS, rounds)) for variables in choices]
    if rounds <= _PROBE_ROUNDS:
        return min(probes)
    if min(probes) > _SLOW_ROUND_SECONDS:
        choices = [choices[probes.index(min(probes))]]
    return min(mean(variables, rounds) for variables in choices)


def report_rate(folder: Path, finished: int, steps: int, trials: int) -> float:
    """Calls of `report` and `should_prune` a second, on SQLite.

    One process runs `trials` trials, and then one for each core does; the better
    rate counts.
    """
    rates = []
    for workers in sorted({1, os.cpu_count() or 1}):
        storage = f"sqlite:///{folder}/optuna-{workers}.db"
        _apart(_create_pruned_study, [(storage, finished, steps)])
        spans = _apart(_time_reports, [(storage, steps, trials)] * workers)
        # The sum of the workers' own rates leaves out their uneven starts.
        rates.append(sum(trials * steps / seconds for seconds in spans))
    return max(rates)


def _apart(
    function: Callable[..., T],
    calls: Sequence[tuple[object, ...]],
    variables: Mapping[str, str] | None = None,
) -> list[T]:
    """Makes the calls at once, in new processes that have these variables."""
    context = multiprocessing.get_context("spawn")
    with (
        mock.patch.dict(os.environ, variables or {}),
        ProcessPoolExecutor(len(calls), context) as pool,
    ):
        futures = [pool.submit(function, *arguments) for arguments in calls]
        return [future.result() for future in futures]


def _quiet_optuna() -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


def _time_rounds(sampler: str, size: Size, rounds: int) -> float:
    optuna = _quiet_optuna()
    space = dict.fromkeys(size.names, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=SEED))
    for point in size.history():
        study.add_trial(
            optuna.trial.create_trial(
                params=dict(zip(space, point, strict=True)),
                distributions=space,
                value=objective(point),
            )
        )
    seconds = []
    for _ in range(WARM_UP_ROUNDS + rounds):
        start = time.perf_counter()
        trial = study.ask(space)
        params = trial.params
        asking = time.perf_counter() - start
        value = objective([params[name] for name in space])
        start = time.perf_counter()
        study.tell(trial, value)
        seconds.append(asking + time.perf_counter() - start)
    return sum(seconds[WARM_UP_ROUNDS:]) / rounds


def _create_pruned_study(storage: str, finished: int, steps: int) -> None:
    optuna = _quiet_optuna()
    study = optuna.create_study(study_name="s", storage=storage)
    curve = {step: 1 + 1 / step for step in range(1, steps + 1)}
    for _ in range(finished):
        study.add_trial(
            optuna.trial.create_trial(value=curve[steps], intermediate_values=curve)
        )


def _time_reports(storage: str, steps: int, trials: int) -> float:
    study = _quiet_optuna().load_study(study_name="s", storage=storage)
    seconds = 0.0
    for _ in range(trials):
        trial = study.ask()
        start = time.perf_counter()
        for step in range(1, steps + 1):
            trial.report(1 / step, step)
            trial.should_prune()
        seconds += time.perf_counter() - start
        study.tell(trial, 1 / steps)
    return seconds
