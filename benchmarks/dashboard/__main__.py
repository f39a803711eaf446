"""Measures the dashboard beside optuna-dashboard, and prints Markdown.

The exit code is 1 if a target is missed.
"""

import argparse
import os
import signal
import sys
from importlib.metadata import version
from pathlib import Path

from dashboard import loading, sweeps
from dashboard.browser import running_browser
from speed.report import Verdict, summary
from speed.settings import Settings

MEASURES = {
    "loading": loading.measure,
    "launches": sweeps.measure_launches,
    "rounds": sweeps.measure_rounds,
}


def parse_arguments() -> tuple[list[str], Settings]:
    build = Path(os.environ["KRIGER_BUILD_DIR"]).resolve()
    parser = argparse.ArgumentParser("benchmarks/run dashboard", description=__doc__)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=", ".join(MEASURES))
    add("--no-peers", action="store_true", help="leave optuna-dashboard out")
    add("--quick", action="store_true", help="a tenth of the trials")
    add("--repeats", type=int, default=3, help="of each side; the median counts")
    options = parser.parse_args()
    if unknown := set(options.measures) - MEASURES.keys():
        parser.error(f"no measure is named {min(unknown)}: try {', '.join(MEASURES)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options.measures or list(MEASURES), Settings(
        build=build,
        scratch=build,
        rounds=0,
        repeats=options.repeats,
        peers=not options.no_peers,
        quick=options.quick,
    )


def main() -> int:
    names, settings = parse_arguments()
    # Unwinds as Ctrl-C does, so that no server is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    verdicts: list[Verdict] = []
    with running_browser() as browser:
        peers = ["optuna", "optuna-dashboard"] if settings.peers else []
        facts = [f"{os.cpu_count()} cores", f"load {os.getloadavg()[0]:.1f}"]
        facts += [f"Chromium {browser.version}", *(f"{p} {version(p)}" for p in peers)]
        print(", ".join(facts) + "\n", flush=True)
        for name in names:
            findings = MEASURES[name](settings, browser)
            print(findings.markdown(), flush=True)
            verdicts += findings.verdicts
    if verdicts:
        print(summary(verdicts))
    return 0 if all(verdict.met for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
