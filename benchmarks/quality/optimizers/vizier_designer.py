"""The default algorithm of Google's Vizier. It is given conditional spaces flat."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import jax
from vizier import algorithms, pyvizier
from vizier._src.algorithms.designers.gp_ucb_pe import VizierGPUCBPEBandit

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Params, Space

# As Vizier's own server sets it.
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
# It compiles anew for each number of trials, which takes half of its time.
jax.config.update("jax_compilation_cache_dir", f"{sys.prefix}/jax-cache")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _statement(space: Space) -> pyvizier.ProblemStatement:
    statement = pyvizier.ProblemStatement()
    root = statement.search_space.root
    for p in space:
        scale = pyvizier.ScaleType.LOG if p.log else pyvizier.ScaleType.LINEAR
        if p.choices:
            root.add_categorical_param(p.name, list(p.choices))
        elif p.whole:
            root.add_int_param(p.name, int(p.low), int(p.high), scale_type=scale)
        else:
            root.add_float_param(p.name, p.low, p.high, scale_type=scale)
    goal = pyvizier.ObjectiveMetricGoal.MINIMIZE
    statement.metric_information.append(pyvizier.MetricInformation("loss", goal=goal))
    return statement


@lru_cache(maxsize=1)
def _search_factory(_space: Space) -> Callable[[Any], Any]:
    """Gives Vizier's default acquisition search, made once for a space.

    The search has no state, but JAX takes each new one for a new program, and
    tracing that is most of a suggestion's time.
    """
    # The last space's programs would fill the memory.
    jax.clear_caches()
    made: list[Any] = []

    def factory(converter: Any) -> Any:
        if not made:
            make = VizierGPUCBPEBandit.default_acquisition_optimizer_factory
            made.append(make(converter))
        return made[0]

    return factory


class Vizier(Optimizer):
    version = version("google-vizier")

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._designer = VizierGPUCBPEBandit(
            _statement(problem.space),
            rng=jax.random.PRNGKey(problem.seed),
            acquisition_optimizer_factory=_search_factory(problem.space),
        )
        self._trials: list[pyvizier.Trial] = []

    def ask(self) -> Params:
        (suggestion,) = self._designer.suggest(1)
        self._trials.append(suggestion.to_trial(len(self._trials) + 1))
        return dict(suggestion.parameters.as_dict())

    def tell(self, trial: int, loss: float | None) -> None:
        ended = self._trials[trial]
        if loss is None or math.isnan(loss):
            ended.complete(pyvizier.Measurement(), infeasibility_reason="failed")
        else:
            ended.complete(pyvizier.Measurement({"loss": loss}))
        self._designer.update(
            algorithms.CompletedTrials([ended]), algorithms.ActiveTrials([])
        )
