"""What holds on every executor, seen as a user sees it.

Trials may share no files with the tests, so they are steered through the server
and by what they find in their own folders.
"""

import io
import json
import shutil
import textwrap
import time
from pathlib import Path

import pytest
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from executor.sites.choice import on
from support.api import connect
from support.jobs import files_in, log_of, refusal_of
from support.logs import printed
from support.paths import ROOT
from support.sweeps import column, config, script
from support.waiting import wait_until


def write(site, body, job=None, **hyperparameters):
    site.kriger.write("train.py", script("import kriger\n" + textwrap.dedent(body)))
    job = {"command": ["python", "train.py"], "executor": site.spec, **(job or {})}
    settings = {"maxTrials": 1, **hyperparameters}
    return site.kriger.write("config.yaml", config(job, **settings))


def start(site, body, job=None, **hyperparameters):
    site.kriger("run", write(site, body, job, **hyperparameters), "--detach")


def trial(kriger, number=1):
    return connect(kriger).GetTrial(name=f"studies/s/trials/{number}")


def curves(kriger):
    return {
        curve["metric"]: dict(
            zip(map(int, curve["steps"]), curve["values"], strict=True)
        )
        for curve in trial(kriger).get("curves", [])
    }


def await_line(kriger, line):
    def has_line():
        trials = kriger.json("trials", "s")
        assert not trials or trials[0]["state"] in ("QUEUED", "RUNNING"), (
            trials[0]["reason"] + "\n" + log_of(kriger)
        )
        return trials and line in printed(log_of(kriger)).splitlines()

    wait_until(has_line, f"the line {line!r}")


def folder_of(kriger, number=1):
    return Path(kriger.json("trials", "s")[number - 1]["directory"])


def await_no_jobs(site):
    wait_until(lambda: not site.jobs(), "the engine to have no job")


@on()
def test_the_example_tunes_with_only_the_executor_changed(kriger, site):
    shutil.copytree(ROOT / "configs/anywhere", kriger.folder, dirs_exist_ok=True)
    settings = ["--set=hyperparameters.maxTrials=6", "--set=hyperparameters.seed=1"]
    kriger("run", "config.yaml", "--executor", json.dumps(site.spec), *settings)
    states = column(kriger, "state", "anywhere")
    assert len(states) == 6
    assert set(states) <= {"SUCCEEDED", "STOPPED"}
    best = kriger.json("best", "anywhere")
    assert best["objective"] < 0.1
    checkpoint = Path(best["directory"], "checkpoint.json")
    assert len(json.loads(checkpoint.read_text())[1]) == best["params"]["degree"] + 1
    assert checkpoint.stat().st_uid == kriger.folder.stat().st_uid
    await_no_jobs(site)


def event_file(tag, value, step):
    event = Event(step=step, wall_time=time.time())
    event.summary.value.add(tag=tag, simple_value=value)
    data = io.BytesIO()
    RecordWriter(data).write(event.SerializeToString())
    return data.getvalue()


