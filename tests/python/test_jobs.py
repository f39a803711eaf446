"""Submitting jobs, following them and getting their files, as a notebook does."""

import os
import random
from pathlib import Path

import pytest

from kriger import (
    Artifact,
    Client,
    InvalidArgumentError,
    JobFailedError,
    NotFoundError,
    UnavailableError,
    WaitTimeoutError,
)
from support.paths import ROOT
from support.sweeps import X

HELD = "echo early; while [ ! -e go ]; do sleep 0.02; done; printf 'lâte \\377'"
SAVES = (
    "cd {trial.dir}; mkdir -p model/sub; echo {trial.id} > model/sub/w; echo n > notes"
)
SPACE = {"hyperparameterMetricTag": "score", "maxTrials": 3, "params": [X]}


def job(command, **keys):
    return {"job": {"command": command, **keys}}


def own(lines):
    """Without the life-cycle lines."""
    return [line for line in lines if not line.startswith("[kriger ")]


def test_a_job_file_is_changed_as_on_the_command_line(kriger, client):
    path = kriger.write("jobs/a.yaml", "trainingInput: {args: [first]}")
    study = client.submit(
        path,
        "s",
        hyperparameters=SPACE,
        overrides={"hyperparameters.maxTrials": 2, "labels": {"v": "1.10"}},
        command=["sh", "-c", 'echo "$0" score={x}'],
    )
    assert study.wait().counts["SUCCEEDED"] == 2
    best = study.best()
    assert own(best.logs().splitlines()) == [f"first score={best.params['x']}"]
    assert study.info().labels == {"v": "1.10"}
    assert client.submit(job("true"), "s").name == "s-2"
    assert [found.name for found in client.studies(labels={"v": None})] == ["s"]
    assert client.studies(labels={"v": "1.1"}) == []


@pytest.mark.filterwarnings("ignore::kriger.KrigerWarning")
def test_a_dict_may_be_in_a_platforms_dialect(kriger, client):
    kriger.write("train.py", "import sys; print('got', *sys.argv[1:])")
    runtime = {"type": "python", "spec": {"scriptPathURI": "train.py", "args": ["a"]}}
    study = client.submit({"kind": "job", "spec": {"name": "o", "runtime": runtime}})
    assert "got a" in list(study.stream_logs())
    assert (study.info().source_directory / "train.py").is_file()


def test_a_config_with_nothing_to_run_is_refused(client, config):
    with pytest.raises(InvalidArgumentError, match="no command"):
        client.submit(config)
    with pytest.raises(TypeError, match="list of words"):
        client.submit(config, command="python train.py")
    assert client.studies() == []


def test_logs_stream_across_a_killed_server(kriger, client):
    lines = client.submit(job(HELD)).stream_logs()
    assert "early" in lines
    kriger.kill_server()
    kriger.write("go", "")
    assert own(lines) == ["lâte \ufffd"]


def test_a_shutdown_ends_a_stream_and_starts_no_server(kriger, client):
    lines = client.submit(job(HELD)).stream_logs()
    assert "early" in lines
    kriger.popen("shutdown")
    with pytest.raises(UnavailableError):
        list(lines)
    client.close()
    kriger.wait_until(lambda: kriger.server_pid() is None)


def test_waiting_prints_each_trials_log_in_turn(client, capsys):
    space = {**SPACE, "maxParallelTrials": 3}
    study = client.submit(job("echo score={trial.id} #"), hyperparameters=space)
    assert study.wait(logs=True).state == "COMPLETED"
    assert own(capsys.readouterr().out.splitlines()) == [
        line for n in (1, 2, 3) for line in (f"[kriger] trial {n}", f"score={n}")
    ]


@pytest.mark.parametrize("logs", [False, True])
def test_a_timeout_leaves_the_job_running(kriger, client, logs):
    study = client.submit(job(HELD), "s")
    assert "early" in study.stream_logs()
    for waited_for in (study, study.get_trial(1)):
        for seconds in (0, 0.2):
            with pytest.raises(WaitTimeoutError, match="study s, which goes on"):
                waited_for.wait(seconds, logs=logs)
    kriger.write("go", "")
    assert study.wait(1e30, logs=logs).state == "COMPLETED"
    assert study.wait(0, logs=logs).state == "COMPLETED"
    assert study.get_trial(1).wait(0, logs=logs).state == "SUCCEEDED"


def test_a_failure_is_raised_with_the_end_of_the_log(client):
    study = client.submit(job("echo $((6 * 7))nd; echo other; exit 3"))
    with pytest.raises(JobFailedError, match=r"(?s)FAILED.*code 3.*  \| 42nd"):
        study.wait()
    with pytest.raises(JobFailedError, match=r"(?s)^trial 1 FAILED.*  \| 42nd"):
        study.get_trial(1).wait()
    assert study.wait(check=False).state == "FAILED"
    with pytest.raises(NotFoundError, match="has succeeded"):
        study.download_model("model")


def test_a_stopped_or_cancelled_job_is_no_success(client):
    study = client.submit(job(HELD))
    assert "early" in study.stream_logs()
    study.stop()
    for waited_for in (study, study.get_trial(1)):
        with pytest.raises(JobFailedError, match="STOPPED"):
            waited_for.wait()
    study.get_trial(1).stop()
    study.resume()
    with pytest.raises(JobFailedError, match="CANCELLED"):
        study.wait()


