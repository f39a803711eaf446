"""Warm starts, imported tables, and the cost of trials."""

import pytest

from kriger import FailedPreconditionError, InvalidArgumentError
from support.sweeps import X, column, config, write_sweep

Y = {**X, "parameterName": "y"}
GRID = [(i / 6, j / 6) for i in range(7) for j in range(7)]


def distance(x, y):
    return ((x - 0.83) ** 2 + (y - 0.17) ** 2) ** 0.5


def nearest_of_first(study, count=3):
    for _ in range(count):
        trial = study.ask()
        trial.complete({"loss": distance(**trial.params)})
    return study.best().objective


def test_a_study_starts_where_a_deleted_one_of_another_scale_was_best(kriger, client):
    wide = {**X, "maxValue": 3}
    old = client.create_study(
        config(
            params=[wide, Y], maxTrials=99, hyperparameterMetricTag="score", goal="MAX"
        ),
        name="old",
    )
    for x, y in [*GRID, (2.5, 0.5)]:
        old.add_trial({"x": x, "y": y}, {"score": 500 - 100 * distance(x, y)})
    with pytest.warns(UserWarning, match="its score stands in"):
        warm = client.create_study(
            config(params=[X, Y], maxTrials=20, resumePreviousJobId="old")
        )
    old.delete()
    kriger.kill_server()
    cold = client.create_study(config(params=[X, Y], maxTrials=20), name="cold")
    assert nearest_of_first(warm) < 0.1 < nearest_of_first(cold)
    assert len(warm.trials()) == 3


def test_a_table_beside_the_config_is_a_warm_start(kriger, client):
    rows = "".join(f"{x};{y};{distance(x, y)}\r\n" for x, y in GRID)
    table = kriger.write(
        "in/past.csv", ("X;Y;Loss\r\n" + rows.replace(".", ",")).encode()
    )
    settings = config(params=[X, Y], maxTrials=20, warmStart=["past.csv"])
    study = client.create_study(kriger.write("in/config.yaml", settings))
    table.unlink()
    study.update(overrides={"maxTrials": 30})
    assert nearest_of_first(study) < 0.1


def test_an_edit_finds_a_table_in_the_current_folder(kriger, client, monkeypatch):
    kriger.write("past.csv", "x,loss\n0.1,3\n0.2,1\n")
    monkeypatch.chdir(kriger.folder)
    study = client.create_study(config())
    (change,) = study.update(overrides={"warmStart": ["past.csv"]})
    assert change == f"warmStart: [] -> [{kriger.folder}/past.csv]"
    assert study.update(config(warmStart=["past.csv"])) == []


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("olf", "no study named 'olf'; did you mean old?"),
        ("old", "old has none of this study's parameters: y"),
        ("gone.csv", "No such file"),
        ("/dev/zero", "is not a file"),
    ],
)
def test_a_source_that_cannot_help_is_refused(client, source, error):
    client.create_study(config(), name="old").add_trial({"x": 0}, {"loss": 1})
    with pytest.raises(InvalidArgumentError, match=error):
        client.create_study(config(params=[Y], warmStart=[source]))
    assert len(client.studies()) == 1


def test_a_studys_own_table_is_imported_as_it_is(kriger, client):
    state = {"parameterName": "state", "type": "CATEGORICAL"}
    settings = config(
        params=[X, {**state, "categoricalValues": ["=a", "b,c"]}], maxTrials=6
    )
    old = client.create_study(settings, name="old")
    for trial in old.ask_many(4):
        trial.complete({"loss": trial.params["x"] / 3, "ms": trial.id})
    old.ask().fail("out of memory")
    old.enqueue()
    kriger.write("old.csv", kriger("trials", "old", "--csv").stdout.encode())
    client.create_study(settings)
    assert "in the state 'QUEUED'" in kriger("import", "old.csv", "--study", "s").stderr
    for field in ("params", "state", "metrics", "objective"):
        assert column(kriger, field) == column(kriger, field, "old")[:5]


def test_an_import_is_all_or_nothing(kriger, client):
    study = client.create_study(config(maxTrials=2))
    with pytest.raises(InvalidArgumentError, match=r"t\.csv:3: x cannot be '7'"):
        study.import_csv(kriger.write("t.csv", "x,loss\n0.5,1\n7,1\n"))
    table = kriger.write("t.csv", "share,loss\n0.1,3\n0.2,1\n0.3,2\n")
    with pytest.raises(FailedPreconditionError, match="--set maxTrials=5"):
        study.import_csv(table, columns={"share": "x"})
    assert study.trials() == []
    study.update(overrides={"maxTrials": 5})
    assert study.import_csv(table, columns={"share": "x"}) == [1, 2, 3]
    assert study.best().params == {"x": 0.2}


def test_a_finished_job_makes_room_for_a_table_and_launches_nothing(kriger):
    kriger("run", write_sweep(kriger, "print('loss=1')", maxTrials=1))
    table = kriger.write("t.csv", "x,loss\n0.1,3\n0.2,0\n")
    assert "maxTrials is now 3" in kriger("import", table, "--study", "s").stderr
    kriger.kill_server()
    assert "COMPLETED" in kriger("watch", "s").stdout
    assert column(kriger, "objective") == [1, 3, 0]
    assert kriger.json("best", "s")["id"] == 3


def test_imported_failures_are_not_the_jobs(kriger):
    body = """
        wait_for("go")
        print("loss=1")
    """
    kriger("run", write_sweep(kriger, body, maxFailedTrials=1), "--detach")
    kriger("import", kriger.write("t.csv", "x,loss\n0.9,nan\n"), "--study", "s")
    kriger.write("go", "")
    assert "2 succeeded, 1 failed" in kriger("watch", "s").stdout
    assert "nothing to retry" in kriger("retry", "s", "--failed").stderr


def test_told_durations_steer_a_time_aware_search(client):
    def seconds_spent(is_aware):
        study = client.create_study(
            config(params=[X, Y], maxTrials=25, timeAware=is_aware), name=f"{is_aware}"
        )
        total = 0
        while trial := study.ask():
            # y changes only the cost.
            seconds = 100 ** trial.params["y"]
            trial.complete({"loss": (trial.params["x"] - 0.3) ** 2}, duration=seconds)
            total += seconds
        return total

    assert seconds_spent(True) < 0.75 * seconds_spent(False)
