"""What is special to workers. test_conformance.py has the rest."""

import os
import shutil
import signal
import socket
import textwrap
from pathlib import Path

import grpc
import pytest

from executor.sites.worker import WorkerSite
from support.api import connect
from support.jobs import files_in, log_of
from support.logs import printed
from support.sweeps import await_notes, column, config, notes, script
from support.waiting import wait_until

# These workers are on this machine, so trials can be steered through files.
WAITS = """
    note("started")
    wait_for("go")
    kriger.report({"loss": x})
"""

# The first attempt runs until it is ended.
RESUMES = """
    path = folder / "checkpoint"
    if path.exists():
        print("found", path.read_text())
        kriger.report({"loss": 1})
        sys.exit()
    def save(*_):
        path.write_text("last")
        note("saved")
        sys.exit()
    signal.signal(signal.SIGTERM, save)
    path.write_text("first")
    note("started")
    time.sleep(999)
"""


@pytest.fixture
def site(open_site):
    return open_site(WorkerSite, workers=0)


def start(kriger, body, job=None, name="s", **hyperparameters):
    kriger.write("train.py", script("import kriger\n" + textwrap.dedent(body)))
    command = ["sh", "-c", f"cd {kriger.folder} && exec python train.py"]
    job = {"command": command, "executor": "worker", "argStyle": "NONE", **(job or {})}
    path = kriger.write(
        "config.yaml", config(job, **{"maxTrials": 1} | hyperparameters)
    )
    return kriger("run", path, "--detach", "--name", name)


def await_reason(kriger, reason, study="s"):
    wait_until(lambda: column(kriger, "reason", study)[-1:] == [reason], reason)


def attempts(kriger, field):
    trial = connect(kriger).GetTrial(name="studies/s/trials/1")
    return [attempt.get(field) for attempt in trial["attempts"]]


def await_checkpoint(kriger):
    await_notes(kriger, "started", [1])
    path = Path(column(kriger, "directory")[0], "checkpoint")
    wait_until(path.exists, "the checkpoint to reach the server")


def test_workers_join_and_drain_and_one_trial_waits_for_them(kriger, site):
    submitted = start(kriger, WAITS, maxTrials=5, maxParallelTrials=5)
    assert "start it with `kriger worker`" in submitted.stderr
    await_reason(kriger, "no worker has joined")
    assert column(kriger, "state") == ["QUEUED"]

    first = site.add(slots=2)
    await_notes(kriger, "started", [1, 2])
    await_reason(kriger, "worker w1 is busy")
    site.add(slots=1)
    await_notes(kriger, "started", [1, 2, 3])
    await_reason(kriger, "all 2 workers are busy")
    assert len(column(kriger, "state")) == 4

    first.process.send_signal(signal.SIGINT)
    first.await_saying("draining: waiting for 2 trials")
    first.process.send_signal(signal.SIGHUP)
    (kriger.folder / "go").touch()
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 5
    assert first.process.wait() == 0
    assert first.said().count("has started") == 2
    assert "trial 1 of s exited with code 0" in first.said()
    assert not list(first.folder.glob("work/*"))


def test_a_trial_goes_only_where_it_fits(kriger, site):
    site.add(env={"CUDA_VISIBLE_DEVICES": "5,7"})
    start(kriger, "", {"resources": {"gpus": 4}}, name="large")
    await_reason(kriger, "no worker has 4 GPUs", "large")
    start(kriger, "", {"executor": {"type": "worker", "pool": "far"}}, name="pooled")
    await_reason(kriger, "no worker of pool far has joined", "pooled")

    body = 'note("on " + os.environ["CUDA_VISIBLE_DEVICES"])' + textwrap.dedent(WAITS)
    start(kriger, body, {"resources": {"gpus": 0.6}}, maxTrials=3, maxParallelTrials=3)
    await_notes(kriger, "started", [1, 2])
    await_reason(kriger, "worker w1 is busy")
    assert len(notes(kriger, "on 5")) == len(notes(kriger, "on 7")) == 1


