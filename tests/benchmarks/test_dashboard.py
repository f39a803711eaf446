"""The dashboard benchmark's instruments. No test here depends on a time."""

import pytest

from dashboard import kriger_page, sweeps
from dashboard.browser import (
    StudyPage,
    find_browser,
    new_profile,
    running_browser,
    visit,
)
from dashboard.trials import best_position, make_trials
from speed.server import running_server
from speed.settings import Settings
from support.paths import BUILD_DIR


@pytest.fixture
def server(tmp_path):
    settings = Settings(BUILD_DIR, tmp_path, 0, repeats=1, peers=False, quick=True)
    with running_server(settings) as running:
        yield running


@pytest.mark.skipif(not find_browser(), reason="no Chromium is on the PATH")
def test_the_stopwatch_waits_for_the_chart_and_the_best_trial(server):
    trials = make_trials(50)
    kriger_page.create_study(server, trials)
    page = kriger_page.open_page(server, trials)
    # What is on the page at the moment when it counts as usable.
    seen = """(window.seen = [
        document.querySelector("[aria-label='Best trial'] a").textContent,
        document.querySelector("canvas").getContext("2d")
          .getImageData(0, 0, 2000, 300).data.some((byte) => byte > 0)])"""
    with running_browser() as browser, new_profile(browser) as profile:
        tab, _ = visit(profile, StudyPage(page.link, f"{page.is_usable} && {seen}"))
        best, has_ink = tab.evaluate("seen")
    assert (best.split()[1], has_ink) == (str(best_position(trials) + 1), True)


def test_each_launched_sweep_runs_its_count_of_trials(server):
    sweep = sweeps.prepare_launches(server, past=20, count=8)
    study = server.client().get_study(kriger_page.STUDY)
    before = [trial.state for trial in study.trials()]
    sweep()
    assert set(before) == {"SUCCEEDED"}
    assert [trial.state for trial in study.trials()] == before + ["SUCCEEDED"] * 8