def test_runs_bring_their_own_code_and_data(kriger, client):
    for version in (1, 2):
        script = f"echo version={version} size=$(wc -c < $KRIGER_INPUT_DATA)"
        kriger.write(f"v{version}/train.sh", script)
    small, large = kriger.write("small", "1"), kriger.write("large", "123")
    study = client.submit(job("sh train.sh", source="v1", inputs={"data": small}))
    study.wait()
    run = study.enqueue({"n": [1]}, name="a", description="b", source=Path("v2")).wait()
    assert (run.name, run.description, run.params) == ("a", "b", {"n": [1]})
    assert (run.source, run.metrics) == (
        f"{kriger.folder}/v2",
        {"size": 1, "version": 2},
    )

    commit = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"
    head = kriger.run(["sh", "-c", f"{commit}; git rev-parse HEAD"], cwd="v2").stdout
    with pytest.raises(InvalidArgumentError, match="no key 'parameters'"):
        study.enqueue_many([{"name": "fine"}, {"parameters": {}}])
    runs = [
        {"inputs": {"data": f"file://{large}"}},
        {"source": {"git": "v2"}},
        {"source": "v2/.git"},
    ]
    with_data, *from_git = (run.wait() for run in study.enqueue_many(runs))
    assert (with_data.id, with_data.inputs) == (3, {"data": str(large)})
    assert with_data.metrics == {"size": 3, "version": 1}
    assert [run.source_commit for run in from_git] == [head.strip()] * 2


@pytest.fixture
def run(client):
    study = client.submit(job(SAVES), "s")
    study.wait()
    return study.get_trial(1)


def test_artifacts_are_listed_and_downloaded(client, run):
    assert run.model_uri == str(run.directory / "model")
    assert run.output_uri is None
    assert run.artifacts() == [Artifact("model/sub/w", 2, False), ("notes", 2, False)]
    large = random.Random(1).randbytes(9 << 20)
    odd = run.directory / "model" / os.fsdecode(b"\xff")
    odd.write_bytes(large)
    odd.chmod(0o755)
    model = client.get_study("s").download_model("a/b")
    assert (model / odd.name).read_bytes() == large
    assert os.access(model / odd.name, os.X_OK)
    assert (model / "sub" / "w").read_text() == "1\n"
    assert sorted(os.listdir(run.download_artifacts("all"))) == ["model", "notes"]
    assert os.listdir(run.download_artifacts("some", "model/sub/") / "model") == ["sub"]
    with pytest.raises(NotFoundError, match="'note'"):
        run.download_artifacts("none", "note")


def test_a_download_harms_nothing_that_is_there(kriger, run):
    mine = kriger.write("out/notes", "m\n")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        run.download_artifacts("out")
    assert (os.listdir("out"), mine.read_text()) == (["notes"], "m\n")
    run.download_artifacts("out", overwrite=True)
    run.download_artifacts("out")
    assert mine.read_text() == "n\n"

    os.mkdir("linked")
    os.symlink(mine.parent, "linked/sub")
    with pytest.raises(NotADirectoryError):
        run.download_model("linked", overwrite=True)
    assert not os.path.exists("out/w")


def test_a_failed_download_leaves_no_partial_file(run, python):
    (run.directory / "model" / "large").write_bytes(bytes(3 << 20))
    script = """
        import resource, kriger
        study = kriger.Client().get_study("s")
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        try:
            study.download_model("out")
        except OSError as error:
            print(error.strerror)
    """
    assert python(script) == "File too large\n"
    assert os.listdir("out") == []


def test_a_forked_child_streams_through_its_relay(run, python):
    script = """
        import os, kriger
        study = kriger.Client().get_study("s")
        if os.fork() == 0:
            print(study.wait().state, os.listdir(study.download_model("out")))
            next(study.stream_logs())
            print(study.status().state)
        else:
            os.wait()
    """
    assert python(script) == "COMPLETED ['sub']\nCOMPLETED\n"


def test_a_submission_may_outlast_the_clients_timeout(kriger, environment):
    kriger.write("repo/a", "")
    commit = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"
    kriger.run(["sh", "-c", commit], cwd="repo")
    slow_git = f"""#!/bin/sh
        mkdir {kriger.folder}/slept 2>/dev/null && sleep 6
        PATH=${{PATH#*:}} exec git "$@"
    """
    kriger.write("bin/git", slow_git).chmod(0o755)
    kriger("studies")
    environment.setenv("PATH", str(kriger.folder / "bin"), prepend=os.pathsep)
    with Client(timeout=5) as client:
        study = client.submit(job("true", source={"git": "repo"}))
    assert os.path.exists("slept")
    assert kriger("watch", study.name).stdout.startswith("Study study COMPLETED")


def test_the_manuals_example(kriger, python):
    kriger.write("job.yaml", job(SAVES))
    manual = (ROOT / "docs" / "python.md").read_text().partition("## Running jobs")[2]
    python(manual.partition("```python\n")[2].partition("```")[0])
    assert (kriger.folder / "model" / "sub" / "w").read_text() == "1\n"
