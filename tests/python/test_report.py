"""`kriger.report` in trials that Kriger launches."""

import json
import math
import os
import signal

import pytest

from kriger import report
from support.processes import freeze
from support.waiting import wait_until

PRELUDE = """
import math, os, pathlib, sys, time
import kriger

def signal_and_wait(sent, awaited):
    pathlib.Path(sent).touch()
    while not os.path.exists(awaited):
        time.sleep(0.01)

def used_file():
    path = pathlib.Path(os.environ["KRIGER_REPORT_FILE"])
    return path.exists() and path.stat().st_size > 0
"""


@pytest.fixture
def launch(client, config, kriger):
    """Starts a study whose trials run the script."""

    def start(script, **hyperparameters):
        config["hyperparameters"] |= {"maxTrials": 1, **hyperparameters}
        body = kriger.write("body.py", script).read_text()
        return client.create_study(kriger.write_study(config, PRELUDE + body))

    return start


@pytest.fixture
def outcome(kriger):
    """Waits for a study's one trial to succeed, and returns its curves."""

    def wait(study):
        wait_until(lambda: study.status().state != "ACTIVE")
        (trial,) = study.trials()
        assert trial.state == "SUCCEEDED", kriger("logs", study.name, 1).stdout
        return trial.curves()

    return wait


@pytest.fixture
def report_file(kriger, environment):
    """Makes this process look like a trial whose server is gone."""
    path = kriger.folder / "reports"
    environment.setenv("KRIGER_TRIAL_NAME", "studies/s/trials/1")
    environment.setenv("KRIGER_REPORT_ADDRESS", f"unix:{kriger.home}/kriger.sock")
    environment.setenv("KRIGER_REPORT_TOKEN", "token")
    environment.setenv("KRIGER_REPORT_FILE", str(path))
    return path


def test_outside_a_trial_it_does_nothing_and_loads_nothing(python, kriger):
    script = """
        import sys, kriger
        print(kriger.report({"loss": 1}, step=1))
        print({"grpc", "google.protobuf", "numpy", "subprocess"} & set(sys.modules))
    """
    assert python(script) == "False\nset()\n"
    assert not any(kriger.home.iterdir())


def test_reports_go_to_the_server(launch, outcome):
    script = """
        assert kriger.report({"loss": 0.5, "gap": -math.inf}, step=4) is False
        kriger.report({"loss": 0.25})
    """
    assert outcome(launch(script)) == {
        "gap": {4: -math.inf},
        "loss": {4: 0.5, 5: 0.25},
    }


def test_a_hopeless_trial_hears_that_it_should_stop(launch, kriger):
    script = """
        import signal
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        id = int(os.environ["KRIGER_TRIAL_ID"])
        for step in range(1, 41):
            if kriger.report({"loss": 100 if id == 7 else 1 / id + 1 / step}, step):
                pathlib.Path(f"stopped-{id}").touch()
                break
    """
    study = launch(script, maxTrials=7, enableTrialEarlyStopping=True)
    wait_until(lambda: study.status().state != "ACTIVE")
    assert [path.name for path in kriger.folder.glob("stopped-*")] == ["stopped-7"]
    assert study.get_trial(7).state == "STOPPED"


def test_reports_survive_the_servers_death_in_order(launch, outcome, kriger):
    script = """
        kriger.report({"loss": 1})
        signal_and_wait("started", "killed")
        assert kriger.report({"loss": 2}) is False
        kriger.report({"loss": 3, "gap": math.inf})
        assert used_file()
        signal_and_wait("reported", "restarted")
        kriger.report({"loss": 4})
    """
    study = launch(script)
    wait_until((kriger.folder / "started").exists)
    kriger.kill_server()
    kriger.write("killed", b"")
    wait_until((kriger.folder / "reported").exists)
    assert kriger.server_pid() is None
    study.status()
    kriger.write("restarted", b"")
    curves = outcome(study)
    assert curves == {"gap": {1: math.inf}, "loss": {1: 1, 2: 2, 3: 3, 4: 4}}


def test_a_hung_server_costs_one_deadline_and_no_report(launch, outcome, kriger):
    script = """
        kriger.report({"loss": 1})
        signal_and_wait("started", "frozen")
        for loss in range(2, 501):  # 25 minutes, if each waited for its deadline.
            kriger.report({"loss": loss})
        pathlib.Path("reported").touch()
    """
    study = launch(script)
    wait_until((kriger.folder / "started").exists)
    server = kriger.server_pid()
    freeze(server)
    try:
        kriger.write("frozen", b"")
        wait_until((kriger.folder / "reported").exists)
    finally:
        os.kill(server, signal.SIGCONT)
    assert outcome(study) == {"loss": {step: step for step in range(1, 501)}}


@pytest.mark.parametrize("module", ["grpc", "google.protobuf"])
def test_reports_arrive_where_grpc_is_broken(launch, outcome, module):
    script = f"""
        sys.modules[{module!r}] = None
        kriger.report({{"loss": 2}})
        kriger.report({{"loss": 1}})
        assert used_file()
    """
    assert outcome(launch(script)) == {"loss": {1: 2, 2: 1}}


def test_forked_workers_report(launch, outcome):
    script = """
        import multiprocessing

        def work(step):
            return kriger.report({"loss": step}, step)

        work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert not any(pool.map(work, range(1, 20)))
        work(20)
    """
    assert outcome(launch(script)) == {"loss": {step: step for step in range(21)}}


def test_the_files_lines(report_file, kriger):
    assert report({"loss": 0.31, "x": float("nan")}, step=4) is False
    assert report({"up": math.inf, "down": -math.inf}) is False
    lines = [json.loads(line) for line in report_file.read_text().splitlines()]
    assert len({line.pop("requestId") for line in lines}) == 2
    assert lines == [
        {"step": 4, "metrics": {"loss": 0.31, "x": "nan"}},
        {"metrics": {"up": "inf", "down": "-inf"}},
    ]
    assert not any(kriger.home.iterdir())


def test_a_full_disk_is_logged_once(report_file, caplog):
    report_file.symlink_to("/dev/full")
    assert [report({"loss": 1}, step) for step in range(3)] == [False] * 3
    assert ["No space left" in line for line in caplog.messages] == [True]


def test_a_torn_line_does_not_spoil_the_next(report_file, python):
    script = """
        import resource, kriger
        from resource import RLIM_INFINITY, RLIMIT_FSIZE
        resource.setrlimit(RLIMIT_FSIZE, (20, RLIM_INFINITY))
        kriger.report({"loss": 1}, 1)
        resource.setrlimit(RLIMIT_FSIZE, (RLIM_INFINITY, RLIM_INFINITY))
        kriger.report({"loss": 2}, 2)
    """
    python(script, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"})
    torn, whole = report_file.read_text().splitlines()
    assert (len(torn), json.loads(whole)["metrics"]) == (20, {"loss": 2})
