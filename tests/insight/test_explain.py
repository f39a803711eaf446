"""`kriger explain STUDY`, the summary's findings and their calls, end to end."""

import math
import random
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from kriger import Client, InvalidArgumentError
from support import api
from support.paths import ROOT

PARAMS = [
    {
        "parameterName": "lr",
        "type": "DOUBLE",
        "minValue": 1e-5,
        "maxValue": 0.01,
        "scaleType": "UNIT_LOG_SCALE",
    },
    {"parameterName": "width", "type": "INTEGER", "minValue": 16, "maxValue": 256},
    {"parameterName": "idle", "type": "DOUBLE", "minValue": 0, "maxValue": 1},
]


def config(**changes):
    space = {"maxTrials": 200, "seed": 1, "params": PARAMS, **changes}
    if "metrics" not in space:
        space.update(goal="MINIMIZE", hyperparameterMetricTag="loss")
    return {"hyperparameters": space}


def metrics(params):
    """The best learning rate, 0.1, lies past its bound."""
    loss = (math.log10(params["lr"]) + 1) ** 2 + ((params["width"] - 100) / 100) ** 2
    return {"loss": loss, "ms": params["width"] / 10}


def run(study, trials, noise=0.0):
    luck = random.Random(1)
    for _ in range(trials):
        trial = study.ask()
        values = metrics(trial.params)
        trial.complete({**values, "loss": values["loss"] + luck.gauss(0, noise)})


@pytest.fixture
def client(kriger):
    kriger("studies")
    with Client(f"unix:{kriger.home}/kriger.sock") as connected:
        yield connected


def test_the_command_and_python_explain_a_study(kriger, client):
    study = client.create_study(config(), name="s")
    assert "it takes 10 trials" in kriger("explain", "s").stdout
    run(study, 30)

    found = study.explain()
    assert list(found.parameters) == ["lr", "width", "idle"]
    assert found.trial_count == 30
    assert found.parameters["lr"].pressed_bound == "UPPER"
    assert found.parameters["width"].pressed_bound is None
    good = found.parameters["width"].good
    assert 16 < good.min_value < 100 < good.max_value < 256
    assert found.noise is None
    assert str(found).startswith("loss depends most on lr (")

    printed = kriger.json("explain", "s")
    assert printed["findings"] == found.findings
    assert printed["parameters"][0]["importance"] == found.parameters["lr"].importance
    assert printed["outlook"]["verdict"] == found.outlook.verdict
    text = kriger("explain", "s").stdout
    assert "Findings on loss, from 30 trials" in text
    assert "best at the upper bound" in text


def test_the_advised_command_widens_the_range(kriger, client):
    study = client.create_study(config(), name="s")
    run(study, 25)
    lines = [line.strip() for line in kriger("explain", "s").stdout.splitlines()]
    (command,) = (line for line in lines if line.startswith("kriger update"))
    assert command == "kriger update s --set params.lr.maxValue=0.1"
    kriger.run(shlex.split(command))
    slices = api.connect(kriger).PredictSlices(name="studies/s")["slices"]
    assert slices[0]["values"][-1] == {"doubleValue": 0.1}
    assert study.explain().trial_count == 25


def test_any_metric_can_be_explained(kriger, client):
    study = client.create_study(config(algorithm="RANDOM_SEARCH"), name="s")
    run(study, 15)
    found = kriger.json("explain", "s", "--metric", "ms")
    assert found["parameters"][0]["parameter"] == "width"
    assert found["outlook"] is None
    with pytest.raises(InvalidArgumentError, match="did you mean loss"):
        study.explain("los")
    assert kriger("explain", "s", "--metric", "f1", check=False).returncode == 2
    assert kriger("explain", "s", 1, "--metric", "ms", check=False).returncode == 2
    assert kriger.json("explain", "s", 2)["id"] == 2


def test_each_objective_is_explained(kriger, client):
    goals = [{"metricId": name, "goal": "MINIMIZE"} for name in ("loss", "ms")]
    study = client.create_study(config(metrics=goals), name="s")
    run(study, 25)
    loss, ms = kriger.json("explain", "s")
    assert loss["parameters"][0]["parameter"] == "lr"
    assert ms["parameters"][0]["parameter"] == "width"
    assert ms["parameters"][0]["good"]["minValue"] == 16
    assert "Pareto set" in ms["outlook"]["reason"]


def test_constraints_bound_what_is_explained(client):
    limits = {
        "algorithm": "RANDOM_SEARCH",
        # With so little room left, lr can change the loss less than width does.
        "parameterConstraints": ["lr >= 0.009"],
        "metricConstraints": [{"metricId": "ms", "minValue": 15}],
    }
    study = client.create_study(config(**limits), name="s")
    run(study, 50)
    found = study.explain().parameters
    assert found["width"].importance > 0.9
    assert 150 <= found["width"].good.min_value < 170


