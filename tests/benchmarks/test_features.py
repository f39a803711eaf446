"""The features benchmark's own arithmetic, and seeded guards on its targets."""

import numpy as np
import pytest
from scipy.optimize import minimize

from features import against_optuna, simulation, timed, warm_start
from features.estimates import ratio
from features.hypervolume import front_rows, hypervolume
from features.kriger_search import KrigerSearch, hyperparameters
from features.tasks.costs import COSTS
from features.tasks.outcomes import LIMITS, TRADE_OFFS
from features.tasks.relatives import FAMILIES, mirrored
from support.api import connect
from support.paths import BUILD_DIR


@pytest.fixture(autouse=True)
def _built_library(monkeypatch):
    monkeypatch.setenv("KRIGER_BUILD_DIR", str(BUILD_DIR))


def test_the_hypervolume_counts_the_dominated_cells():
    losses = np.random.default_rng(0).integers(0, 7, (12, 3))
    cells = np.indices((6, 6, 6)).reshape(3, -1, 1).T
    dominated = (cells >= losses[:, None]).all(axis=2).any(axis=0).sum()
    assert hypervolume(losses, np.full(3, 6)) == dominated
    assert hypervolume(losses[front_rows(losses)], np.full(3, 6)) == dominated


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("gramacy", [0.2, 0.4]),
        ("hartmann_ball", [0.2, 0.15, 0.4, 0.27, 0.3, 0.5]),
        ("pressure_vessel", [0.8, 0.4, 41, 195]),
    ],
)
def test_a_constrained_optimum_is_what_scipy_finds(name, start):
    task = LIMITS[name]()

    def metrics(x):
        return task.evaluate({f"x{i}": v for i, v in enumerate(x)}, None).true

    found = minimize(
        lambda x: metrics(x)["loss"] / abs(task.optimum),
        start,
        bounds=[(p.low, p.high) for p in task.space],
        constraints={
            "type": "ineq",
            "fun": lambda x: [most - metrics(x)[m] for m, most in task.limits.items()],
        },
        tol=1e-12,
    )
    assert metrics(found.x)["loss"] == pytest.approx(task.optimum, rel=1e-6)


@pytest.mark.parametrize("make", [TRADE_OFFS["branin_currin"], LIMITS["gramacy"]])
def test_the_library_suggests_as_a_server_does(kriger, make):
    task = make()
    api = connect(kriger)
    spec = hyperparameters(task, seed=0, trials=15)
    api.CreateStudy(config={"name": "s", "hyperparameters": spec})
    search = KrigerSearch(task, seed=0, trials=15)
    outcomes = simulation.run(search, task, 15, 0)
    for params, outcome in zip(search.asked, outcomes, strict=True):
        trial = api.SuggestTrials(parent="studies/s")["trials"][0]
        assert {n: v["doubleValue"] for n, v in trial["params"].items()} == params
        api.CompleteTrial(name=trial["name"], result={"metrics": outcome.observed})


@pytest.mark.parametrize(
    ("tasks", "names"),
    [(TRADE_OFFS, ["branin_currin", "dtlz2"]), (LIMITS, ["gramacy", "hartmann_ball"])],
)
def test_regret_is_below_optunas(tasks, names):
    loaded = {name: tasks[name]() for name in names}
    pairs = [
        (against_optuna.own_regrets(t, range(4)), against_optuna.peer_regrets(name, t))
        for name, t in loaded.items()
    ]
    assert ratio(pairs)[0] < 0.7


def test_a_related_study_saves_trials():
    families = [FAMILIES[name]() for name in ("powers_8", "schaffers_5")]
    pairs = [
        (warm_start.warm_curves(f, range(8)), warm_start.cold_regrets(f, range(8)))
        for f in families
    ]
    assert warm_start.trials_to_match(pairs)[0] <= 22


def test_a_misleading_study_costs_little():
    family = FAMILIES["schaffers_5"]()
    misled = warm_start.warm_curves(family, range(12), mirrored)[:, -1]
    assert misled.mean() < 1.5 * warm_start.cold_regrets(family, range(12)).mean()


def test_minding_the_clock_pays():
    task = COSTS["epochs"]()
    aware, _ = timed.measure(task, 1, range(8), timed.MAX_TRIALS, aware=True)
    assert aware.mean() < timed.best_plain(task, 1, range(8)).mean()
