"""Creating and managing studies."""

import datetime
import enum
import re
from pathlib import Path

import numpy as np
import pytest

from kriger import (
    AlreadyExistsError,
    InvalidArgumentError,
    KrigerWarning,
    NotFoundError,
    StudyState,
    TrialState,
)
from support.waiting import wait_until


def space(config, *params):
    config["hyperparameters"]["params"] = list(params)
    return config


def test_ask_and_tell_until_the_budget_is_used(client, config, kriger):
    config["hyperparameters"]["maxTrials"] = 15
    study = client.create_study(config, name="parabola")
    losses = {}
    while trial := study.ask():
        losses[trial.id] = (trial.params["x"] - 0.3) ** 2
        trial.complete({"loss": losses[trial.id]})

    assert {trial.id: trial.objective for trial in study.trials()} == losses
    assert list(losses) == list(range(1, 16))
    best = study.best()
    assert best.objective == min(losses.values()) < 1e-3
    assert kriger.json("best", "parabola")["params"] == best.params
    status = study.status()
    assert status.state == StudyState.COMPLETED == "COMPLETED"
    assert status.counts[TrialState.SUCCEEDED] == sum(status.counts.values()) == 15


def test_many_trials_in_one_call_each_under_its_lease(client, config):
    config["hyperparameters"]["maxTrials"] = 5
    study = client.create_study(config)
    for count in (0, 1001):
        with pytest.raises(InvalidArgumentError, match="from 1 to 1000"):
            study.ask_many(count)
    held = study.ask_many(3, lease=2)
    del held[0]
    wait_until(lambda: study.get_trial(1).state == "QUEUED")
    assert [trial.refresh().state for trial in held] == ["RUNNING"] * 2
    assert [trial.id for trial in study.ask_many(9)] == [1, 4, 5]
    assert study.ask_many(2) == []
    assert len({trial.params["x"] for trial in study.trials()}) == 5


def test_parameters_have_python_types(client, config):
    space(
        config,
        {"parameterName": "d", "type": "DOUBLE", "minValue": 1, "maxValue": 1},
        {"parameterName": "i", "type": "INTEGER", "minValue": 1, "maxValue": 9},
        {"parameterName": "b", "type": "BOOLEAN"},
        {"parameterName": "c", "type": "CATEGORICAL", "categoricalValues": ["010"]},
        {"parameterName": "n", "type": "DISCRETE", "discreteValues": [64, 128]},
    )
    params = client.create_study(config).ask().params
    types = {name: type(value) for name, value in params.items()}
    assert types == {"d": float, "i": int, "b": bool, "c": str, "n": int}
    assert params["c"] == "010"


def test_a_config_may_hold_what_python_programs_have(client, config):
    class Goal(enum.Enum):
        DOWN = "MINIMIZE"

    config["hyperparameters"] |= {"goal": Goal.DOWN, "maxTrials": np.int64(99)}
    space(
        config,
        {
            "parameterName": "rate",
            "type": "DISCRETE",
            "discreteValues": np.array([0.1, 1e-5], dtype=np.float32),
        },
        {"parameterName": "n", "type": "DISCRETE", "discreteValues": range(1, 2)},
        {
            "parameterName": "data",
            "type": "CATEGORICAL",
            "categoricalValues": (Path("a/b"), 'é "😀"\n'),
        },
    )
    study = client.create_study(config)
    seen = {tuple(trial.params.values()) for trial in iter(study.ask, None)}
    assert seen == {(d, 1, r) for d in ("a/b", 'é "😀"\n') for r in (0.1, 1e-5)}


@pytest.mark.parametrize("bad", [{"labels": {"a": {1, 2}}}, {"name": object()}, None])
def test_a_config_that_is_no_data_is_refused(client, bad):
    with pytest.raises(TypeError):
        client.create_study(bad)


def test_a_file_is_read_by_the_server_in_its_own_encoding(client, kriger):
    text = (
        "name: wide\nhyperparameters:\n  maxTrials: 2\n  params:\n"
        "  - {parameterName: c, type: CATEGORICAL, categoricalValues: [né]}\n"
    )
    kriger.write("wide.yaml", text.encode("utf-16"))
    study = client.create_study("wide.yaml")
    assert (study.name, study.ask().params) == ("wide", {"c": "né"})


