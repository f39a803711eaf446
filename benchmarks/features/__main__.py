"""Measures the search with trade-offs, limits, earlier studies and a clock."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable, Mapping
from typing import TypeVar

from features import against_optuna, latency, peer_runs, timed, warm_start
from features.tasks.costs import COSTS
from features.tasks.outcomes import LIMITS, TRADE_OFFS
from features.tasks.relatives import FAMILIES
from quality.report import markdown_table

PARTS = ("trade-offs", "limits", "warm-start", "time", "latency")
T = TypeVar("T")


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run features", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tasks", default="", help="only those that start with this")
    parser.add_argument("--seeds", type=int, default=40, help="of Kriger's")
    parser.add_argument(
        "--optuna", action="store_true", help="first compute its missing runs"
    )
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    seeds = range(options.seeds)

    def load(makers: Mapping[str, Callable[[], T]]) -> dict[str, T]:
        chosen = {n: m() for n, m in makers.items() if n.startswith(options.tasks)}
        if not chosen:
            parser.error(f"no task starts with {options.tasks}: {', '.join(makers)}")
        return chosen

    warnings.simplefilter("ignore")
    for part in options.parts:
        if part == "warm-start":
            rows = warm_start.table(load(FAMILIES), seeds)
        elif part == "latency":
            rows = latency.table()
        elif part == "time":
            rows = timed.table(load(COSTS), seeds)
        else:
            tasks = load(LIMITS if part == "limits" else TRADE_OFFS)
            if options.optuna:
                peer_runs.complete(tasks)
            rows = against_optuna.table(part.capitalize(), tasks, seeds)
        print(markdown_table(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
