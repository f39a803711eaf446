"""Crashes and full disks lose nothing and run nothing twice."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from support.api import connect
from support.database import check_database
from support.disk import small_disk
from support.paths import BUILD_DIR
from support.processes import is_alive
from support.sweeps import await_notes, column, config, notes, write_sweep


def test_trials_outlive_the_server_and_are_adopted(kriger):
    body = """
        import kriger
        kriger.report({"loss": 3}, step=1)
        note("started")
        wait_for("server-is-dead")
        kriger.report({"loss": 2}, step=2)
        note("reported")
        if trial != 1:
            wait_for("go")
        print("printed=7")
        note("ended")
    """
    path = write_sweep(kriger, body, maxTrials=5, maxParallelTrials=3)
    kriger("run", path, "--detach")
    await_notes(kriger, "started", [1, 2, 3])
    kriger.kill_server()
    kriger.write("server-is-dead", "")
    await_notes(kriger, "reported", [1, 2, 3])
    await_notes(kriger, "ended", [1])

    resume = kriger.popen("resume", "s")
    await_notes(kriger, "started", [1, 2, 3, 4])
    kriger.write("go", "")
    assert resume.wait() == 0
    assert notes(kriger, "started") == [1, 2, 3, 4, 5]
    assert column(kriger, "metrics") == [{"loss": 2, "printed": 7}] * 5
    curves = connect(kriger).GetTrial(name="studies/s/trials/2")["curves"]
    assert curves[0]["values"] == [3, 2]


def test_a_sweep_survives_kills_at_random_moments(kriger):
    body = 'note("ran"); time.sleep(0.05); print(f"loss={x}")'
    run = kriger.popen(
        "run",
        write_sweep(kriger, body, maxTrials=60, maxParallelTrials=3),
        stderr=subprocess.DEVNULL,
    )
    kriger.wait_until(lambda: notes(kriger, "ran"))
    moments = random.Random(1)
    kills = 0
    while run.poll() is None and kills < 25:
        time.sleep(moments.uniform(0, 0.2))
        if kriger.server_pid():
            kriger.kill_server()
            kills += 1
    kriger("resume", "s")
    assert kills > 0
    assert notes(kriger, "ran") == list(range(1, 61))
    assert all(t["objective"] == t["params"]["x"] for t in kriger.json("trials", "s"))
    check_database(kriger)


LOSES_ITS_SUPERVISOR = """
    earlier = folder / "pid"
    if earlier.exists():
        stat = pathlib.Path(f"/proc/{earlier.read_text()}/stat")
        assert not stat.exists() or ") Z" in stat.read_text(), "two at once"
    earlier.write_text(str(os.getpid()))
    note("started")
    if not os.path.exists("go"):
        pathlib.Path("supervisor").write_text(f"{os.getppid()} {os.getpid()}\\n")
        time.sleep(999)
    print("loss=1")
"""


def take_supervisor(kriger):
    """The process ids of the running trial's supervisor and script."""
    file = kriger.folder / "supervisor"
    kriger.wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    pids = [int(word) for word in file.read_text().split()]
    file.unlink()
    return pids


@pytest.mark.parametrize("server_dies_too", [False, True])
def test_a_lost_attempt_is_retried_as_the_same_trial(kriger, server_dies_too):
    kriger("run", write_sweep(kriger, LOSES_ITS_SUPERVISOR, maxTrials=1), "--detach")
    supervisor, _ = take_supervisor(kriger)
    kriger.write("go", "")
    if server_dies_too:
        kriger.kill_server()
    os.kill(supervisor, signal.SIGKILL)
    kriger("resume", "s")
    assert column(kriger, "state") == ["SUCCEEDED"]
    assert notes(kriger, "started") == [1, 1]


def test_retries_run_out(kriger):
    path = write_sweep(kriger, LOSES_ITS_SUPERVISOR, {"retries": 1}, maxTrials=1)
    run = kriger.popen("run", path)
    for _ in range(2):
        supervisor, script = take_supervisor(kriger)
        os.kill(supervisor, signal.SIGKILL)
    assert run.wait() == 1
    assert "lost 2 times" in column(kriger, "reason")[0]
    assert not is_alive(script)


