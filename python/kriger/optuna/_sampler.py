from __future__ import annotations

import collections
import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from kriger._client import Client
from kriger._errors import InvalidArgumentError
from kriger.optuna._mirror import Mirror, Problem, Variable, constraints_of


class KrigerSampler(BaseSampler):
    """Suggests with a Kriger server, from the trials in Optuna's own storage.

    Optuna's spaces are defined as trials run, so a parameter is drawn at random
    until a trial with it has completed. Parameters that always occur together
    are modelled together.

    Args:
        trials: How many the study is to have in all. The search does better
            when it knows, and goes on beyond them.
        client: By default that of the local server, which is started if need be.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        trials: int | None = None,
        client: Client | None = None,
    ) -> None:
        if trials is not None and trials < 1:
            raise InvalidArgumentError(f"trials must be at least 1, not {trials}")
        self._seed = seed
        self._trials = trials
        self._client = client
        self._random = RandomSampler(seed=seed)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._mirrors: dict[Problem, Mirror] = {}
        weakref.finalize(self, _delete, self._mirrors, self._process)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_mirrors")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_afresh()

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(
        self,
        study: Study,
        trial: FrozenTrial,
        search_space: dict[str, BaseDistribution],
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if self._process != os.getpid():
            self._start_afresh()
        variable = (param_name, param_distribution)
        with self._lock:
            suggestion = self._suggestion(study, trial, variable)
        if suggestion is not None:
            return suggestion[param_name]
        return self._random.sample_independent(study, trial, *variable)

    def _suggestion(
        self, study: Study, trial: FrozenTrial, variable: Variable
    ) -> dict[str, Any] | None:
        for known, mirror in self._mirrors.items():
            made = mirror.suggestions.get(trial.number)
            is_own = known.study == study.study_name and variable in known.variables
            if made is not None and is_own:
                return made
        history = study.get_trials(deepcopy=False)
        problem = _problem_of(study, history, variable)
        if problem is None:
            return None
        if problem not in self._mirrors:
            self._drop_overlapping(problem)
            self._client = self._client or Client()
            self._mirrors[problem] = Mirror(
                self._client, problem, self._seed, self._trials
            )
        return self._mirrors[problem].suggest(trial.number, history)

    def _drop_overlapping(self, new: Problem) -> None:
        for old in list(self._mirrors):
            if old.study == new.study and set(old.variables) & set(new.variables):
                self._mirrors.pop(old).delete()


def _problem_of(
    study: Study, history: Sequence[FrozenTrial], variable: Variable
) -> Problem | None:
    """That of the variables which are in just the same completed trials."""
    completed = [trial for trial in history if trial.state == TrialState.COMPLETE]
    trials_with = collections.defaultdict(list)
    for trial in completed:
        for other in trial.distributions.items():
            trials_with[other].append(trial.number)
    own = trials_with.get(variable)
    if own is None:
        return None
    together = (
        v for v, numbers in trials_with.items() if numbers == own and not v[1].single()
    )
    return Problem(
        study=study.study_name,
        variables=tuple(sorted(together, key=lambda v: v[0])),
        goals=tuple(direction.name for direction in study.directions),
        constraints=tuple(sorted({c for t in completed for c in constraints_of(t)})),
    )


def _delete(mirrors: dict[Problem, Mirror], process: int) -> None:
    if process == os.getpid():
        for mirror in mirrors.values():
            mirror.delete()
