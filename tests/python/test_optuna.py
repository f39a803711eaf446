"""KrigerSampler in real Optuna studies."""

import json
import sys
import textwrap

import pytest

PRELUDE = """
import json, math, pickle, optuna, kriger
optuna.logging.disable_default_handler()
def new(trials=None, **options):
    sampler = kriger.optuna.KrigerSampler(seed=1, trials=trials)
    return optuna.create_study(sampler=sampler, **options)
def bowl(trial):
    return sum((trial.suggest_float(n, -5, 5) - 1) ** 2 for n in ("x", "y y", "é"))
def show(*values):
    print(json.dumps(values))
"""


@pytest.fixture
def run(kriger):
    def run(code):
        result = kriger.run(
            [
                sys.executable,
                "-W",
                "error::UserWarning",
                "-c",
                PRELUDE + textwrap.dedent(code),
            ]
        )
        assert kriger.json("studies") == [], "a mirror was left behind"
        return json.loads(result.stdout)

    return run


def test_it_beats_tpe_repeats_itself_and_goes_on_beyond_its_budget(run):
    ours, again, tpe, count = run("""
        tpe = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1))
        studies = [new(30), new(30), tpe]
        for study in studies:
            study.optimize(bowl, n_trials=33)
        show(*[study.best_value for study in studies], len(studies[0].trials))
    """)
    assert (ours, count) == (again, 33)
    assert ours < tpe / 10


def test_it_takes_up_a_stored_study_after_pickling_and_in_threads(run):
    before, after, distinct = run("""
        storage = "sqlite:///optuna.db"
        random = optuna.samplers.RandomSampler(0)
        old = optuna.create_study(storage=storage, study_name="s", sampler=random)
        old.optimize(bowl, n_trials=25)
        before = old.best_value
        study = new(storage=storage, study_name="s", load_if_exists=True)
        study.optimize(bowl, n_trials=1)
        study = pickle.loads(pickle.dumps(study))
        study.optimize(bowl, n_trials=15, n_jobs=3)
        show(before, study.best_value, len({str(t.params) for t in study.trials}))
    """)
    assert after < before / 10
    assert distinct == 41


def test_branches_steps_failures_pruning_and_enqueued_trials(run):
    best, states = run("""
        def objective(trial):
            trial.suggest_int("fixed", 3, 3)
            n = trial.suggest_int("n", 0, 100, step=5)
            q = trial.suggest_float("q", 0, 1, step=0.1)
            if n > 90:
                raise MemoryError
            if trial.suggest_categorical("kind", [None, 1.5, "b"]) is None:
                gap = abs(math.log10(trial.suggest_float("lr", 1e-5, 1, log=True)) + 3)
            else:
                gap = 2 + trial.suggest_int("depth", 1, 64, log=True) / 64
            trial.report(-gap, 1)
            if trial.number % 7 == 6:
                raise optuna.TrialPruned
            return math.inf * -1 if trial.number == 9 else -gap - abs(n - 50) / 50 - q
        study = new(60, direction="maximize")
        study.optimize(objective, n_trials=5, catch=MemoryError)
        study.enqueue_trial({"n": 95})
        study.enqueue_trial({"kind": None})
        study.optimize(objective, n_trials=55, catch=MemoryError)
        show(study.best_params, sorted({t.state.name for t in study.trials}))
    """)
    assert (best["kind"], best["q"]) == (None, 0)
    assert abs(best["n"] - 50) <= 10
    assert 3e-4 < best["lr"] < 3e-3
    assert states == ["COMPLETE", "FAIL", "PRUNED"]


def test_objectives_constraints_and_a_space_that_runs_out(run):
    front, limited, tried = run("""
        study = new(30, directions=["minimize", "minimize"])
        def two(trial):
            x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 9)
            return x + y, 1 - x + y
        study.optimize(two, n_trials=30)
        limited = new(25)
        def one(trial):
            x = trial.suggest_float("x", 0, 1)
            trial.set_constraint("floor", 0.6 - x)
            return x
        limited.optimize(one, n_trials=25)
        small = new()
        small.optimize(lambda trial: trial.suggest_int("n", 1, 4), n_trials=8)
        front = sum(t.params["y"] < 0.1 for t in study.best_trials)
        show(front, limited.best_value, [t.value for t in small.trials])
    """)
    assert front >= 8
    assert 0.6 <= limited < 0.62
    assert (sorted(tried[:4]), len(tried)) == ([1, 2, 3, 4], 8)
