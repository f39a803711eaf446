"""The HTTP port: its JSON API, who may use it, and how long it stays."""

import base64
import gzip
import json
import re
import socket
import time
from urllib.parse import urlencode

import pytest

from support.api import connect
from support.dashboard import Dashboard
from support.paths import ROOT
from support.sweeps import X, await_notes, config, write_sweep

STUDY = "studies/s"
FIRST = "studies/s/trials/1"


@pytest.fixture
def http(kriger):
    return Dashboard(kriger)


def refusal(response):
    with response:
        error = json.load(response)["error"]
    assert error["code"] == response.status
    return error["status"]


def test_every_call_of_the_tuner_is_served_and_needs_the_token(kriger, http):
    for method in sorted(connect(kriger).methods(), key=lambda it: it == "Shutdown"):
        path = f"/v1/{method}"
        for header in (None, "Bearer wrong"):
            assert refusal(http.send(path, Authorization=header)) == "UNAUTHENTICATED"
        if method != "ReportMetric":
            as_trial = http.send(path, Authorization="Bearer attempt-1")
            assert refusal(as_trial) == "PERMISSION_DENIED", method
        with http.send(path, "{}") as response:
            assert response.status in (200, 400), method


def test_the_manual_s_commands_work(kriger, http):
    manual = (ROOT / "docs" / "dashboard.md").read_text()
    commands = manual.split("## JSON API")[1].split("```")[1].removeprefix("sh")
    printed = kriger.run(["sh", "-ec", commands], env={"no_proxy": "*"}).stdout
    assert json.loads(printed.splitlines()[-1])["trials"][0]["objective"] == 0.4


def test_bad_requests_get_errors_in_json(http):
    assert refusal(http.send("/v1/CheckIn")) == "NOT_FOUND"
    assert refusal(http.send("/v1/GetStudy", '{"name": "studies/x"}')) == "NOT_FOUND"
    assert refusal(http.send("/v1/WatchStudy", '{"name": "studies/x"}')) == "NOT_FOUND"
    assert refusal(http.send("/v1/ListStudies", method="GET")) == "INVALID_ARGUMENT"
    for body in ("{", "[]", '{"nmae": 1}', b'{"name": "\xff"}', "[" * 100_000):
        assert refusal(http.send("/v1/GetStudy", body)) == "INVALID_ARGUMENT"
    too_long = http.send("/v1/GetStudy", Content_Length=str(33 << 20))
    assert refusal(too_long) == "INVALID_ARGUMENT"
    # Anyone can claim to be a trial, and so must not get to fill the memory.
    as_trial = {"Authorization": "Bearer attempt-1", "Content_Length": str(2 << 20)}
    assert refusal(http.send("/v1/ReportMetric", **as_trial)) == "INVALID_ARGUMENT"


def test_a_connection_takes_several_requests_and_refuses_what_is_not_http(http):
    head = (
        "POST /v1/ListStudies HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {http.token}\r\n"
    )
    requests = (
        f"{head}Content-Length: 2\r\nExpect: 100-continue\r\n\r\n{{}}"
        f"{head}Transfer-Encoding: chunked\r\n\r\n1\r\n{{\r\n1\r\n}}\r\n0\r\n\r\n"
        "not http\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", http.port), timeout=60) as client:
        client.sendall(requests.encode())
        lines = client.makefile().read().splitlines()
    statuses = [line.split()[1] for line in lines if line.startswith("HTTP/")]
    assert statuses == ["100", "200", "200", "400"]


def test_other_sites_are_refused_unless_they_are_named(kriger, http):
    def status(**headers):
        with http.send("/v1/ListStudies", **headers) as response:
            return response.status

    # A tunnel has a port of its own.
    assert status(Host="localhost:1", Origin="http://localhost:1") == 200
    assert status(Host="localhost:1", Origin="http://localhost:2") == 403
    for host in ("hub.test", "localhost.hub.test", "127.0.0.1.hub.test", "", "a@[::1]"):
        assert status(Host=host) == 403
    for origin in ("https://hub.test", "null"):
        assert status(Origin=origin) == 403
    assert refusal(http.send("/", method="GET", Host="hub.test")) == "PERMISSION_DENIED"

    again = kriger("dashboard", "--allow-host", "Hub.test", "--no-open")
    assert again.stdout.strip() == http.link
    assert status(Host="hub.test") == status(Origin="https://hub.test:8443") == 200
    assert status(Origin="https://other.test") == 403


def test_the_page_needs_no_token_and_is_compressed(http):
    with http.send("/", method="GET", Authorization=None, Accept_Encoding="gzip") as it:
        page = gzip.decompress(it.read()).decode()
    assert "default-src 'none'" in page
    assert re.search(r"d3-scale\s+Copyright .* Mike Bostock", page)
    assert http.token not in page


def test_a_stream_is_lines_of_json_and_ends_with_the_server(kriger, http):
    http.CreateStudy(config=config())
    with http.send("/v1/WatchStudy", json.dumps({"name": STUDY})) as stream:
        assert json.loads(stream.readline())["study"]["name"] == STUDY
        trial = http.ask()
        assert json.loads(stream.readline())["trials"] == [trial]
        kriger("shutdown")
        assert json.loads(stream.read())["error"]["status"] == "ABORTED"


