"""Tunes a Python function in this process."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from kriger import _errors
from kriger._client import Client
from kriger._space import Parameter, Space
from kriger._study import Study
from kriger._trial import Trial, TrialState

Function = Callable[..., Any]
Parameters = Mapping[str, "Parameter | list[Any]"]

# So many exceptions before any result are taken for a bug in the function.
_CRASHES_OF_A_BUG = 3


def minimize(
    function: Function,
    space: Parameters,
    trials: int,
    *,
    metric: str = "loss",
    name: str | None = None,
    seed: int | None = None,
    hyperparameters: Mapping[str, object] | None = None,
    client: Client | None = None,
    verbose: bool = True,
) -> Trial:
    """Calls `function` up to `trials` times, and returns the best trial.

    A trial in which it raises an exception fails, and the search goes on.

    Args:
        function: Takes the parameters by keyword, or as one dict. It returns
            the objective, or a dict of metrics, or None once it has called
            `kriger.report`.
        space: Such as {"lr": kriger.Double(1e-4, 0.1, log=True), "opt": ["a", "b"]}.
        trials: The study's whole budget, with the trials that it has already.
        metric: The objective's name.
        name: Of the study. One that exists is carried on.
        hyperparameters: Further keys of the config's block of that name, such as
            {"enableTrialEarlyStopping": True}.
        client: By default that of the local server, which is started if need be.
        verbose: Whether to print a line for each trial to standard error.

    Raises:
        JobFailedError: No trial can win.
    """
    block = _block("MINIMIZE", metric, trials, seed, hyperparameters)
    return _Search(function, Space(space), metric, verbose).run(block, name, client)


def maximize(
    function: Function,
    space: Parameters,
    trials: int,
    *,
    metric: str = "score",
    name: str | None = None,
    seed: int | None = None,
    hyperparameters: Mapping[str, object] | None = None,
    client: Client | None = None,
    verbose: bool = True,
) -> Trial:
    """As `minimize`, for the highest value."""
    block = _block("MAXIMIZE", metric, trials, seed, hyperparameters)
    return _Search(function, Space(space), metric, verbose).run(block, name, client)


def _block(
    goal: str,
    metric: str,
    trials: int,
    seed: int | None,
    more: Mapping[str, object] | None,
) -> dict[str, Any]:
    block = {"goal": goal, "hyperparameterMetricTag": metric, "maxTrials": trials}
    return {**block, "seed": seed, **(more or {})}


def _takes_a_dict(function: Function, space: Space) -> bool:
    """Whether its first argument is needed, and is no parameter of the space."""
    import inspect

    try:
        first = next(iter(inspect.signature(function).parameters.values()), None)
    except ValueError:
        return True
    return (
        first is not None
        and first.kind in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD)
        and first.default is first.empty
        and first.name not in space.parameters
    )


class _Search:
    def __init__(
        self, function: Function, space: Space, metric: str, verbose: bool
    ) -> None:
        self._function = function
        self._takes_a_dict = _takes_a_dict(function, space)
        self._space = space
        self._metric = metric
        self._verbose = verbose

    def run(
        self, block: dict[str, Any], name: str | None, client: Client | None
    ) -> Trial:
        config = {"hyperparameters": {**block, "params": self._space.config()}}
        study = (client or Client()).create_study(config, name, exist_ok=bool(name))
        self._carry_on(study, block["maxTrials"])
        self._say(f"study {study.name}")
        has_result = study.best() is not None
        crashed: list[int] = []
        while trial := study.ask():
            try:
                with trial:
                    self._evaluate(trial)
            except Exception as error:
                crashed.append(trial.id)
                if not has_result and len(crashed) >= min(
                    _CRASHES_OF_A_BUG, block["maxTrials"]
                ):
                    self._forget(study, crashed)
                    raise
                if trial.state != TrialState.FAILED:
                    raise
                message = f"trial {trial.id} failed: {error!r}"
                warnings.warn(message, _errors.KrigerWarning, stacklevel=3)
            has_result = has_result or trial.objective is not None
            outcome = (
                trial.state
                if trial.objective is None
                else f"{self._metric}={trial.objective:.6g}"
            )
            self._say(f"trial {trial.id}: {outcome} with {trial.params}")
        best = study.best()
        if best is None:
            raise _errors.JobFailedError(
                f"no trial of {study.name} can win: see `kriger trials {study.name}`"
            )
        best.params = self._space.decode(best.params)
        return best

    def _evaluate(self, trial: Trial) -> None:
        params = self._space.decode(trial.params)
        result = (
            self._function(params) if self._takes_a_dict else self._function(**params)
        )
        if result is not None:
            trial.complete(
                result if hasattr(result, "items") else {self._metric: result}
            )

    @staticmethod
    def _carry_on(study: Study, trials: int) -> None:
        """Gives a study that exists the new budget."""
        status = study.status()
        spent = sum(status.counts.values())
        if spent > 0 and trials >= spent:
            study.resume(max_trials=trials)

    @staticmethod
    def _forget(study: Study, crashed: list[int]) -> None:
        """A bug must not teach the model, when the mended function carries on."""
        with contextlib.suppress(_errors.KrigerError):
            study.discard(*crashed)

    def _say(self, text: str) -> None:
        if self._verbose:
            print(f"kriger: {text}", file=sys.stderr, flush=True)