def test_findings_follow_the_trials(client):
    study = client.create_study(config(algorithm="RANDOM_SEARCH"), name="s")
    run(study, 12)
    assert study.explain().trial_count == 12
    study.discard(3)
    assert study.explain().trial_count == 11
    study.retry(4)
    assert study.explain().trial_count == 10
    study.delete()
    assert client.create_study(config(), name="s").explain().trial_count == 0


def test_explaining_changes_no_suggestion(kriger, client):
    quiet, watched = (client.create_study(config(), name=name) for name in "ab")
    calls = api.connect(kriger)
    run(quiet, 14)
    with ThreadPoolExecutor(3) as pool:
        for _ in range(14):
            asked = [
                pool.submit(calls.PredictSlices, name="studies/b"),
                pool.submit(watched.explain),
                pool.submit(watched.best),
            ]
            run(watched, 1)
            for call in asked:
                call.result()
    assert [t.params for t in watched.trials()] == [t.params for t in quiet.trials()]


def test_slices_and_contours_pass_through_a_trial(kriger, client):
    study = client.create_study(config(algorithm="RANDOM_SEARCH"), name="s")
    calls = api.connect(kriger)
    pair = {"name": "studies/s", "xParameter": "lr", "yParameter": "width"}
    assert "it takes 4 trials" in calls.PredictSlices(name="studies/s")["reason"]
    assert "it takes 4 trials" in calls.PredictContour(**pair)["reason"]
    run(study, 30)

    assert calls.PredictSlices(name="studies/s")["trialId"] == str(study.best().id)
    idle = calls.PredictSlices(name="studies/s", trialId=7)["slices"][2]
    seventh = study.get_trial(7).objective
    assert idle["median"] == pytest.approx([seventh] * len(idle["values"]), abs=0.2)

    contour = calls.PredictContour(**pair)["contour"]
    truth = [
        metrics({"lr": x["doubleValue"], "width": int(y["intValue"])})["loss"]
        for y in contour["yValues"]
        for x in contour["xValues"]
    ]
    assert contour["median"] == pytest.approx(truth, abs=1)

    assert (
        api.refusal(calls.PredictSlices, name="studies/s", trialId=99)[0] == "NOT_FOUND"
    )
    for name, complaint in [("widht", "did you mean width"), ("lr", "two different")]:
        code, text = api.refusal(calls.PredictContour, **{**pair, "yParameter": name})
        assert code == "INVALID_ARGUMENT"
        assert complaint in text


@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_best_trial_has_an_estimate_only_under_noise(kriger, client, noise):
    study = client.create_study(config(maxTrials=60), name="s")
    run(study, 60, noise)
    best = api.connect(kriger).ListBestTrials(parent="studies/s")
    trial = best["trials"][0]
    if not noise:
        assert "estimate" not in trial
        assert "notes" not in best
        return
    assert "loss looks noisy" in best["notes"][0]
    truth = metrics(study.best().params)["loss"]
    assert trial["objective"] < trial["estimate"]["low"] < truth
    assert truth < trial["estimate"]["high"]
    assert study.explain().noise == pytest.approx(noise, rel=0.4)

    assert "kriger confirm s" in kriger("best", "s").stdout
    study.confirm(top=1, repeats=2)
    run(study, 2, noise)
    assert "kriger confirm s" not in kriger("best", "s").stdout


def test_a_noisy_pareto_set_has_estimates(kriger, client):
    goals = [{"metricId": name, "goal": "MINIMIZE"} for name in ("loss", "ms")]
    study = client.create_study(config(metrics=goals, maxTrials=12), name="s")
    run(study, 12)
    assert "ESTIMATE" not in kriger("best", "s").stdout
    study.confirm()
    run(study, 5, noise=0.3)
    assert "ESTIMATE" in kriger("best", "s").stdout


@pytest.mark.parametrize("trials", [4, 30])
def test_the_summary_has_findings_once_there_is_evidence(kriger, trials):
    script = 'test "$1" -le 200 || exit 3; echo "loss=$((($1 - 100) * ($1 - 100)))"'
    study = config(maxTrials=trials, algorithm="RANDOM_SEARCH", params=PARAMS[1:])
    study["job"] = {"command": ["sh", "-c", script, "sh", "{width}"]}
    summary = kriger("run", kriger.write_study(study), "--name", "s").stdout
    assert "Best trial" in summary
    if trials == 4:
        assert "Findings" not in summary
        return
    assert "loss depends most on width (" in summary
    assert "Trials fail where width >= 2" in summary


def test_the_manuals_example_runs(kriger):
    page = (ROOT / "docs" / "explain.md").read_text()
    script = page.partition("```python\n")[2].partition("```")[0]
    printed = kriger.run(["python", kriger.write("demo.py", script)]).stdout
    for finding in ("--set params.lr.maxValue=0.1", "Trials fail where batch >= 256"):
        assert finding in printed
        assert finding in page
    seconds = kriger.json("explain", "demo", "--metric", "seconds")
    assert seconds["parameters"][0]["parameter"] == "batch"
