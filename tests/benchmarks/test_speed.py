"""The speed benchmark's instruments. No test here depends on a time."""

import pytest

from speed import launches, linear_algebra, workers
from speed.load import CLIENTS, STEPS, Load, Tally
from speed.problem import Size, objective
from speed.report import Findings, summary
from speed.rounds import time_library
from speed.server import running_server
from speed.service_rounds import Sweep
from speed.settings import Settings
from support.paths import BUILD_DIR


@pytest.fixture
def settings(tmp_path):
    return Settings(BUILD_DIR, tmp_path, rounds=3, repeats=1, peers=False, quick=True)


@pytest.fixture
def server(settings):
    with running_server(settings) as running:
        yield running


def test_targets_are_judged_in_their_direction():
    findings = Findings("", [])
    findings.at_least("a", 39.96, 40)
    findings.at_most("b", 1234.5, 2000, " MB")
    assert summary(findings.verdicts).splitlines()[-2:] == [
        "| a | 40.0 times | at least 40 times | **missed** |",
        "| b | 1,234 MB | at most 2000 MB | met |",
    ]


def test_a_completion_is_synced_and_its_sync_is_part_of_the_round(server):
    sweep = Sweep(server, Size(10, 2))
    mean = sweep.time_rounds(3)
    assert 0 < mean.sync < mean.whole
    assert [trial.state for trial in sweep.study.trials()] == ["SUCCEEDED"] * 13


def test_the_library_has_the_same_objective(settings):
    # The program refuses trials whose values are not its own.
    assert time_library(settings, Size(10, 2)) > 0


@pytest.mark.parametrize("path", linear_algebra.supported_paths())
def test_each_engine_gives_its_four_times(settings, path):
    seconds = linear_algebra.time_engine(settings, path, points=200)
    assert [part > 0 for part in seconds] == [True] * 4


def test_launched_trials_have_the_same_objective(server):
    (server.folder / "trial.sh").write_text(launches.SCRIPT)
    launches.time_kriger(server, 2)
    launches.time_xargs(server, 2)
    for trial in server.client().get_study("sweep").trials():
        point = [trial.params[name] for name in launches.SPACE.names]
        assert trial.objective == pytest.approx(objective(point), rel=1e-4, abs=1e-4)


def test_simulated_workers_lose_nothing_and_cost_no_threads(settings):
    with running_server(settings, listens=True) as server:
        sweep = workers.run_sweep(settings, server, workers=200, reports=2)
        assert (sweep.running, len(sweep.latencies)) == (200, 400)
        assert sweep.threads < 150
        assert workers.count_whole_trials(server, reports=2) == 200
        assert workers.count_whole_trials(server, reports=3) == 0
        (server.folder / "home/trials/sweep/7/model").unlink()
        log = next(server.folder.glob("home/studies/**/8.log"))
        log.write_text("finished step 1\n" + log.read_text())
        assert workers.count_whole_trials(server, reports=2) == 198


def test_every_counted_report_survives_a_kill(settings, server):
    tally = Tally()
    Load(settings, server).report_wave(tally)
    assert (len(tally.latencies), tally.verdicts) == (CLIENTS * STEPS, 0)
    server.kill()
    server.start()
    (study,) = server.client().studies()
    lengths = [len(trial.curves()["loss"]) for trial in study.trials()]
    assert lengths == [STEPS] * 2 * CLIENTS
