"""What the command line shows of trials that wait in a real queue."""

import re

import pytest

from executor.sites.slurm import SlurmSite
from support.logs import printed
from support.sweeps import column, write_sweep

pytestmark = [pytest.mark.cluster("slurm"), pytest.mark.alone]


def read_until(stream, text):
    lines = []
    for line in stream:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"{text!r} is not in {lines}")


def test_reasons_and_locations_are_shown(kriger, open_site):
    site = open_site(SlurmSite)
    (kriger.home / "settings.yaml").write_text("executors: {slurm: {pollInterval: 1s}}")
    path = write_sweep(kriger, 'print("loss=1")', maxTrials=2, maxParallelTrials=2)
    run = ("run", path, "--executor", "slurm")
    assert "would run in a Slurm job, in " in kriger(*run, "--dry-run").stderr
    with site.full() as reason:
        command = kriger.popen(*run)
        waiting = read_until(command.stderr, reason)
        assert "started" not in waiting
        kriger.wait_until(lambda: all(column(kriger, "location")))
        assert column(kriger, "state") == ["QUEUED"] * 2
        trial = next(t for t in kriger.json("trials", "s") if reason in t["reason"])
        log = kriger.popen("logs", "s", trial["id"], "-f")
        assert f"trial {trial['id']} waits: " in read_until(log.stderr, reason)
        assert reason in kriger("trials", "s").stdout
    progress = command.stderr.read()
    assert len(re.findall(r"trial \d started \(job \d+", progress)) == 2
    assert reason not in progress
    assert re.search(r"Ran: +in a Slurm job\n +job \d+", command.stdout.read())
    assert printed(log.stdout.read()) == "loss=1\n"
    location = column(kriger, "location")[0]
    assert f"1: {location}" in kriger("explain", "s", 1).stdout
    assert location in kriger("trials", "s").stdout
