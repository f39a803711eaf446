"""`kriger report`, with a server and without."""

import json
import socket

import pytest


@pytest.fixture
def orphan(kriger):
    """The environment of a trial whose server is away."""
    return {
        "KRIGER_TRIAL_NAME": "studies/s/trials/1",
        "KRIGER_REPORT_ADDRESS": f"unix:{kriger.home}/kriger.sock",
        "KRIGER_REPORT_FILE": kriger.folder / "reports",
    }


def reports(kriger):
    lines = (kriger.folder / "reports").read_text().splitlines()
    return [json.loads(line) for line in lines]


def test_outside_a_trial_it_does_nothing(kriger):
    result = kriger("report", "loss=1")
    assert result.stdout + result.stderr == ""
    assert not list(kriger.home.iterdir())


def test_inside_a_trial_it_reaches_the_server_by_any_path(kriger, sweep):
    kriger.home = kriger.home / ("long and odd?% " * 10)
    script = """
        kriger report loss=0.25 other=1 --step 7
        kriger report loss=9 --step 6
        test ! -s "$KRIGER_REPORT_FILE" #"""
    kriger("run", sweep(maxTrials=1, job={"command": script}))
    best = kriger.json("best", "s")
    assert (best["metrics"], best["step"]) == ({"loss": 0.25, "other": 1}, 7)


def test_it_prints_stop_when_the_trial_should(kriger, asked, orphan):
    asked()
    kriger("ask", "s")
    assert kriger("report", "loss=1", env=orphan).stdout == ""
    kriger("stop", "s", 1)
    assert kriger("report", "loss=1", env=orphan).stdout == "stop\n"


def test_without_a_server_it_writes_the_file_and_starts_none(kriger, orphan):
    first = kriger("report", "loss=0.31", "a=nan", "b=-inf", "--step", 4, env=orphan)
    kriger("report", "loss=inf", env=orphan)
    assert first.stdout + first.stderr == ""
    one, two = reports(kriger)
    assert one.pop("requestId") != two.pop("requestId")
    assert one == {"step": 4, "metrics": {"loss": 0.31, "a": "nan", "b": "-inf"}}
    assert two == {"metrics": {"loss": "inf"}}
    assert not list(kriger.home.iterdir())


def test_a_hung_server_is_waited_for_only_once(kriger, orphan):
    with socket.create_server(("127.0.0.1", 0)) as hung:
        orphan["KRIGER_REPORT_ADDRESS"] = f"127.0.0.1:{hung.getsockname()[1]}"
        for step in range(3):
            kriger("report", "loss=1", "--step", step, env=orphan)
        hung.setblocking(False)
        hung.accept()[0].close()
        with pytest.raises(BlockingIOError):
            hung.accept()
    assert [report["step"] for report in reports(kriger)] == [0, 1, 2]


def test_a_line_cut_short_does_not_spoil_the_next(kriger, orphan):
    path = kriger.write("reports", '{"requestId": "a", "metr')
    kriger("report", "loss=1", env=orphan)
    assert json.loads(path.read_text().splitlines()[1])["metrics"] == {"loss": 1}


def test_with_nowhere_to_write_it_warns_and_succeeds(kriger, orphan):
    result = kriger(
        "report", "loss=1", env=orphan | {"KRIGER_REPORT_FILE": "/dev/full"}
    )
    assert "not recorded" in result.stderr


def test_reports_keep_their_order_across_an_outage(kriger, sweep):
    script = """
        touch ready; while [ -e hold ]; do sleep 0.02; done
        kriger report loss=3; kriger report loss=2
        touch away; while [ ! -e back ]; do sleep 0.02; done
        kriger report loss=1 #"""
    kriger("run", sweep(held=True, maxTrials=1, job={"command": script}), "--detach")
    kriger.wait_until((kriger.folder / "ready").exists)
    kriger("shutdown")
    sweep.release()
    kriger.wait_until((kriger.folder / "away").exists)
    kriger("studies")
    kriger.write("back", "")
    assert "loss=1\n" in kriger("watch", "s").stdout
