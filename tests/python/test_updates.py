"""Editing a study that has trials."""

import concurrent.futures

import pytest

from kriger import InvalidArgumentError
from support.sweeps import X, await_notes, column, config, notes, write_sweep

OPT = {"parameterName": "opt", "type": "CATEGORICAL", "categoricalValues": ["a", "b"]}


def run(study, count, loss=lambda x, **_: (x - 0.8) ** 2):
    trials = []
    for _ in range(count):
        trials.append(study.ask())
        trials[-1].complete({"loss": loss(**trials[-1].params)})
    return trials


def test_history_outside_the_new_space_still_informs_the_model(client):
    """Only the trials of a category that is then removed show where x is best."""
    study = client.create_study(config(params=[X, OPT], maxTrials=50))
    for step in range(21):
        study.add_trial({"x": step / 20, "opt": "a"}, {"loss": (step / 20 - 0.8) ** 2})
    changes = study.update(overrides={"params.opt.categoricalValues": ["b", "c"]})
    assert changes == ["params.opt.categoricalValues: [a, b] -> [b, c]"]
    trials = run(study, 5)
    assert {trial.params["opt"] for trial in trials} <= {"b", "c"}
    assert min(abs(trial.params["x"] - 0.8) for trial in trials) < 0.03
    assert study.best().params == {"x": 0.8, "opt": "a"}


def test_wider_bounds_restart_a_completed_study_and_are_used(client):
    study = client.create_study(config(maxTrials=8))
    run(study, 8, lambda x: (x - 1.6) ** 2)
    assert study.status().state == "COMPLETED"
    study.update(overrides={"params.x.maxValue": 2, "maxTrials": 16})
    run(study, 8, lambda x: (x - 1.6) ** 2)
    assert study.best().params["x"] == pytest.approx(1.6, abs=0.05)


def test_old_trials_take_a_new_parameters_default(kriger, client):
    study = client.create_study(config(params=[X, OPT], maxTrials=20))
    for opt in "ab":
        study.add_trial({"x": 0.5, "opt": opt}, {"loss": 1})
    y = {"type": "INTEGER", "minValue": 1, "maxValue": 9}
    y["when"] = {"parent": "opt", "values": ["b"]}
    with pytest.raises(InvalidArgumentError, match="y needs a defaultValue"):
        study.update(overrides={"params.y": y})
    study.update(overrides={"params.y": {**y, "defaultValue": 3}})
    study.update(overrides={"params.y.defaultValue": 4})
    kriger.kill_server()
    assert [trial.params.get("y") for trial in study.trials()] == [None, 3]
    assert all(("y" in t.params) == (t.params["opt"] == "b") for t in run(study, 6))


def test_suggestions_after_an_edit_survive_a_restart(kriger, client):
    def suggestions(name, restart):
        study = client.create_study(config(maxTrials=20), name=name)
        run(study, 7)
        study.update(overrides={"params.x.minValue": 0.4})
        run(study, 2)
        if restart:
            kriger.kill_server()
        return [trial.params["x"] for trial in run(study, 3)]

    assert suggestions("a", restart=False) == suggestions("b", restart=True)


def test_unfinished_trials_that_are_ruled_out_are_not_handed_out(client):
    study = client.create_study(config(maxTrials=9))
    study.enqueue({"x": 0.9})
    held = study.ask()
    study.enqueue_many([{"params": {"x": x}} for x in (0.8, 0.05, 0.3)])
    edit = {"parameterConstraints": ["x < 0.5"], "params.x.minValue": 0.1}
    with pytest.warns(UserWarning) as warnings:
        study.update(overrides=edit)
    assert [str(w.message).rpartition(": ")[2] for w in warnings] == ["2, 3", "1"]
    held.release()
    assert study.ask().params == {"x": 0.3}
    assert [t.state for t in study.trials()[:3]] == ["CANCELLED"] * 3


