"""How soon a large study is usable, here and in optuna-dashboard."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import Browser

from dashboard import kriger_page
from dashboard.browser import StudyPage, new_profile, visit
from dashboard.spread import with_range
from dashboard.trials import Trial, make_trials
from speed.report import Findings, number
from speed.server import Server, running_server
from speed.settings import Settings

TRIALS = 10_000
VISITS = ("First visit", "Second visit")
TARGET = 5

# Starts a server, and gives the study's page.
Start = Callable[[], AbstractContextManager[StudyPage]]


@contextmanager
def restarted(server: Server, trials: list[Trial]) -> Iterator[StudyPage]:
    server.kill()
    server.start()
    yield kriger_page.open_page(server, trials)


def time_visits(browser: Browser, start: Start) -> list[float]:
    """With a new server and profile, and then at once with what both have cached."""
    seconds = []
    with start() as study, new_profile(browser) as profile:
        for _ in VISITS:
            tab, taken = visit(profile, study)
            # What the page has asked for meanwhile must not delay the next visit.
            tab.wait_for_load_state("networkidle")
            tab.close()
            seconds.append(taken)
    return seconds


def measure(settings: Settings, browser: Browser) -> Findings:
    trials = make_trials(settings.scaled(TRIALS))
    with running_server(settings) as server:
        kriger_page.create_study(server, trials)
        starts: dict[str, Start] = {"Kriger": partial(restarted, server, trials)}
        if settings.peers:
            from dashboard.optuna_page import serving, write_journal, write_sqlite

            for name, write in (("SQLite", write_sqlite), ("a journal", write_journal)):
                peer = partial(serving, write(server.folder, trials), trials)
                starts[f"optuna-dashboard on {name}"] = peer
        # In turns, so that a slow minute of the machine's falls on all of them.
        runs: dict[str, list[list[float]]] = {name: [] for name in starts}
        for _ in range(settings.repeats):
            for name, start in starts.items():
                runs[name].append(time_visits(browser, start))
                print(name, *map(number, runs[name][-1]), file=sys.stderr)
    title = f"Seconds until a study of {len(trials):,} trials is usable"
    findings = Findings(title, ["", *VISITS])
    medians = []
    for name, visits in runs.items():
        columns = list(zip(*visits, strict=True))
        medians.append([median(column) for column in columns])
        findings.rows.append([name, *map(with_range, columns)])
    for name, (ours, *theirs) in zip(VISITS, zip(*medians, strict=True), strict=True):
        if theirs:
            sooner = f"{name}: sooner than optuna-dashboard on its faster storage"
            findings.at_least(sooner, min(theirs) / ours, TARGET)
    return findings
