"""One ask and one tell, through gRPC and the library, against Optuna's."""

import statistics
import subprocess
from collections.abc import Sequence

from speed import peers
from speed.problem import SEED, WARM_UP_ROUNDS, Size, objective
from speed.report import Findings, milliseconds, number
from speed.service_rounds import time_service
from speed.settings import Settings

# How many times faster than GPSampler a round through gRPC should be.
SERVICE_TARGETS = {
    Size(50, 8): 40,
    Size(200, 8): 50,
    Size(200, 20): 50,
    Size(1000, 20): 200,
}
LIBRARY_TARGET = 100


def time_library(settings: Settings, size: Size) -> float:
    """A round's mean seconds; the median of the repeats."""
    rounds = size.rounds_with_refits(settings.rounds)
    lines: list[Sequence[float]] = [
        [size.parameters, SEED, WARM_UP_ROUNDS, rounds],
        *([*point, objective(point)] for point in size.history()),
    ]
    text = "\n".join(" ".join(map(repr, line)) for line in lines)
    program = settings.program("library_rounds")
    return statistics.median(
        float(subprocess.check_output([program], input=text, text=True))
        for _ in range(settings.repeats)
    )


def measure(settings: Settings) -> Findings:
    columns = ["Size", "Library", "gRPC", "Its sync", "gRPC less sync", "Server's CPU"]
    if settings.peers:
        columns += ["`GPSampler`", "`TPESampler`"]
        columns += ["GP over gRPC with sync", "TPE over gRPC with sync"]
    findings = Findings("One ask and one tell, in ms", columns)
    for size, target in SERVICE_TARGETS.items():
        library = time_library(settings, size)
        service = time_service(settings, size)
        times = [library, service.whole, service.sync, service.unsynced]
        row = [str(size), *map(milliseconds, [*times, service.server_cpu])]
        findings.rows.append(row)
        if not settings.peers:
            continue
        gp = peers.round_seconds("GPSampler", size, settings.rounds)
        tpe = peers.round_seconds("TPESampler", size, settings.rounds)
        row += [milliseconds(gp), milliseconds(tpe)]
        row += [f"{number(peer / service.whole)} times" for peer in (gp, tpe)]
        for name, ratio, least in [
            ("gRPC against `GPSampler`", gp / service.unsynced, target),
            ("Library against `GPSampler`", gp / library, LIBRARY_TARGET),
            ("gRPC against `TPESampler`", tpe / service.unsynced, 1),
        ]:
            findings.at_least(f"{name}, {size}", ratio, least)
    return findings
