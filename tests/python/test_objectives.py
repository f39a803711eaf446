"""Several objectives, limits on metrics and limits on parameters."""

import math
import random
import re

import pytest

from kriger import InvalidArgumentError
from support.sweeps import X, column, config, write_sweep

TWO = [{"metricId": "loss", "goal": "MINIMIZE"}, {"metricId": "ms", "goal": "MINIMIZE"}]
FAST = [{"metricId": "ms", "maxValue": 20}]


def integer(name, low, high):
    return {"parameterName": name, "type": "INTEGER", "minValue": low, "maxValue": high}


def test_the_pareto_set_is_what_no_trial_dominates(kriger, client):
    study = client.create_study(config(metrics=TWO, maxTrials=80))
    rng = random.Random(1)
    results = {}
    for _ in range(60):
        loss = rng.randrange(12)
        values = {"loss": loss, "ms": 12 - loss + rng.randrange(4)}
        results[study.add_trial({"x": rng.random()}, values).id] = (loss, values["ms"])

    def front():
        points = set(results.values())
        return {
            trial_id
            for trial_id, own in results.items()
            if not any(a <= own[0] and b <= own[1] for a, b in points - {own})
        }

    assert {trial.id for trial in study.best_trials()} == front()
    for trial_id in sorted(front())[:5]:
        study.discard(trial_id)
        del results[trial_id]
    kriger.kill_server()
    best = kriger.json("best", "s")
    assert {trial["id"] for trial in best} == front()
    assert [t["objective"] for t in best] == sorted(t["objective"] for t in best)
    assert kriger.json("studies")[0]["paretoSet"] == [t["id"] for t in best]
    assert len(kriger("best", "s", "--args").stdout.splitlines()) == len(best)
    assert "choose a trial" in kriger("fetch", "s", check=False).stderr


def test_a_job_must_report_every_metric(kriger):
    body = """
        print("loss=1")
        if trial != 2:
            print(f"ms={float('nan') if trial == 3 else trial}")
    """
    summary = kriger("run", write_sweep(kriger, body, metrics=TWO)).stdout
    assert column(kriger, "state") == ["SUCCEEDED", "FAILED", "FAILED"]
    reasons = column(kriger, "reason")
    assert "without reporting the metric 'ms'" in reasons[1]
    assert "diverged: ms was NaN" in reasons[2]
    assert "Pareto set: trial 1\n" in summary


def test_a_result_that_lacks_a_metric_can_be_told_again(client):
    trial = client.create_study(config(metricConstraints=FAST)).ask()
    with pytest.raises(InvalidArgumentError, match="lacks the metric 'ms'"):
        trial.complete({"loss": 1})
    trial.complete({"loss": 1, "ms": 20})
    assert (trial.state, trial.violations) == ("SUCCEEDED", [])


def test_the_best_trial_is_feasible_or_there_is_none(kriger, client):
    stopping = {"targetValue": 1}
    study = client.create_study(
        config(metricConstraints=FAST, maxTrials=9, studyStoppingConfig=stopping)
    )
    for ms in (40, 20.5, math.nan):
        study.add_trial({"x": 0}, {"loss": 0, "ms": ms})
    assert study.best() is None
    assert study.status().state == "ACTIVE"
    refusal = kriger("best", "s", "--json", check=False)
    assert (refusal.returncode, refusal.stdout) == (1, "")
    assert "nearest is trial 2, where ms=20.5 is above 20" in refusal.stderr

    study.add_trial({"x": 1}, {"loss": 5, "ms": 3})
    assert kriger.json("best", "s")["id"] == 4
    assert kriger("trials", "s").stdout.count("(infeasible)") == 3
    study.update(overrides={"metricConstraints.ms.maxValue": 30})
    assert study.best().id == 2
    assert study.status().state == "COMPLETED"


def train(study, gap, ms, ms_at_end=False):
    """Runs a curve that falls to `gap`, and gives the trial's state."""
    study.enqueue({"x": random.Random(f"{gap} {ms}").random()})
    trial = study.ask()
    for step in range(1, 11):
        values = {"loss": gap + 1 / step}
        if step == 10 or not ms_at_end:
            values["ms"] = ms
        if trial.report(values, step=step):
            break
    trial.complete()
    return trial.state


