"""Jobs with no search space: their log, their runs and their labels."""

import csv
import io
import json
import os
import re
import signal

import pytest

from support.packages import OFFLINE_PIP
from support.sweeps import column

HELD = "echo early; while [ ! -e go ]; do sleep 0.02; done; printf late"


def write_job(kriger, command, name="s", **job):
    return kriger.write(f"{name}.yaml", {"job": {"command": command, **job}})


def start_held(kriger):
    run = kriger.popen("run", write_job(kriger, HELD))
    assert "early\n" in run.stderr
    return run


def test_the_log_streams_and_the_summary_says_where_the_outputs_are(kriger):
    command = HELD + "; echo; echo loss=0.25; echo w > {trial.dir}/w"
    run = kriger.popen("run", write_job(kriger, command))
    assert "early\n" in run.stderr
    kriger.kill_server()
    kriger.write("go", "")
    rest, summary = run.stderr.read(), run.stdout.read()
    assert run.wait() == 0
    assert re.match(r"late\nloss=0.25\n\[kriger ", rest)
    (folder,) = column(kriger, "directory")
    assert f"  Model:      {folder}\n" in summary
    assert "  Metrics:    loss=0.25\n" in summary


def test_a_failure_exits_1_and_shows_its_output_once(kriger):
    config = write_job(kriger, "echo $((6 * 7))nd line; echo other; exit 3")
    result = kriger("run", config, check=False)
    assert result.returncode == 1
    assert "code 3" in result.stderr
    assert result.stderr.count("42nd line") == 1
    assert "  | 42nd line" in kriger("watch", "s", check=False).stderr


@pytest.mark.parametrize("target", [["s"], ["s", 1]])
def test_a_run_that_is_stopped_from_elsewhere_is_no_success(kriger, target):
    run = start_held(kriger)
    kriger("stop", *target)
    run.communicate()
    assert run.returncode == 1


def test_an_interrupt_stops_it_and_resume_shows_the_log(kriger):
    run = start_held(kriger)
    run.send_signal(signal.SIGINT)
    run.communicate()
    assert run.returncode == 130
    assert column(kriger, "state") == ["QUEUED"]
    kriger.write("go", "")
    assert "late\n" in kriger("resume", "s").stderr


def test_a_failed_install_is_quoted_once_and_mended_by_a_refresh(kriger):
    kriger.write("code/requirements.txt", "no-such-wheel")
    environment = {"requirements": "requirements.txt"}
    config = write_job(kriger, "true", source="code", environment=environment)
    env = OFFLINE_PIP
    assert kriger("run", config, env=env, check=False).returncode == 1
    result = kriger("watch", "s", check=False)
    assert re.search(r"^  \| .*no-such-wheel", result.stdout, re.MULTILINE)
    assert "no-such-wheel" not in result.stderr
    assert "kriger resume s --refresh" in result.stderr
    assert "kriger retry" not in result.stderr
    kriger.write("code/requirements.txt", "")
    assert "1 succeeded" in kriger("resume", "s", "--refresh", env=env).stdout


def test_a_slow_submission_says_so_and_an_interrupt_leaves_nothing_running(kriger):
    kriger.write("repo/a", "")
    identity = "-c user.name=a -c user.email=a@example.com"
    commit = f"git init -q && git add a && git {identity} commit -qm a"
    kriger.run(["sh", "-c", commit], cwd=kriger.folder / "repo")
    go = kriger.folder / "go"
    slow_git = f"""#!/bin/sh
        while [ ! -e {go} ]; do sleep 0.02; done
        PATH=${{PATH#*:}} exec git "$@"
    """
    kriger.write("bin/git", slow_git).chmod(0o755)
    kriger.env["PATH"] = f"{kriger.folder / 'bin'}{os.pathsep}{kriger.env['PATH']}"
    run = kriger.popen("run", write_job(kriger, "sleep 999", source={"git": "repo"}))
    assert run.stderr.readline().startswith("Copying the code")
    run.send_signal(signal.SIGINT)
    assert "will be stopped" in run.stderr.readline()
    go.touch()
    run.communicate()
    assert run.returncode == 130
    (study,) = kriger.json("studies")
    assert (study["state"], len(study["sourceCommit"])) == ("STOPPED", 40)


@pytest.fixture
def experiment(kriger):
    """A job that reports its code's version, its data's size and a parameter."""
    for version in (1, 2):
        script = f"echo version={version} size=$(wc -c < $KRIGER_INPUT_DATA) score=$1"
        kriger.write(f"v{version}/train.sh", script)
    kriger.write("small", "1")
    kriger.write("more/large", "123")
    job = {"source": "v1", "inputs": {"data": "small"}, "fixedParams": {"depth": 4}}
    kriger("run", write_job(kriger, ["sh", "train.sh", "{depth}"], **job))


def test_runs_with_their_own_code_and_data_are_compared(kriger, experiment):
    flags = ["--name", "wide net", "--description", "1.10", "--source", "../v2"]
    words = ["enqueue", "s", "depth=9", *flags, "--input", "data=large"]
    assert kriger(*words, cwd=kriger.folder / "more").stdout == "2\n"
    kriger("watch", "s")
    heading, first, second = kriger("trials", "s").stdout.splitlines()
    assert heading.split()[1:] == [
        *("NAME", "STATE", "TIME", "depth", "score", "size", "version", "DESCRIPTION")
    ]
    assert first.split()[-4:] == ["4", "4", "1", "1"]
    assert re.fullmatch(r" +2  wide net  SUCCEEDED .* 9 +9 +3 +2  1\.10", second)
    run = kriger.json("trials", "s")[1]
    assert (run["name"], run["source"]) == ("wide net", str(kriger.folder / "v2"))
    assert run["inputs"] == {"data": str(kriger.folder / "more" / "large")}
    rows = list(csv.DictReader(io.StringIO(kriger("trials", "s", "--csv").stdout)))
    assert (rows[1]["name"], rows[1]["description"]) == ("wide net", "1.10")


def test_a_file_queues_all_its_runs_or_none(kriger, experiment):
    runs = [{"name": "a", "params": {"depth": 1}}, {"name": "b", "source": "../v2"}]
    bad = kriger.write("more/bad.yaml", json.dumps([*runs, {"source": "missing"}]))
    result = kriger("enqueue", "s", "--file", bad, check=False)
    assert result.returncode != 0
    assert "missing" in result.stderr
    good = kriger.write("more/runs.yaml", json.dumps(runs))
    assert kriger("enqueue", "s", "--file", good).stdout == "2\n3\n"
    kriger("watch", "s")
    assert column(kriger, "name") == ["", "a", "b"]
    assert [metrics["version"] for metrics in column(kriger, "metrics")] == [1, 1, 2]


def test_studies_are_filtered_by_all_their_labels(kriger):
    for name, labels in {"a": {"t": "x", "v": "1"}, "b": {"t": "y"}, "c": {}}.items():
        config = {"name": name, "labels": labels, "description": f"about {name}\nmore"}
        kriger("run", kriger.write("c.yaml", config), "--", "true")

    def names(*labels):
        flags = [f"--label={label}" for label in labels]
        return "".join(study["name"] for study in kriger.json("studies", *flags))

    assert (names(), names("t"), names("t=y"), names("t", "v=1")) == (
        *("abc", "ab", "b", "a"),
    )
    assert kriger("studies", "--label", "v").stdout.endswith("  t=x,v=1  about a\n")
    assert "No study has" in kriger("studies", "--label", "t=z").stderr
