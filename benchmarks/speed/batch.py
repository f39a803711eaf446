"""64 suggestions in one call, against single rounds."""

import statistics
import time

from speed.problem import Size
from speed.report import Findings, milliseconds
from speed.server import running_server
from speed.service_rounds import Sweep, time_service
from speed.settings import Settings

COUNT = 64


def time_batch(settings: Settings, size: Size) -> float:
    with running_server(settings) as server:
        study = Sweep(server, size).study
        start = time.perf_counter()
        points = [trial.params for trial in study.ask_many(COUNT)]
        seconds = time.perf_counter() - start
    assert len({tuple(point.values()) for point in points}) == COUNT
    return seconds


def measure(settings: Settings) -> Findings:
    findings = Findings(
        f"{COUNT} suggestions in one call, in ms",
        ["Size", "The call", "A single round, less sync"],
    )
    for size in (Size(200, 8), Size(200, 20)):
        single = time_service(settings, size).unsynced
        batch = statistics.median(
            time_batch(settings, size) for _ in range(settings.repeats)
        )
        findings.rows.append([str(size), milliseconds(batch), milliseconds(single)])
        name = f"{COUNT} suggestions in one call, {size}"
        findings.at_most(name, batch / single, 10, " rounds")
    return findings