def test_the_same_events_give_the_same_suggestions_across_restarts(kriger):
    y = {"parameterName": "y", "type": "INTEGER", "minValue": 1, "maxValue": 99}
    study = config(maxTrials=99)
    study["hyperparameters"]["params"] = [*study["hyperparameters"]["params"], y]

    def play(name, restart_at):
        kriger("create", kriger.write_study(study), "--name", name)
        api = connect(kriger)
        pending = []
        for round_ in range(45):
            if round_ in restart_at:
                kriger.kill_server()
                api = connect(kriger)
            pending += api.SuggestTrials(parent=f"studies/{name}")["trials"]
            if len(pending) == 3:
                trial = pending.pop(round_ % 3)
                loss = (trial["params"]["x"]["doubleValue"] - 0.3) ** 2
                result = {"metrics": {"loss": "NaN" if round_ == 9 else loss}}
                api.CompleteTrial(name=trial["name"], result=result)
        return column(kriger, "params", name)

    assert play("steady", []) == play("shaken", [1, 8, 20, 21, 37, 42])


@pytest.fixture
def fill_disk(kriger, tmp_path_factory):
    disk = tmp_path_factory.mktemp("disk")

    def fill():
        kriger.run(["dd", "if=/dev/zero", f"of={disk}/filler"], check=False)
        return disk / "filler"

    with small_disk(kriger, disk, "16m"):
        yield fill


def test_a_study_waits_out_a_full_disk(kriger, fill_disk):
    body = """
        note("started")
        wait_for("go")
        if trial == 1:
            (folder / "model").write_bytes(bytes(100_000))
        print(f"loss={x}")
    """
    path = write_sweep(kriger, body, {"retries": 0}, maxTrials=4, maxParallelTrials=2)
    kriger("run", path, "--detach")
    await_notes(kriger, "started", [1, 2])
    filler = fill_disk()
    kriger.write("go", "")
    refused = kriger(
        "create",
        kriger.write_study(config(), name="b.yaml"),
        "--name",
        "b",
        check=False,
    )
    assert refused.returncode == 1
    assert "disk is full" in refused.stderr
    kriger.wait_until(lambda: "disk is full" in kriger.json("studies")[0]["reason"])
    filler.unlink()
    kriger("resume", "s")
    assert all(t["objective"] == t["params"]["x"] for t in kriger.json("trials", "s"))
    assert len(column(kriger, "id")) == 4
    check_database(kriger)


def test_a_trial_that_speaks_of_a_full_disk_gets_a_second_chance(kriger):
    body = """
        note("ran")
        if trial == 2 or not (folder / "failed").exists():
            (folder / "failed").touch()
            raise OSError(28, os.strerror(28))
        print("loss=1")
    """
    kriger("run", write_sweep(kriger, body, {"retries": 0}, maxTrials=2))
    assert column(kriger, "state") == ["SUCCEEDED", "FAILED"]
    assert notes(kriger, "ran") == [1, 1, 2, 2]


def test_a_result_refused_on_a_full_disk_can_be_told_again(kriger, fill_disk):
    kriger("create", kriger.write_study(config()))
    kriger("ask", "s")
    filler = fill_disk()
    assert "disk is full" in kriger("tell", "s", 1, "loss=1", check=False).stderr
    assert "disk is full" in kriger("ask", "s", check=False).stderr
    assert column(kriger, "state") == ["RUNNING"]
    filler.unlink()
    kriger("tell", "s", 1, "loss=1")
    assert kriger.json("ask", "s")["id"] == 2


def test_a_supervisor_that_will_not_start_is_tried_again(kriger):
    copy = kriger.folder / "copy"
    shutil.copytree(BUILD_DIR / "bin", copy / "bin")
    (copy / "lib").symlink_to(BUILD_DIR / "lib")
    kriger.program = copy / "bin" / "kriger"
    supervisor = copy / "bin" / "kriger-supervisor"
    supervisor.write_text("#!/bin/sh\nexit 1\n")
    kriger("run", write_sweep(kriger, 'note("ran"); print("loss=1")'), "--detach")
    kriger.wait_until(lambda: kriger.json("studies")[0]["reason"])
    os.replace(shutil.copy(BUILD_DIR / "bin" / supervisor.name, copy), supervisor)
    await_notes(kriger, "ran", [1, 2, 3])
