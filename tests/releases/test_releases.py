"""What each release has stored opens whole. record.py makes these folders."""

import json
from pathlib import Path

import pytest

from releases.views import views_of
from support.api import Api
from support.database import check_database
from support.sweeps import column


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda p: p.name
)
def release(request):
    return request.param


def without_additions(now, then):
    """`now`, less the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {k: without_additions(now[k], then[k]) for k in now if k in then}
    if isinstance(now, list) and isinstance(then, list):
        return [without_additions(*pair) for pair in zip(now, then, strict=True)]
    return now


def check_studies(kriger, release):
    expected = json.loads((release / "expected.json").read_text())
    for name, then in expected["studies"].items():
        assert without_additions(views_of(kriger, name), then) == then
    assert kriger.json("ask", "asked")["params"] == {"x": 0.25, "opt": "adam"}
    assert kriger.json("ask", "asked")["params"]["x"] < 0.9
    return expected


def test_its_home_opens_and_its_studies_go_on(kriger, release):
    kriger.run(["tar", "-xf", release / "home.tar.xz", "-C", kriger.home])
    address = kriger("serve", "--detach", "--listen", "127.0.0.1:0").stdout.strip()
    expected = check_studies(kriger, release)
    assert len(Api(address, expected["token"]).ListStudies()["studies"]) == 2
    check_database(kriger)


def test_its_snapshot_runs(kriger, release):
    kriger.run(["tar", "-xf", release / "home.tar.xz", "-C", kriger.home])
    # The study names folders under /srv.
    apart = ["bwrap", "--dev-bind", "/", "/", "--bind", kriger.folder, "/srv"]
    apart += [
        "--bind",
        kriger.home,
        "/srv/home",
        "--setenv",
        "KRIGER_HOME",
        "/srv/home",
    ]
    if kriger.run([*apart, "true"], check=False).returncode != 0:
        pytest.skip("there are no mount namespaces")
    kriger.run([*apart, kriger.program, "resume", "sweep", "--max-trials", 5])
    assert column(kriger, "state", "sweep")[7:] == ["SUCCEEDED"]


def test_its_exports_come_in(kriger, release):
    for name in ("sweep", "asked"):
        kriger("import", release / f"{name}.json")
    check_studies(kriger, release)