def test_a_dead_workers_trial_moves_on_and_its_late_result_is_rejected(kriger, site):
    first = site.add(lease="6s")
    start(kriger, RESUMES)
    await_checkpoint(kriger)
    first.process.kill()
    # Nobody tells the trial: it ends because its lease does.
    await_notes(kriger, "saved", [1])
    site.add()
    kriger("watch", "s")
    assert attempts(kriger, "location") == ["worker w1", "worker w2"]
    assert attempts(kriger, "outcome")[0] == "lost: worker w1 did not renew its lease"

    again = site.add(name="w1")
    again.await_saying("is no longer this worker's")
    wait_until(lambda: not list(again.folder.glob("work/*")) and not again.attempts())
    assert Path(column(kriger, "directory")[0], "checkpoint").read_text() == "first"
    assert printed(log_of(kriger)) == "found first\n"


def test_a_cut_off_worker_ends_its_trial_and_hands_in_the_checkpoint(kriger, site):
    site.add(lease="6s")
    start(kriger, RESUMES, {"retries": 0})
    await_checkpoint(kriger)
    kriger.kill_server()
    await_notes(kriger, "saved", [1])
    site.restart_server()
    kriger("watch", "s")
    assert attempts(kriger, "outcome")[0].startswith("preempted")
    assert printed(log_of(kriger)) == "found last\n"


def test_a_cut_off_worker_ends_what_a_killed_supervisor_has_left(kriger, site):
    worker = site.add()
    # Its output keeps the worker waiting for the server.
    body = """
        import subprocess
        subprocess.Popen(["sleep", "999"])
        note("started")
        wait_for("go")
        print("news", flush=True)
        time.sleep(1)
        note("printed")
        time.sleep(999)
    """
    start(kriger, body)
    await_notes(kriger, "started", [1])
    kriger.kill_server()
    (kriger.folder / "go").touch()
    await_notes(kriger, "printed", [1])
    for pid, command in worker.processes().items():
        if "kriger-supervisor" in command:
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: list(worker.processes()) == [worker.process.pid])
    site.restart_server()


def test_any_command_brings_a_killed_server_back_where_workers_find_it(kriger, site):
    site.add()
    start(kriger, WAITS)
    await_notes(kriger, "started", [1])
    kriger.kill_server()
    host, port = site.address.split(":")
    with socket.create_server((host, int(port))):
        assert column(kriger, "state") == ["RUNNING"]
    assert "the port is in use" in (kriger.home / "server.log").read_text()
    kriger("shutdown")
    site.restart_server()

    kriger.kill_server()
    (kriger.folder / "go").touch()
    kriger("watch", "s")
    assert attempts(kriger, "outcome") == ["succeeded"]
    # With nothing left to do, it opens no port that nobody has asked for.
    wait_until(lambda: not site.jobs())
    kriger.kill_server()
    kriger("studies")
    socket.create_server((host, int(port))).close()


def test_a_retry_finds_a_whole_folder_of_checkpoints(kriger, site):
    body = """
        def save(step):
            for name in ["config", "optimizer", "weights"]:
                with open(folder / "save" / name, "w") as file:
                    file.write(step * 2_000_000)
                    if (step, name) == ("2", "weights"):
                        file.flush()
                        time.sleep(3)
                        note("saving")
                        time.sleep(999)
        if (folder / "save").exists():
            print(*[file.read_text()[0] for file in folder.glob("save/*")])
            kriger.report({"loss": 1})
            sys.exit()
        (folder / "save").mkdir()
        save("1")
        (folder / "checkpoint").touch()
        note("started")
        wait_for("go")
        save("2")
    """
    site.add()
    start(kriger, body)
    await_checkpoint(kriger)
    (kriger.folder / "go").touch()
    await_notes(kriger, "saving", [1])
    site.lose()
    kriger("watch", "s")
    assert printed(log_of(kriger)) == "1 1 1\n"


