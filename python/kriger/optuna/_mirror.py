"""A study of Kriger's that follows one of Optuna's, for some of its parameters."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from kriger import _protos, _values
from kriger._client import Client
from kriger._errors import KrigerError
from kriger._trial import Trial

Variable = tuple[str, BaseDistribution]

_NO_BUDGET = 1_000_000
# Trials are held for as long as Optuna says that they run.
_LEASE_SECONDS = 365 * 86400.0


class Problem(NamedTuple):
    study: str
    variables: tuple[Variable, ...]
    goals: tuple[str, ...]
    constraints: tuple[str, ...]


def constraints_of(trial: FrozenTrial) -> dict[str, float]:
    """Each is met at 0 or below. Optuna has them from release 5."""
    return dict(getattr(trial, "constraints", None) or {})


class Mirror:
    """Names and categories go by their positions, since Optuna allows any."""

    def __init__(
        self, client: Client, problem: Problem, seed: int | None, budget: int | None
    ) -> None:
        self._problem = problem
        self._budget = budget or _NO_BUDGET
        self._used = 0
        # By Optuna's numbers: those that it has heard the end of, those that
        # run, and what it has suggested for those.
        self._ended: set[int] = set()
        self._held: dict[int, Trial] = {}
        self.suggestions: dict[int, dict[str, Any]] = {}
        block = {
            "metrics": [
                {"metricId": f"value{i}", "goal": goal}
                for i, goal in enumerate(problem.goals)
            ],
            "metricConstraints": [
                {"metricId": f"limit{i}", "maxValue": 0}
                for i in range(len(problem.constraints))
            ],
            "params": [_spec(f"p{i}", d) for i, (_, d) in enumerate(problem.variables)],
            "maxTrials": self._budget,
            "seed": seed,
        }
        config = {"labels": {"optuna.study": problem.study}, "hyperparameters": block}
        self._study = client.create_study(config, f"optuna-{os.urandom(6).hex()}")

    def suggest(
        self, number: int, history: Sequence[FrozenTrial]
    ) -> dict[str, Any] | None:
        """Values by Optuna's names, or None once every point has been tried."""
        for trial in history:
            if trial.state.is_finished() and trial.number not in self._ended:
                self._tell(trial)
                self._ended.add(trial.number)
        # What other processes run must not be suggested again.
        for trial in history:
            if trial.state == TrialState.RUNNING and trial.number != number:
                self._hold(trial)
        self._spend()
        asked = self._study.ask(lease=_LEASE_SECONDS)
        if asked is None:
            return None
        self._held[number] = asked
        self.suggestions[number] = {
            name: _external(distribution, asked.params[f"p{i}"])
            for i, (name, distribution) in enumerate(self._problem.variables)
        }
        return self.suggestions[number]

    def delete(self) -> None:
        with contextlib.suppress(KrigerError):
            # Only an admin gets as far as deleting it.
            self._study.stop()
            self._study.delete()

    def _spend(self) -> None:
        self._used += 1
        if self._used > self._budget:
            self._budget += _NO_BUDGET
            self._study.resume(max_trials=self._budget)

    def _params_of(self, trial: FrozenTrial) -> dict[str, Any] | None:
        """None unless it has all of them, and within their ranges."""
        params = {}
        for i, (name, distribution) in enumerate(self._problem.variables):
            if trial.distributions.get(name) != distribution:
                return None
            value = distribution.to_internal_repr(trial.params[name])
            if not distribution._contains(value):
                return None
            is_category = isinstance(distribution, CategoricalDistribution)
            params[f"p{i}"] = str(int(value)) if is_category else value
        return params

    def _hold(self, trial: FrozenTrial) -> None:
        params = None if trial.number in self._held else self._params_of(trial)
        if params is None:
            return
        self._spend()
        # Unlike `enqueue`, this needs no more than the role ask-tell.
        request = _protos.request("AddTrial", parent=self._study._name)
        _values.write_params(params, request.params)
        self._study._connection.send("AddTrial", request)
        if asked := self._study.ask(lease=_LEASE_SECONDS):
            self._held[trial.number] = asked

    def _tell(self, trial: FrozenTrial) -> None:
        suggested = self.suggestions.pop(trial.number, {})
        if any(
            trial.params.get(name, value) != value for name, value in suggested.items()
        ):
            # The user has fixed some of them.
            self._held.pop(trial.number).stop()
        metrics = self._metrics_of(trial)
        if trial.state == TrialState.FAIL or metrics is not None:
            self._hold(trial)
        held = self._held.pop(trial.number, None)
        if held is None:
            return
        if trial.state == TrialState.FAIL or (
            metrics and not all(map(math.isfinite, metrics.values()))
        ):
            held.fail()
        elif metrics is None or self._params_of(trial) is None:
            held.stop()
        else:
            held.complete(metrics)

    def _metrics_of(self, trial: FrozenTrial) -> dict[str, float] | None:
        values = trial.values
        if trial.state == TrialState.PRUNED and trial.last_step is not None:
            values = [trial.intermediate_values[trial.last_step]]
        limits = constraints_of(trial)
        if not values or any(name not in limits for name in self._problem.constraints):
            return None
        return {
            **{f"value{i}": value for i, value in enumerate(values)},
            **{f"limit{i}": limits[n] for i, n in enumerate(self._problem.constraints)},
        }


def _spec(name: str, distribution: Any) -> dict[str, Any]:
    if isinstance(distribution, CategoricalDistribution):
        positions = [str(i) for i in range(len(distribution.choices))]
        return {
            "parameterName": name,
            "type": "CATEGORICAL",
            "categoricalValues": positions,
        }
    return {
        "parameterName": name,
        "type": "INTEGER" if isinstance(distribution, IntDistribution) else "DOUBLE",
        "minValue": distribution.low,
        "maxValue": distribution.high,
        "step": None if distribution.log else distribution.step,
        "scaleType": "UNIT_LOG_SCALE" if distribution.log else "UNIT_LINEAR_SCALE",
    }


def _external(distribution: BaseDistribution, value: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[int(value)]
    return value
