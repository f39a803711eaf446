"""Measures Kriger's speed beside its peers', and prints Markdown.

The exit code is 1 if a target is missed.
"""

import argparse
import os
import platform
import re
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from speed import (
    batch,
    idle,
    large_study,
    launches,
    linear_algebra,
    report_latency,
    report_rate,
    restart,
    rounds,
    workers,
)
from speed.report import Findings, Verdict, summary
from speed.settings import Settings

MEASURES: dict[str, Callable[[Settings], Findings]] = {
    "rounds": rounds.measure,
    "large-study": large_study.measure,
    "restart": restart.measure,
    "batch": batch.measure,
    "linear-algebra": linear_algebra.measure,
    "report-rate": report_rate.measure,
    "report-latency": report_latency.measure,
    "launches": launches.measure,
    "workers": workers.measure,
    "idle": idle.measure,
}


def parse_arguments() -> tuple[list[str], Settings]:
    build = Path(os.environ["KRIGER_BUILD_DIR"]).resolve()
    parser = argparse.ArgumentParser("benchmarks/run speed", description=__doc__)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=", ".join(MEASURES))
    add("--no-peers", action="store_true", help="leave Optuna out")
    add("--quick", action="store_true", help="a tenth of the calls and launches")
    add("--rounds", type=int, default=50, help="timed rounds of ask and tell")
    add("--repeats", type=int, default=5, help="of Kriger's side; the median counts")
    add("--scratch", type=Path, default=build, help="a folder on the disk to measure")
    options = parser.parse_args()
    if unknown := set(options.measures) - MEASURES.keys():
        parser.error(f"no measure is named {min(unknown)}: try {', '.join(MEASURES)}")
    if min(options.rounds, options.repeats) < 1:
        parser.error("--rounds and --repeats must be at least 1")
    return options.measures or list(MEASURES), Settings(
        build=build,
        scratch=options.scratch.resolve(),
        rounds=options.rounds,
        repeats=options.repeats,
        peers=not options.no_peers,
        quick=options.quick,
    )


def describe_run(settings: Settings) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ["grpcio", "optuna", "torch"] if settings.peers else ["grpcio"]
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores,"
        f" load {os.getloadavg()[0]:.1f}; Python {platform.python_version()}, "
        + ", ".join(f"{package} {version(package)}" for package in packages)
    )


def main() -> int:
    names, settings = parse_arguments()
    # Unwinds as Ctrl-C does, so that no server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(describe_run(settings) + "\n", flush=True)
    verdicts: list[Verdict] = []
    for name in names:
        findings = MEASURES[name](settings)
        print(findings.markdown(), flush=True)
        verdicts += findings.verdicts
    if verdicts:
        print(summary(verdicts))
    return 0 if all(verdict.met for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