@pytest.mark.parametrize(
    ("setting", "error"),
    [
        ("goal=MAXIMIZE", "cannot change in a study that exists"),
        ("name=t", "the name cannot change"),
        ("maxTrials=1", "s already has 2 trials"),
        ("params.x.maxValue=-1", "is above maxValue -1"),
        ("params.y.maxValue=1", "params has no item 'y'"),
        ("parameterConstraints=[x > 1]", "cannot be satisfied"),
        ("job.command=[rm]", "whether there is a job.command cannot change"),
        ("warmStart=[nowhere]", "there is no study named 'nowhere'"),
    ],
)
def test_a_refused_edit_changes_nothing(kriger, client, setting, error):
    run(client.create_study(config()), 2)
    before = kriger.json("studies")
    result = kriger("update", "s", "--set=description=d", "--set", setting, check=False)
    assert result.returncode == 2
    assert error in result.stderr
    assert kriger.json("studies") == before


def test_a_limit_is_added_changed_and_removed_by_its_metrics_name(client):
    study = client.create_study(config())
    study.add_trial({"x": 0}, {"loss": 1, "gpu.ms": 2})
    for key, value, violations in [
        (".maxValue", 1, ["gpu.ms=2 is above 1"]),
        ("", {"minValue": 3}, ["gpu.ms=2 is below 3"]),
        (".minValue", 4, ["gpu.ms=2 is below 4"]),
        ("", None, []),
    ]:
        study.update(overrides={f"metricConstraints.gpu.ms{key}": value})
        assert study.get_trial(1).violations == violations


def test_a_limit_on_a_metric_that_no_trial_has_gets_a_warning(client):
    study = client.create_study(config())
    study.add_trial({"x": 0}, {"loss": 1, "ms": 2})
    with pytest.warns(UserWarning, match="'mss', so none is feasible.* loss, ms$"):
        study.update(overrides={"metricConstraints.mss": {"maxValue": 3}})


def test_edits_at_the_same_time_all_count(client):
    study = client.create_study(config())
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(
            pool.map(lambda i: study.update(overrides={f"labels.k{i}": "v"}), range(6))
        )
    assert len(study.info().labels) == 6


def test_a_running_job_takes_an_edited_file(kriger):
    body = """
        note("started")
        wait_for("go")
        print(f"loss={params['epochs']}")
    """
    path = write_sweep(kriger, body, {"fixedParams": {"epochs": 7}}, maxTrials=2)
    kriger("run", path, "--detach")
    await_notes(kriger, "started", [1])
    epochs = {
        "parameterName": "epochs",
        "type": "INTEGER",
        "minValue": 1,
        "maxValue": 4,
    }
    write_sweep(kriger, body, params=[X, epochs], maxTrials=4, maxParallelTrials=3)
    preview = kriger("update", "s", path, "--dry-run").stdout
    assert notes(kriger, "started") == [1]
    assert kriger("update", "s", path).stdout == preview
    assert "history: epochs=7 in 1 earlier trial" in preview
    await_notes(kriger, "started", [1, 2, 3])
    kriger.write("go", "")
    kriger("watch", "s")
    values = [params["epochs"] for params in column(kriger, "params")]
    assert values == column(kriger, "objective")
    assert values[0] == 7
    assert len(values) == 4
    assert max(values[1:]) <= 4
    assert "Nothing was changed" in kriger("update", "s", path).stderr


def test_early_stopping_that_is_turned_on_stops_trials(client):
    study = client.create_study(config(maxTrials=20))

    def is_stopped(gap):
        trial = study.ask()
        stops = any(trial.report({"loss": gap + 1 / s}, step=s) for s in range(1, 11))
        trial.complete()
        return stops

    assert not is_stopped(0)
    assert not is_stopped(9)
    study.update(overrides={"enableTrialEarlyStopping": True})
    assert not any(is_stopped(0) for _ in range(3))
    assert is_stopped(9)