@on()
def test_a_trial_gets_its_job_and_all_that_it_gives_is_live(kriger, site):
    kriger.write("data/train/a b.txt", "some data")
    kriger.write("code/events", event_file("by_events", 4, step=2))
    kriger.env["API_KEY"] = "hush hush"
    body = """
        import hypertune, shutil
        def save(*_):
            (folder / "model").mkdir()
            (folder / "model/weights").write_bytes(bytes(range(256)) * 20_000)
            pathlib.Path("beside the code").write_text("kept")
            sys.exit()
        signal.signal(signal.SIGTERM, save)
        data = pathlib.Path(os.environ["KRIGER_INPUT_TRAIN"], "a b.txt")
        print(sys.argv[1], os.environ["MOOD"], data.read_text(), sep="|")
        print("secret" if os.environ["API_KEY"] == "hush hush" else "none")
        kriger.report({"loss": 1}, step=5)
        os.system("kriger report by_command=2 --step 6")
        hypertune.HyperTune().report_hyperparameter_tuning_metric("by_file", 3, 7)
        shutil.copy("events", folder / "events.out.tfevents.1.here")
        print("step=8 by_log=5", file=sys.stderr)
        print("ready")
        time.sleep(999)
    """
    job = {
        "source": "code",
        "args": ["a 'b' $(c) é"],
        "env": {"MOOD": "x=y z"},
        "secretEnv": ["API_KEY"],
        "inputs": {"train": "data/train"},
    }
    path = write(site, body, job)
    shutil.move(kriger.folder / "train.py", kriger.folder / "code")
    kriger("run", path, "--detach")
    await_line(kriger, "ready")
    wait_until(lambda: len(curves(kriger)) == 5, "all channels")
    assert curves(kriger) == {
        "loss": {5: 1},
        "by_command": {6: 2},
        "by_file": {7: 3},
        "by_events": {2: 4},
        "by_log": {8: 5},
    }
    assert column(kriger, "state") == ["RUNNING"]
    assert printed(log_of(kriger)).startswith("a 'b' $(c) é|x=y z|some data\nsecret\n")
    assert len(site.jobs()) == 1

    kriger("stop", "s", 1)
    assert column(kriger, "state") == ["CANCELLED"]
    kriger("fetch", "s", 1, "--to", "fetched")
    assert (kriger.folder / "fetched/weights").read_bytes() == bytes(
        range(256)
    ) * 20_000
    assert "work/beside the code" in files_in(folder_of(kriger))
    (attempt,) = trial(kriger)["attempts"]
    assert attempt["executor"] == site.spec["type"]
    assert ("location" in attempt) == (site.spec["type"] != "local")
    await_no_jobs(site)


@on()
def test_failures_say_why_and_are_not_retried(kriger, site):
    body = """
        if params["how"] == "crash":
            sys.exit("no data")
        if params["how"] == "hang":
            time.sleep(999)
        if params["how"] == "swell":
            held = [bytes([i]) * 20_000_000 for i in range(40)]
            time.sleep(999)
        kriger.report({"loss": 1})
    """
    ways = ["work", "crash", "hang"] + ["swell"] * site.limits_memory
    how = {"parameterName": "how", "type": "CATEGORICAL", "categoricalValues": ways}
    job = {"timeout": "8s", "resources": {"memory": "150Mi"}}
    kriger(
        "run", write(site, body, job, params=[how], maxTrials=4, maxParallelTrials=4)
    )
    trials = {t["params"]["how"]: t for t in kriger.json("trials", "s")}
    assert trials.pop("work")["objective"] == 1
    assert {t["state"] for t in trials.values()} == {"FAILED"}
    assert trials["crash"]["reason"] == "exited with code 1: no data"
    assert trials["hang"]["reason"] == "timed out: job.timeout is 8s"
    if site.limits_memory:
        assert trials["swell"]["reason"].startswith("ran out of memory")
    assert all(len(trial(kriger, t["id"])["attempts"]) == 1 for t in trials.values())
    await_no_jobs(site)


@on()
def test_early_stopping_tells_a_script_that_asks_and_ends_one_that_does_not(
    kriger, site
):
    body = """
        for step in range(1, 10_000):
            if trial == 2:
                print(f"step={step} loss=1")
            elif kriger.report({"loss": 1}, step=step):
                (folder / "saved").touch()
                break
            time.sleep(0.2)
    """
    rule = {"rule": "PATIENCE", "patience": 2}
    job = {"gracePeriod": "10m"}
    kriger(
        "run",
        write(site, body, job, earlyStopping=rule, maxTrials=2, maxParallelTrials=2),
    )
    assert column(kriger, "state") == ["STOPPED", "STOPPED"]
    assert files_in(folder_of(kriger, 1)) == ["saved"]
    assert trial(kriger, 1)["attempts"][0]["exitCode"] == 0


