"""Runs Kriger and whatever the peers' stored results lack, and compares them."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from quality import large_studies, report, results, runner, tasks
from quality.scores import Scores


def run_kriger(
    names: Sequence[str], settings: Sequence[results.Setting] = (), seeds: int = 0
) -> list[results.Run]:
    """Kriger changes, so it runs afresh each time, on a server of its own."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("KRIGER_ADDRESS", None)
        os.environ["KRIGER_HOME"] = folder + "/home"
        try:
            runner.complete("kriger", names, Path(folder), settings, seeds)
        finally:
            program = os.environ.get("KRIGER_PROGRAM", "kriger")
            subprocess.run([program, "shutdown"], check=False)
        return results.read(Path(folder), "kriger")


def compare_large_studies() -> str:
    peer, names = large_studies.PEER, large_studies.TASKS
    plan = (large_studies.SETTINGS, large_studies.SEEDS)
    runner.complete(peer, names, results.STORED, *plan)
    stored = results.read(results.STORED, peer)
    own = run_kriger(names, *plan)
    return large_studies.table(Scores({peer: stored, "kriger": own}))


def main() -> None:
    peers = [name for name in runner.ENTRANTS if name != "kriger"]
    parser = argparse.ArgumentParser("benchmarks/run quality", description=__doc__)
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=peers,
        default=peers,
        help="compute the missing runs of these alone; with no name, of none",
    )
    parser.add_argument("--tasks", default="", help="only those that start with this")
    parser.add_argument("--seeds", type=int, default=0, help="how many Kriger gets")
    parser.add_argument("--plot", type=Path, help="write the plot to this file")
    parser.add_argument(
        "--large",
        action="store_true",
        help="instead, compare with TPE on 2,000 trials and on 64 workers",
    )
    options = parser.parse_args()
    names = [name for name in tasks.TASKS if name.startswith(options.tasks)]
    if not names:
        parser.error(f"no task starts with {options.tasks}: {', '.join(tasks.TASKS)}")

    warnings.simplefilter("ignore")
    if options.large:
        print(compare_large_studies())
        return
    for peer in options.peers:
        runner.complete(peer, names, results.STORED)
    runs = {peer: results.read(results.STORED, peer) for peer in peers}
    scores = Scores({**runs, "kriger": run_kriger(names, seeds=options.seeds)})
    print(report.tables(scores, names))
    if options.plot:
        report.plot(scores, names, options.plot)


if __name__ == "__main__":
    main()