@pytest.mark.parametrize("rule", ["FORECAST", "MEDIAN", "ASHA"])
@pytest.mark.parametrize("kind", [{"metrics": TWO}, {"metricConstraints": FAST}])
def test_early_stopping_spares_a_fast_trial_that_trails(client, kind, rule):
    study = client.create_study(
        config(maxTrials=20, earlyStopping={"rule": rule}, **kind)
    )
    for rank in range(5):
        train(study, gap=0.1 - rank / 100, ms=50 + rank)
    assert train(study, gap=5, ms=10) == "SUCCEEDED"
    assert 6 in [trial.id for trial in study.best_trials()]
    assert train(study, gap=5, ms=60) == "STOPPED"
    assert train(study, gap=50, ms=15) == "STOPPED"
    assert train(study, gap=3, ms=15) == "SUCCEEDED"

    slow, poor = (trial.reason for trial in study.trials()[6:8])
    if "metrics" in kind:
        assert re.search(r"trial \d dominates it, with loss=\S+ ms=5\d against", slow)
        assert "trial 6 dominates it, with loss=5.1 ms=10 against loss=" in poor
    else:
        assert "ms=60 is above 20 and has come no nearer" in slow
        assert "trial 6 is feasible and ahead, with loss=5.1 against loss=" in poor


@pytest.mark.parametrize(
    ("kind", "last_step"),
    [({}, 4), ({"metrics": TWO}, 13), ({"metricConstraints": FAST}, 8)],
)
def test_a_plateau_waits_for_the_other_metrics(client, kind, last_step):
    """The loss is flat, while ms meets its limit at step 8 and levels off at 10."""
    stopping = {"rule": "PATIENCE", "patience": 3}
    trial = client.create_study(config(earlyStopping=stopping, **kind)).ask()
    for step in range(1, 30):
        if trial.report({"loss": 1, "ms": max(28 - step, 18)}, step=step):
            break
    assert step == last_step


def test_an_objective_that_comes_last_counts_as_the_best_seen(client):
    study = client.create_study(
        config(maxTrials=20, enableTrialEarlyStopping=True, metrics=TWO)
    )
    for rank in range(5):
        assert train(study, rank, 50 - rank, ms_at_end=True) == "SUCCEEDED"
    assert train(study, 2.5, 1, ms_at_end=True) == "SUCCEEDED"
    assert train(study, 50, 1, ms_at_end=True) == "STOPPED"


@pytest.mark.parametrize("algorithm", ["BAYESIAN", "RANDOM_SEARCH", "GRID_SEARCH"])
def test_a_thousandth_of_a_space_is_used_up_and_never_left(client, algorithm):
    params = [integer("hidden", 1, 200), integer("heads", 1, 200)]
    rules = ["hidden % heads == 0", "heads >= 16", "hidden // heads in [7, 8, 9]"]
    study = client.create_study(
        config(
            params=params, parameterConstraints=rules, maxTrials=99, algorithm=algorithm
        )
    )
    allowed = [(k * n, n) for k in (7, 8, 9) for n in range(16, 200) if k * n <= 200]
    tried = []
    while batch := study.ask_many(4):
        for trial in batch:
            tried.append((trial.params["hidden"], trial.params["heads"]))
            trial.complete({"loss": abs(trial.params["hidden"] - 150)})
    assert sorted(tried) == sorted(allowed)
    assert "every point that parameterConstraints allows" in study.status().reason


def test_a_job_uses_up_its_allowed_points(kriger):
    path = write_sweep(
        kriger,
        "print(f'loss={params[\"n\"]}')",
        params=[integer("n", 1, 1000)],
        parameterConstraints=["n % 300 == 0"],
        maxTrials=9,
        maxParallelTrials=2,
    )
    assert "COMPLETED" in kriger("run", path).stdout
    assert sorted(column(kriger, "objective")) == [300, 600, 900]


def test_no_other_way_launches_a_forbidden_trial(client):
    study = client.create_study(config(params=[X], parameterConstraints=["x < 0.5"]))
    broken = "break the constraint `x < 0.5`"
    with pytest.raises(InvalidArgumentError, match=broken):
        study.enqueue({"x": 0.7})
    history = study.add_trial({"x": 0.7}, {"loss": 1})
    for launch in (study.retry, study.confirm):
        with pytest.raises(InvalidArgumentError, match=broken):
            launch(history.id)