# Each attempt adds a line to its checkpoint, and another when it is told to end.
RESUMES = """
    def save(line):
        with open(folder / "checkpoint", "a") as checkpoint:
            checkpoint.write(line + "\\n")
    path = folder / "checkpoint"
    starts = path.read_text().count("start") + 1 if path.exists() else 1
    signal.signal(signal.SIGTERM, lambda *_: (save("term"), sys.exit(0)))
    save("start")
    kriger.report({"loss": 1 / starts}, step=starts)
    print("start", starts)
    if starts < %d:
        time.sleep(999)
"""


def checkpoint_lines(kriger):
    path = folder_of(kriger) / "checkpoint"
    text = path.read_text() if path.exists() else ""
    # Slurm signals the trial as well as its supervisor, which passes that on.
    return text.replace("term\nterm\n", "term\n").split()


@on()
@pytest.mark.alone
def test_preemption_and_a_lost_machine_cost_neither_budget_nor_checkpoints(
    kriger, site
):
    # One retry is enough for both, since preemption takes none.
    last = 3 if site.preempt else 2
    start(site, RESUMES % last, {"retries": 1})
    await_line(kriger, "start 1")
    wait_until(lambda: checkpoint_lines(kriger) == ["start"], "the checkpoint")
    site.lose()
    if site.preempt:
        await_line(kriger, "start 2")
        site.preempt()
    kriger("watch", "s")
    (ended,) = kriger.json("trials", "s")
    assert (ended["state"], ended["objective"]) == ("SUCCEEDED", 1 / last)
    outcomes = [a["outcome"].split(":")[0] for a in trial(kriger)["attempts"]]
    assert outcomes == ["lost"] + ["preempted"] * (last - 2) + ["succeeded"]
    if site.preempt:
        assert checkpoint_lines(kriger)[-3:] == ["start", "term", "start"]
    await_no_jobs(site)


@on()
def test_stopping_or_deleting_a_study_leaves_nothing_behind(kriger, site):
    start(site, RESUMES % 9)
    await_line(kriger, "start 1")
    kriger("stop", "s")
    assert column(kriger, "state") == ["QUEUED"]
    assert checkpoint_lines(kriger) == ["start", "term"]
    await_no_jobs(site)
    kriger("resume", "s", "--detach")
    await_line(kriger, "start 2")
    kriger("delete", "s")
    kriger("shutdown")
    await_no_jobs(site)
    assert not list(kriger.home.glob("remote/*/*"))


COUNTS = """
    for step in range(1, 100_000):
        kriger.report({"loss": step}, step=step)
        print("line", step)
        time.sleep(0.1)
"""


def await_more_steps(kriger):
    seen = len(curves(kriger)["loss"])
    wait_until(lambda: len(curves(kriger)["loss"]) > seen + 5, "more reports")


def assert_one_whole_attempt(kriger):
    kriger("stop", "s", 1)
    assert len(trial(kriger)["attempts"]) == 1
    steps = list(curves(kriger)["loss"])
    assert steps == list(range(1, len(steps) + 1))
    lines = printed(log_of(kriger)).splitlines()
    assert lines == [f"line {step}" for step in range(1, len(lines) + 1)]
    assert len(steps) - len(lines) in (0, 1)


@on()
def test_a_killed_server_adopts_its_jobs(kriger, site):
    start(site, COUNTS)
    # Wherever the submission has come to, and then while the trial runs.
    kriger.kill_server()
    site.restart_server()
    await_line(kriger, "line 3")
    (job,) = site.jobs()
    kriger.kill_server()
    site.restart_server()
    await_more_steps(kriger)
    assert site.jobs() == [job]
    assert_one_whole_attempt(kriger)
    await_no_jobs(site)