def test_a_bad_file_names_its_line_and_creates_nothing(client, kriger):
    path = kriger.write("bad.yaml", "hyperparameters:\n  maxTrails: 10\n")
    with pytest.raises(InvalidArgumentError, match=r"bad\.yaml:2:3.*maxTrials"):
        client.create_study(path)
    with pytest.raises(FileNotFoundError):
        client.create_study("missing.yaml")
    assert client.studies() == []


def test_the_servers_warnings_point_at_the_caller(client, config):
    del config["hyperparameters"]["maxTrials"]
    with pytest.warns(KrigerWarning, match="maxTrials") as caught:
        client.create_study(config)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_name_that_is_taken(client, config, study):
    study.add_trial({"x": 0.5}, {"loss": 1})
    with pytest.raises(AlreadyExistsError):
        client.create_study(config, name="s")
    assert len(client.create_study(config, name="s", exist_ok=True).trials()) == 1


def test_get_list_and_delete(client, config, study):
    client.create_study(config, name="t")
    assert [each.name for each in client.studies()] == ["s", "t"]
    client.get_study("s").delete()
    assert [each.name for each in client.studies()] == ["t"]
    with pytest.raises(NotFoundError):
        client.get_study("s")
    with pytest.raises(NotFoundError):
        study.ask()


def test_an_enqueued_trial_comes_next_with_its_exact_value(study):
    assert study.enqueue({"x": 1e-5}).state == "QUEUED"
    study.enqueue({"x": np.float32(0.1)})
    assert [study.ask().params for _ in range(2)] == [{"x": 1e-5}, {"x": 0.1}]
    with pytest.raises(InvalidArgumentError, match="x"):
        study.enqueue({"x": 2})


def test_results_from_elsewhere_compete(study):
    assert study.best() is None
    study.add_trial({"x": 0.1}, {"loss": float("nan")})
    added = study.add_trial({"x": 0.2}, {"loss": 1, "seconds": 7}, step=5)
    assert (added.metrics, added.step) == ({"loss": 1, "seconds": 7}, 5)
    assert study.best().id == added.id
    assert study.get_trial(1).objective is None


def test_more_trials_than_fit_in_a_page(client, config):
    config["hyperparameters"] |= {"maxTrials": 2000, "algorithm": "RANDOM_SEARCH"}
    study = client.create_study(config)
    for index in range(1003):
        study.enqueue({"x": index / 2000})
    assert [trial.id for trial in study.trials()] == list(range(1, 1004))


def test_stop_requeues_and_resume_extends(client, config):
    config["hyperparameters"]["maxTrials"] = 1
    study = client.create_study(config)
    first = study.ask()
    study.stop()
    assert study.status().state == "STOPPED"
    assert first.refresh().state == "QUEUED"
    assert study.ask() is None

    study.resume(max_trials=2)
    assert [trial.id for trial in iter(study.ask, None)] == [first.id, 2]


def test_retry_and_discard(study):
    study.ask().fail("a bug")
    study.ask().complete({"loss": 1})
    assert [(t.id, t.state) for t in study.retry(failed=True)] == [(1, "QUEUED")]
    assert [(t.id, t.discarded) for t in study.discard(2)] == [(2, True)]
    assert study.best() is None


def test_a_job_runs_in_the_callers_folder_and_environment(client, config, environment):
    environment.setenv("LOSS", "0.25")
    Path("loss.sh").write_text('echo "loss=$LOSS"')
    config["hyperparameters"]["maxTrials"] = 1
    config["job"] = {
        "command": ["sh", Path("loss.sh")],
        "timeout": datetime.timedelta(hours=1),
    }
    study = client.create_study(config)
    wait_until(lambda: study.status().state != "ACTIVE")
    best = study.best()
    assert best.objective == 0.25
    assert best.directory.is_dir()
    study.delete(artifacts=True)
    assert not best.directory.exists()


def test_reprs_are_short_and_show_no_token(client, study):
    trial = study.add_trial({"x": 0.5}, {"loss": 2})
    expected = "Trial(id=1, state=SUCCEEDED, params={'x': 0.5}, objective=2.0)"
    assert repr(trial) == expected
    assert f"{study} {trial.state}" == "Study(name='s') SUCCEEDED"
    assert re.fullmatch(r"Client\(address='unix:/.*/kriger.sock'\)", repr(client))