def test_a_restarted_worker_adopts_its_trial(kriger, site):
    first = site.add()
    start(kriger, WAITS)
    await_notes(kriger, "started", [1])
    second = kriger("worker", "--dir", first.folder, check=False)
    assert "another worker runs in" in second.stderr
    first.process.kill()
    first.process.wait()
    site.add(name="w1").await_saying("is taken up again")
    (kriger.folder / "go").touch()
    kriger("watch", "s")
    assert attempts(kriger, "outcome") == ["succeeded"]
    assert notes(kriger, "started") == [1]


def test_a_killed_supervisor_loses_the_attempt_but_not_its_working_folder(kriger, site):
    worker = site.add()
    kriger.write("code/train.sh", "[ -f state ] && exit; echo 1 >state; sleep 999")
    job = {"command": "sh train.sh", "source": "code", "executor": "worker"}
    kriger("run", kriger.write("config.yaml", {"name": "s", "job": job}), "--detach")
    wait_until(lambda: column(kriger, "directory"))
    folder = column(kriger, "directory")[0]
    wait_until(lambda: files_in(folder) == ["work/state"], "the working folder's file")
    for pid, command in worker.processes().items():
        if "kriger-supervisor" in command:
            os.kill(pid, signal.SIGKILL)
    kriger("watch", "s")
    outcomes = ["lost: its supervisor was killed", "succeeded"]
    assert attempts(kriger, "outcome") == outcomes
    assert not [c for c in worker.processes().values() if c.startswith("sleep")]


def test_the_one_program_is_enough_in_a_folder_with_any_name(kriger, site):
    program = shutil.copy(kriger.program, kriger.folder / "lone-kriger")
    parent = kriger.folder / 'it\'s "a" $folder'
    parent.mkdir()
    site.add(program=program, parent=parent, env={"PATH": "/usr/bin:/bin"})
    kriger.write("data/in", "3")
    command = (
        'test -z "$KRIGER_TOKEN" && cp "$KRIGER_INPUT_DATA/in" {trial.dir}/out'
        ' && kriger report loss="$(cat {trial.dir}/out)"'
    )
    job = {"command": command, "executor": "worker", "inputs": {"data": "data"}}
    job["argStyle"] = "NONE"
    kriger("run", kriger.write("config.yaml", config(job, maxTrials=1)))
    assert column(kriger, "objective") == [3]
    assert files_in(column(kriger, "directory")[0]) == ["out"]
    for link in Path(f"/tmp/kriger-workers-{os.geteuid()}").iterdir():
        if link.resolve().parent == parent:
            link.unlink()


def test_only_the_owners_token_makes_a_worker(kriger, site):
    script = 'echo "$KRIGER_REPORT_TOKEN" >token; sleep 999'
    path = kriger.write("local.yaml", {"name": "s", "job": {"command": script}})
    kriger("run", path, "--detach")
    file = kriger.folder / "token"
    token = wait_until(lambda: file.exists() and file.read_text().strip())
    for given, error in [("wrong", "not this server's"), (token, "a trial's token")]:
        env = {"KRIGER_ADDRESS": site.address, "KRIGER_TOKEN": given}
        refused = kriger("worker", env=env, check=False)
        assert refused.returncode != 0
        assert error in refused.stderr
    with grpc.insecure_channel(site.address, [("grpc.enable_http_proxy", 0)]) as line:
        relay = line.unary_unary("/kriger.internal.Workers/Relay")
        with pytest.raises(grpc.RpcError, match="a trial's token"):
            relay(b"", metadata=[("authorization", f"Bearer {token}")])


@pytest.mark.parametrize(
    "flags",
    [["--slots", "0"], ["--lease", "1s"], ["--name", "../x"], ["--dir", "."]],
)
def test_bad_flags_are_named(kriger, flags):
    kriger.write("work/mine", "kept")
    result = kriger("worker", *flags, check=False)
    assert result.returncode == 2
    assert flags[0] in result.stderr
    assert files_in(kriger.folder) == ["work/mine"]