@on("container", "slurm", "kubernetes")
@pytest.mark.alone
def test_an_engine_that_does_not_answer_fails_no_trial(kriger, site):
    if not site.silent:
        pytest.skip("this engine has no daemon")
    start(site, COUNTS)
    await_line(kriger, "line 1")
    with site.silent():
        log = kriger.home / "server.log"
        wait_until(lambda: "does not answer" in log.read_text(), "a failed survey")
        assert column(kriger, "state") == ["RUNNING"]
    await_more_steps(kriger)
    assert_one_whole_attempt(kriger)


@on("worker", "slurm", "kubernetes")
@pytest.mark.alone
def test_waiting_is_queued_with_a_reason_and_outside_the_time_out(kriger, site):
    with site.full() as reason:
        start(site, "kriger.report({'loss': x})", {"timeout": "4s"})
        wait_until(lambda: reason in "".join(column(kriger, "reason")), reason)
        # A trial that has not begun is withdrawn at once, and can be resumed.
        kriger("stop", "s")
        await_no_jobs(site)
        kriger("resume", "s", "--detach")
        wait_until(lambda: reason in "".join(column(kriger, "reason")), reason)
        time.sleep(4)
        assert column(kriger, "state") == ["QUEUED"]
        counts = connect(kriger).GetStudy(name="studies/s")["counts"]
        assert counts == {"queued": 1}
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"]


@on("container", "slurm", "kubernetes")
def test_what_can_never_run_is_reported_and_costs_no_trial(kriger, site):
    spec, cause = site.impossible
    result = kriger("run", write(site, "", {"executor": spec}), check=False)
    assert result.returncode != 0
    assert cause in result.stdout + result.stderr
    for study in kriger.json("studies"):
        assert study["state"] == "FAILED"
        assert column(kriger, "state") == ["QUEUED"]
    await_no_jobs(site)


@on("container", "kubernetes")
def test_a_job_without_an_image_is_refused(kriger, site):
    spec = {key: value for key, value in site.spec.items() if key != "image"}
    assert "needs an image" in refusal_of(kriger, {"command": "true", "executor": spec})


@on()
def test_replicas_find_each_other_and_fail_together(kriger, site):
    body = """
        import socket
        chief = (os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
        if os.environ["RANK"] == "0":
            with socket.create_server(("", chief[1])) as server:
                kriger.report({"loss": float(server.accept()[0].recv(9) or 0)})
            time.sleep(0 if trial == 1 else 999)
            sys.exit()
        while True:
            try:
                link = socket.create_connection(chief)
                break
            except OSError:
                time.sleep(0.1)
        (folder / "shard").write_text("of the worker")
        print("sending")
        link.sendall(b"42")
        sys.exit(0 if trial == 1 else "the worker broke")
    """
    kriger("run", write(site, body, {"replicas": 2}, maxTrials=2))
    first, second = kriger.json("trials", "s")
    assert (first["state"], first["objective"]) == ("SUCCEEDED", 42)
    assert (folder_of(kriger) / "shard").read_text() == "of the worker"
    (line,) = printed(log_of(kriger)).splitlines()
    assert "worker-0" in line
    assert line.endswith("sending")
    assert second["state"] == "FAILED"
    assert "worker-0 failed: the worker broke" in second["reason"]
    await_no_jobs(site)


@on("container", "slurm", "kubernetes")
def test_a_replica_that_dies_after_the_chief_has_succeeded_costs_nothing(kriger, site):
    body = """
        if os.environ["RANK"] == "0":
            kriger.report({"loss": 1})
            sys.exit()
        attempt = pathlib.Path(os.environ["KRIGER_REPORT_FILE"]).parents[2]
        while "ready" in (attempt / "notes/replica-0").read_text():
            time.sleep(0.05)
        os.kill(os.getppid(), signal.SIGKILL)
    """
    job = {"replicas": 2, "gracePeriod": "10m", "retries": 0}
    kriger("run", write(site, body, job))
    assert [a["outcome"] for a in trial(kriger)["attempts"]] == ["succeeded"]
    await_no_jobs(site)
