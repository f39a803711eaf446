"""Whether an open page slows a sweep, at its most costly: in a large study."""

import json
import time
from collections.abc import Callable
from statistics import median

from playwright.sync_api import Browser

import kriger
from dashboard import kriger_page
from dashboard.browser import new_profile, visit
from dashboard.loading import TRIALS
from dashboard.spread import with_range
from dashboard.trials import NAMES, make_trials
from speed.launches import COMMAND, PARALLEL, SCRIPT, SPACE
from speed.problem import WARM_UP_ROUNDS, objective
from speed.report import Findings
from speed.server import Server, running_server
from speed.settings import Settings

LAUNCHES = 160
ROUNDS = 2000
TARGET_PERCENT = 3


def prepare_launches(server: Server, past: int, count: int) -> Callable[[], None]:
    """Gives the function that launches `count` further trials, and waits for them."""
    (server.folder / "trial.sh").write_text(SCRIPT)
    budget = {"maxTrials": past + count, "maxParallelTrials": PARALLEL}
    config = {
        "name": kriger_page.STUDY,
        "hyperparameters": SPACE.hyperparameters() | budget,
        "job": {"command": [*COMMAND, *(f"{{{name}}}" for name in NAMES)]},
    }
    (server.folder / "config.json").write_text(json.dumps(config))
    kriger_page.run_command(server, "run", "config.json", "--detach")
    kriger_page.run_command(server, "stop", kriger_page.STUDY)
    study = server.client().get_study(kriger_page.STUDY)
    total = len(study.trials()) + past
    kriger_page.add_trials(server, study, make_trials(past))

    def launch(further: int) -> None:
        nonlocal total
        total += further
        budget = f"--max-trials={total}"
        kriger_page.run_command(server, "resume", kriger_page.STUDY, budget)

    # Untimed: it ends the trials that were stopped, and pays for the first fit.
    launch(PARALLEL)
    return lambda: launch(count)


def prepare_rounds(server: Server, past: int, count: int) -> Callable[[], None]:
    """Gives the function that asks and tells `count` times, without a pause."""
    study: kriger.Study = kriger_page.create_study(server, make_trials(past))

    def ask_and_tell(rounds: int) -> None:
        for _ in range(rounds):
            trial = study.ask()
            assert trial
            trial.complete({"loss": objective([trial.params[x] for x in NAMES])})

    ask_and_tell(WARM_UP_ROUNDS)
    return lambda: ask_and_tell(count)


def time_sweep(
    server: Server, browser: Browser, sweep: Callable[[], None], is_watched: bool
) -> tuple[float, float]:
    """Its seconds, and those of the server's CPU."""
    with new_profile(browser) as profile:
        if is_watched:
            tab, _ = visit(profile, kriger_page.open_page(server))
            tab.wait_for_load_state("networkidle")
            before = tab.get_by_role("progressbar").get_attribute("aria-valuenow")
        start, cpu = time.perf_counter(), server.cpu_seconds()
        sweep()
        taken = time.perf_counter() - start, server.cpu_seconds() - cpu
        if is_watched:
            after = tab.get_by_role("progressbar").get_attribute("aria-valuenow")
            assert after != before, "the page did not follow the sweep"
    return taken


def compare(
    settings: Settings,
    browser: Browser,
    title: str,
    prepare: Callable[[Server, int, int], Callable[[], None]],
    count: int,
) -> tuple[Findings, float]:
    """Also gives by how many percent the open page lengthens the sweep."""
    past, count = settings.scaled(TRIALS), settings.scaled(count)
    times: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
    with running_server(settings) as server:
        sweep = prepare(server, past, count)
        for repeat in range(settings.repeats):
            # The study grows, so the two take turns at going first.
            for is_watched in (False, True)[:: -1 if repeat % 2 else 1]:
                times[is_watched].append(time_sweep(server, browser, sweep, is_watched))
    findings = Findings(
        f"{count:,} {title}, in a study of {past:,}", ["", "Seconds", "Server's CPU"]
    )
    for name, runs in zip(("No page", "Its page open"), times.values(), strict=True):
        findings.rows.append([name, *map(with_range, zip(*runs, strict=True))])
    alone, watched = (median(seconds for seconds, _ in runs) for runs in times.values())
    return findings, 100 * (watched / alone - 1)


def measure_launches(settings: Settings, browser: Browser) -> Findings:
    title = f"launched trials of 0.25 s, {PARALLEL} at a time"
    findings, excess = compare(settings, browser, title, prepare_launches, LAUNCHES)
    findings.at_most("What an open page adds to a sweep", excess, TARGET_PERCENT, "%")
    return findings


def measure_rounds(settings: Settings, browser: Browser) -> Findings:
    title = "asks and tells without a pause"
    return compare(settings, browser, title, prepare_rounds, ROUNDS)[0]
