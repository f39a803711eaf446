"""The first suggestion of a server that has just started, against warm rounds."""

import statistics
import time

from speed.problem import Size
from speed.report import Findings, milliseconds, number
from speed.server import Server, running_server
from speed.service_rounds import Sweep
from speed.settings import Settings

SIZE = Size(1000, 20)


def time_empty_start(server: Server) -> float:
    """From starting the server of an empty home until it has answered a call."""
    server.kill()
    start = time.perf_counter()
    server.start()
    server.client()
    return time.perf_counter() - start


def time_first_suggestion(server: Server, sweep: Sweep) -> float:
    """From starting a server, after a crash, until it has suggested a trial."""
    server.kill()
    start = time.perf_counter()
    server.start()
    trial = server.client().get_study(sweep.study.name).ask()
    assert trial and trial.params
    seconds = time.perf_counter() - start
    trial.complete(sweep.result_of(trial))
    return seconds


def measure(settings: Settings) -> Findings:
    repeats = range(settings.repeats)
    with running_server(settings) as server:
        empty = statistics.median(time_empty_start(server) for _ in repeats)
        sweep = Sweep(server, SIZE)
        first = statistics.median(time_first_suggestion(server, sweep) for _ in repeats)
        sweep.study.status()  # Connects to the latest server.
        warm = sweep.time_rounds(SIZE.rounds_with_refits(settings.rounds)).unsynced
    findings = Findings(f"After a restart: {SIZE}", ["", "ms", "Warm rounds"])
    for name, seconds in [
        ("A warm round, less sync", warm),
        ("From the program's start to its first suggestion", first),
        ("From the program's start to its first answer, in an empty home", empty),
        ("The difference: loading the study, and the suggestion", first - empty),
    ]:
        findings.rows.append([name, milliseconds(seconds), number(seconds / warm)])
    findings.at_most(
        "Loading 1,000 trials and the first suggestion",
        (first - empty) / warm,
        30,
        " warm rounds",
    )
    return findings