def test_the_link_outlives_idleness_and_a_crash_until_it_is_closed(kriger):
    kriger.env["KRIGER_IDLE_EXIT"] = "1s"
    http = Dashboard(kriger)
    time.sleep(2.5)
    http.CreateStudy(config=config())
    kriger.kill_server()
    assert kriger("dashboard", "--no-open").stdout.strip() == http.link
    kriger.env["KRIGER_IDLE_EXIT"] = "5s"
    kriger("shutdown")
    kriger("studies")
    with http.send("/v1/WatchStudy", json.dumps({"name": STUDY})) as stream:
        stream.readline()
    kriger("dashboard", "--close")
    # The stream would hold it, had it not seen its client go.
    kriger.wait_until(lambda: kriger.server_pid() is None)
    assert not (kriger.home / "dashboard.json").exists()


def test_an_address_that_cannot_be_had_changes_nothing(kriger, http):
    public = kriger("dashboard", "--listen", "0.0.0.0:0", check=False)
    assert (public.returncode, "--insecure" in public.stderr) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        taken = kriger("dashboard", "--listen", address, check=False)
    assert (taken.returncode, "in use" in taken.stderr) == (1, True)
    assert http.ListStudies() == {}


def test_a_port_that_was_taken_meanwhile_is_replaced(kriger, http):
    kriger("shutdown")
    with socket.create_server(("127.0.0.1", http.port)):
        link = kriger("dashboard", "--no-open").stdout
    assert link.startswith("http://127.0.0.1:")
    assert not link.startswith(http.url)


def test_the_browser_gets_the_token_in_a_private_file(kriger, http):
    seen = kriger.folder / "seen"
    browser = kriger.write("browser", f'#!/bin/sh\necho "$@" >{seen}\n')
    browser.chmod(0o755)
    link = kriger("dashboard", env={"BROWSER": browser}).stdout.strip()
    kriger.wait_until(lambda: seen.exists() and seen.read_text())
    page = kriger.home / "dashboard.html"
    assert seen.read_text() == f"{page}\n"
    assert link in page.read_text()
    assert page.stat().st_mode & 0o777 == 0o600


def test_a_download_stays_in_its_folder_and_is_never_a_page(kriger, http):
    body = """
        (folder / 'a "b"\\r\\n.html').write_text("<script>alert(1)</script>")
        (folder / "out").symlink_to(os.path.abspath("train.py"))
        note("written")
    """
    kriger("run", write_sweep(kriger, body, maxTrials=1), "--detach")
    await_notes(kriger, "written", [1])

    def download(path, token=http.token):
        encoded = base64.b64encode(path.encode())
        form = urlencode({"token": token, "parent": FIRST, "path": encoded})
        return http.send("/download", form, Authorization=None)

    with download('a "b"\r\n.html') as response:
        assert response.read() == b"<script>alert(1)</script>"
    assert response.headers["Content-Type"] == "application/octet-stream"
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response.headers["Content-Security-Policy"]
    assert response.headers["Content-Disposition"] == (
        "attachment; filename*=UTF-8''a%20%22b%22%0d%0a.html"
    )
    for path in ("out", "../../../token", str(kriger.home / "token"), ""):
        assert refusal(download(path)) == "NOT_FOUND"
    assert refusal(download("out", token="wrong")) == "UNAUTHENTICATED"


def test_the_table_comes_in_pages_and_then_as_changes(kriger, http):
    kind = {
        "parameterName": "k",
        "type": "CATEGORICAL",
        "categoricalValues": ["a", "b"],
    }
    http.CreateStudy(config=config(params=[X, kind], maxTrials=3000))
    run = {"params": {"x": {"doubleValue": 0.5}, "k": {"stringValue": "b"}}}
    for count in (1000, 1000, 600):
        http.EnqueueTrials(parent=STUDY, runs=[run] * count)
    first = http.TabulateTrials(parent=STUDY)
    assert first["reset"] and first["more"]
    k, x = first["table"]["params"]
    assert (k["levels"], set(k["values"])) == ([{"stringValue": "b"}], {0})
    assert (x["name"], set(x["values"])) == ("x", {0.5})

    # A trial that changes behind the cursor comes with the next pass.
    http.ask()
    http.CompleteTrial(name=FIRST, failure="no luck")
    second = http.TabulateTrials(parent=STUDY, cursor=first["cursor"])
    assert first["table"]["ids"] + second["table"]["ids"] == list(range(1, 2601))
    third = http.TabulateTrials(parent=STUDY, cursor=second["cursor"])
    assert (third["table"]["states"], third["table"]["objectives"]) == (
        ["FAILED"],
        ["NaN"],
    )
    assert third["table"]["details"] == [{"id": "1", "reason": "no luck"}]
    cursor = third["cursor"]
    assert http.TabulateTrials(parent=STUDY, cursor=cursor) == {"cursor": cursor}

    kriger.kill_server()
    kriger("studies")
    assert http.TabulateTrials(parent=STUDY, cursor=cursor)["reset"]
    bad = json.dumps({"parent": STUDY, "cursor": "1.2"})
    assert refusal(http.send("/v1/TabulateTrials", bad)) == "INVALID_ARGUMENT"


def test_a_thinned_curve_keeps_its_ends_and_its_spikes(http):
    http.CreateStudy(config=config())
    http.ask()
    for step in range(1, 101):
        loss = {37: 50, 71: -50}.get(step, 1 / step)
        http.ReportMetric(name=FIRST, step=step, metrics={"loss": loss, "other": 1})
    request = {"parent": STUDY, "trialIds": [1], "maxPoints": 10, "curveOnly": "loss"}
    (running,) = http.BatchGetTrials(**request)["trials"]
    (curve,) = running["curves"]
    steps = [int(step) for step in curve["steps"]]
    assert steps == sorted(steps) and len(steps) <= 10
    assert {1, 37, 71, 100} <= set(steps)
    http.CompleteTrial(name=FIRST)
    assert http.BatchGetTrials(**request)["trials"][0]["curves"] == [curve]
