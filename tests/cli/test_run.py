"""Running and steering a study, with the output in a pipe."""

import re
import signal
import sys
from pathlib import Path

import pytest

from support.logs import printed


def read_until(stream, text):
    """The lines of `stream` up to the first that holds `text`."""
    seen = ""
    while text not in seen:
        line = stream.readline()
        assert line, f"the output ended without {text!r}:\n{seen}"
        seen += line
    return seen


def test_events_go_to_stderr_and_the_summary_reproduces_the_best(kriger, sweep):
    result = kriger("run", sweep(maxParallelTrials=2))
    for event in ("started", "SUCCEEDED"):
        assert sorted(re.findall(rf"trial (\d) {event}", result.stderr)) == list("123")
    assert "\x1b" not in result.stdout + result.stderr

    best = kriger.json("best", "s")
    assert result.stdout.startswith("Study s COMPLETED")
    fields = dict(re.findall(r"^  (\w+): +(.*)", result.stdout, re.MULTILINE))
    assert fields["Trials"] == "3 succeeded"
    assert fields["Parameters"] == f"x={best['params']['x']!r}"
    assert fields["Folder"] == best["directory"]
    rerun = kriger.run(["sh", "-c", fields["Command"]], cwd="/")
    assert rerun.stdout.split()[-1] == fields["Value"] == f"loss={best['objective']!r}"


def test_the_command_after_dashes_is_taken_word_for_word(kriger):
    config = kriger.write("model/config.yaml", "description: no space, so one run")
    words = ["--help", "--", "--name", "a b", "", "[1,2]"]
    script = "import os, sys; print(os.getcwd(), os.environ['MINE'], sys.argv[1:])"
    kriger("run", config, "--", sys.executable, "-c", script, *words, env={"MINE": "y"})
    assert printed(kriger("logs", "model", 1).stdout) == f"{kriger.folder} y {words}\n"


def test_a_config_without_a_command_points_to_both_ways(kriger, asked):
    asked()
    result = kriger("run", "s.yaml", check=False)
    assert result.returncode == 2
    assert "-- python train.py" in result.stderr
    assert "kriger create s.yaml" in result.stderr


def test_a_taken_name_gets_a_suffix(kriger, sweep):
    assert kriger("run", sweep(), "--detach").stdout == "s\n"
    second = kriger("run", "s.yaml", "--detach")
    assert second.stdout == "s-2\n"
    assert "kriger resume s\n" in second.stderr


def test_a_dry_run_prints_the_real_command_and_creates_nothing(kriger, sweep):
    command = kriger("run", sweep(), "--dry-run").stdout
    assert kriger.json("studies") == []
    kriger("run", "s.yaml")
    assert command.split() == kriger.json("trials", "s")[0]["command"]


def test_each_warning_is_printed_once(kriger, sweep):
    x = {"parameterName": "x", "type": "INTEGER", "minValue": 2, "maxValue": 10}
    result = kriger("run", sweep(params=[{**x, "step": 5}]))
    assert result.stderr.count("maxValue 10") == 1


def test_flags_change_the_config(kriger, sweep):
    sweep(job={"command": 'echo "[$CUDA_VISIBLE_DEVICES]" score=1', "argStyle": "NONE"})
    kriger.write("other.yaml", "hyperparameters: {hyperparameterMetricTag: score}")
    flags = "--hyperparameters other.yaml --name n --gpus 0 --executor local"
    kriger("run", "s.yaml", *flags.split(), env={"CUDA_VISIBLE_DEVICES": "0"})
    assert kriger.json("best", "n")["metrics"] == {"score": 1}
    assert printed(kriger("logs", "n", 1).stdout) == "[] score=1\n"
    assert kriger("run", "s.yaml", "--executor", "moon", check=False).returncode == 2


def test_a_failed_study_shows_why_and_can_be_retried(kriger, sweep):
    bug = kriger.write("bug", "")
    result = kriger("run", sweep(), check=False)
    assert result.returncode == 1
    assert result.stdout.startswith("Study s FAILED")
    assert "  | KeyError: 'the script has a bug'" in result.stderr
    assert "kriger retry s --failed" in result.stderr
    assert kriger("watch", "s", check=False).returncode == 1

    bug.unlink()
    assert "3 succeeded" in kriger("retry", "s", "--failed").stdout
    assert "nothing to retry" in kriger("retry", "s", "--failed").stderr


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_study_and_resume_finishes_it(kriger, sweep, interrupt):
    run = kriger.popen("run", sweep(held=True))
    sweep.await_running()
    run.send_signal(interrupt)
    _, errors = run.communicate()
    assert run.returncode == 130
    assert "kriger resume s" in errors
    assert sweep.state() == "STOPPED"
    assert [t["state"] for t in kriger.json("trials", "s")] == ["QUEUED"]
    sweep.release()
    assert "3 succeeded" in kriger("resume", "s").stdout


def test_an_interrupt_that_also_ends_the_reader_still_stops_it(kriger, sweep):
    run = kriger.popen("run", sweep(held=True))
    read_until(run.stderr, "started")
    run.stderr.close()
    run.stdout.close()
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    assert sweep.state() == "STOPPED"


