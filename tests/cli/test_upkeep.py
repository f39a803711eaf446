"""`kriger backup` and `kriger prune`."""

import os
import sqlite3
import threading
from contextlib import closing

from support.api import connect
from support.sweeps import await_notes, column, create_study, notes, write_sweep


def test_a_backup_of_a_running_sweep_is_a_home_that_carries_on(kriger):
    body = """
        print(os.environ["MINE"])
        note("up")
        if trial == 2:
            wait_for("go")
        print(f"loss={x}")
    """
    kriger("run", write_sweep(kriger, body), "--detach", env={"MINE": "kept"})
    await_notes(kriger, "up", [1, 2])
    kriger("token", "create", "ada", "--role", "read")
    assert "1 study" in kriger("backup", "copy").stderr
    assert "exists" in kriger("backup", "copy", check=False).stderr

    # A server of the copy leaves the original's trial alone.
    copy = {"KRIGER_HOME": kriger.folder / "copy"}
    assert copy["KRIGER_HOME"].stat().st_mode & 0o777 == 0o700
    assert [s["state"] for s in kriger.json("studies", env=copy)] == ["STOPPED"]
    assert "kept" in kriger("logs", "s", 1, env=copy).stdout
    assert kriger.json("token", "list", env=copy)[0]["name"] == "ada"
    kriger("shutdown", env=copy)
    (kriger.folder / "go").touch()
    kriger("watch", "s")
    assert notes(kriger, "up") == [1, 2, 3]

    kriger("shutdown")
    kriger.home.rename(kriger.folder / "lost")
    copy["KRIGER_HOME"].rename(kriger.home)
    kriger("resume", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 3
    assert "kept" in kriger("logs", "s", 3).stdout


def test_a_backup_amid_writes_has_all_that_was_acknowledged_before_it(kriger):
    create_study(kriger, maxTrials=100_000)
    # Enough pages for the copy to pause several times.
    rows = "".join(f"{n / 30_000},1\n" for n in range(30_000))
    kriger("import", kriger.write("past.csv", "x,loss\n" + rows), "--study", "s")
    api, done = connect(kriger), threading.Event()

    def write():
        while not done.is_set():
            api.AddTrial(
                parent="studies/s",
                params={"x": {"doubleValue": 0.5}},
                result={"metrics": {"loss": 1}},
            )

    writer = threading.Thread(target=write)
    writer.start()
    try:
        before = api.GetStudy(name="studies/s")["counts"]["succeeded"]
        kriger("backup", "copy")
    finally:
        done.set()
        writer.join()
    with closing(sqlite3.connect(kriger.folder / "copy/kriger.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        count, last = database.execute(
            "SELECT count(*), max(id) FROM trials"
        ).fetchone()
    assert count == last >= before


def test_a_backup_that_cannot_be_written_leaves_nothing(kriger):
    kriger.write("file", "")
    for folder in ("file/copy", kriger.home / "studies/copy"):
        assert kriger("backup", folder, check=False).returncode != 0
    assert os.listdir(kriger.folder) == ["file"]


SAVES = """
    (folder / "model").write_bytes(bytes(1024))
    print(f"loss={abs(trial - 3.1)} ms={trial}")
    sys.exit(trial == 6)
"""


def with_folders(kriger):
    return [
        n
        for n, path in enumerate(column(kriger, "directory"), 1)
        if os.path.exists(path)
    ]


def test_pruning_keeps_the_best_and_all_results(kriger):
    kriger("run", write_sweep(kriger, SAVES, maxTrials=6))
    before = kriger.json("trials", "s")
    assert kriger("prune", "s", "--older-than", "1h").stdout == ""
    assert kriger("prune", "s", "--dry-run").stdout == "s: 3.0 KiB of 3 trials\n"
    assert with_folders(kriger) == [1, 2, 3, 4, 5, 6]
    kriger("prune", "--all")
    assert with_folders(kriger) == [2, 3, 4]
    assert "loss=" in kriger("logs", "s", 1).stdout
    kriger("prune", "s", "--keep", 0, "--logs")
    assert os.listdir(kriger.home / "trials/s") == ["3"]
    assert kriger("logs", "s", 1).stdout == ""
    assert kriger.json("trials", "s") == before
    kriger("retry", "s", 1)
    kriger("watch", "s")
    assert with_folders(kriger) == [1, 3]
    assert kriger("prune", check=False).returncode == 2


def test_pruning_keeps_the_pareto_set_and_what_still_runs(kriger):
    metrics = [{"metricId": name, "goal": "MINIMIZE"} for name in ("loss", "ms")]
    goals = {"metrics": metrics, "goal": None, "hyperparameterMetricTag": None}
    body = SAVES.replace(
        "sys.exit(trial == 6)", "note('up'); trial == 5 and wait_for('go')"
    )
    kriger("run", write_sweep(kriger, body, maxTrials=5, **goals), "--detach")
    await_notes(kriger, "up", [1, 2, 3, 4, 5])
    kriger("prune", "s", "--keep", 0)
    assert with_folders(kriger) == [1, 2, 3, 5]


def test_pruning_leaves_a_plain_runs_own_folder(kriger):
    job = {
        "command": "echo 1 > {trial.dir}/model",
        "outputUri": "out",
        "outputLayout": "FLAT",
    }
    kriger("run", kriger.write("config.yaml", {"name": "s", "job": job}))
    kriger("prune", "s", "--keep", 0)
    assert (kriger.folder / "out/model").exists()