def test_a_second_interrupt_leaves_without_waiting(kriger, sweep):
    stubborn = "trap '' TERM; touch ready; while [ -e hold ]; do sleep 0.05; done #"
    config = sweep(held=True, job={"command": stubborn, "gracePeriod": "1h"})
    run = kriger.popen("run", config)
    kriger.wait_until((kriger.folder / "ready").exists)
    run.send_signal(signal.SIGINT)
    read_until(run.stderr, "kriger resume s")
    kriger.wait_until(lambda: sweep.state() == "STOPPING")
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    sweep.release()


def test_a_closed_pipe_only_detaches(kriger, sweep):
    run = kriger.popen("run", sweep(held=True))
    read_until(run.stderr, "started")
    run.stderr.close()
    sweep.release()
    assert run.wait() in (0, 1)
    assert "3 succeeded" in kriger("watch", "s").stdout


def test_an_interrupted_watch_only_detaches(kriger, sweep):
    kriger("run", sweep(held=True), "--detach")
    watch = kriger.popen("watch", "s")
    read_until(watch.stderr, "trial 1")
    watch.send_signal(signal.SIGINT)
    assert watch.wait() == 130
    assert sweep.state() == "ACTIVE"


def test_run_outlives_a_killed_server(kriger, sweep):
    run = kriger.popen("run", sweep(held=True))
    before = read_until(run.stderr, "started")
    kriger.kill_server()
    sweep.release()
    events = before + run.stderr.read()
    assert run.wait() == 0
    assert events.count("started") == events.count("SUCCEEDED") == 3


def test_a_shutdown_ends_run_and_starts_no_server(kriger, sweep):
    run = kriger.popen("run", sweep(held=True))
    read_until(run.stderr, "started")
    kriger("shutdown")
    assert "kriger resume s" in run.stderr.read()
    assert run.wait() == 1
    assert kriger.server_pid() is None
    sweep.release()
    assert "3 succeeded" in kriger("resume", "s").stdout


def test_logs_follow_across_a_killed_server_without_repeats(kriger, sweep):
    kriger("run", sweep(held=True, maxTrials=1), "--detach")
    sweep.await_running()
    logs = kriger.popen("logs", "s", 1, "-f")
    first = read_until(logs.stdout, "starting")
    kriger.kill_server()
    sweep.release()
    assert re.fullmatch(r"starting\nloss=\S+\n", printed(first + logs.stdout.read()))
    assert logs.wait() == 0


def test_logs_are_bytes(kriger, sweep):
    kriger("run", sweep(job={"command": r"printf '\377\033\0 \nloss=1' #"}))
    log = kriger("logs", "s", 1, text=False).stdout
    assert printed(log) == b"\xff\x1b\0 \nloss=1\n"
    assert kriger("logs", "s", 9, check=False).returncode == 1


def test_stopping_from_elsewhere(kriger, sweep):
    run = kriger.popen("run", sweep(held=True, maxTrials=2, maxParallelTrials=2))
    sweep.await_running(2)
    kriger("stop", "s", 1)
    kriger("stop", "s")
    assert [t["state"] for t in kriger.json("trials", "s")] == ["CANCELLED", "QUEUED"]
    assert run.communicate()[0].startswith("Study s STOPPED")
    assert run.returncode == 0


def test_resume_announces_only_new_trials(kriger, sweep):
    kriger("run", sweep(maxTrials=2))
    again = kriger("resume", "s")
    assert "2 succeeded" in again.stdout
    assert "--max-trials" in again.stderr
    more = kriger("resume", "s", "--max-trials", 3)
    assert set(re.findall(r"trial (\d)", more.stderr)) == {"3"}


def test_refresh_takes_the_present_environment(kriger, sweep):
    config = sweep(maxTrials=1, job={"command": "echo loss=$LOSS #"})
    kriger("run", config, env={"LOSS": "1"})
    kriger("resume", "s", "--max-trials", 2, env={"LOSS": "2"})
    kriger("resume", "s", "--max-trials", 3, "--refresh", env={"LOSS": "3"})
    assert [t["objective"] for t in kriger.json("trials", "s")] == [1, 1, 3]


def test_enqueue_guesses_types_without_a_search_space(kriger):
    kriger("run", kriger.write("job.yaml", "job: {command: ['true']}"))
    kriger("enqueue", "job", "n=3", "x=1e-3", "s=text", "l=[1,2]", "b=false")
    kriger("watch", "job")
    params = kriger.json("trials", "job")[1]["params"]
    assert params == {"n": 3, "x": 0.001, "s": "text", "l": [1, 2], "b": False}


def test_discard_changes_the_best(kriger, sweep):
    kriger("run", sweep())
    best = kriger.json("best", "s")["id"]
    kriger("discard", "s", best)
    assert kriger.json("best", "s")["id"] != best
    assert kriger.json("trials", "s")[best - 1]["discarded"] is True


@pytest.mark.parametrize("flags", [[], ["--artifacts"]])
def test_delete_keeps_folders_unless_told(kriger, sweep, flags):
    kriger("run", sweep(maxTrials=1))
    folder = Path(kriger.json("best", "s")["directory"])
    result = kriger("delete", "s", *flags)
    assert kriger.json("studies") == []
    assert folder.exists() == (not flags)
    assert (str(folder.parent) in result.stderr) == (not flags)


def test_closed_standard_descriptors_do_no_harm(kriger, sweep):
    kriger.run(["sh", "-c", 'exec kriger run "$0" <&- >&- 2>&-', sweep()])
    assert sweep.state() == "COMPLETED"
