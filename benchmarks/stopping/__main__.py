"""Replays learning curves through Kriger's stopping rules and Optuna's pruners."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path

from stopping import report, runner, tables
from stopping.tables import Table

WORKERS = (1, 4)


def compare_rules(chosen: list[Table]) -> None:
    names = [*runner.RULES, *runner.PRUNERS]
    results = {name: runner.runs_of(name, chosen) for name in names}
    rivals = {"the best Optuna pruner": list(runner.PRUNERS)}
    for workers in WORKERS:
        print(report.by_family(results, chosen, workers, "forecast", rivals))
    shown = {name: results[name] for name in ["forecast", *runner.PRUNERS]}
    print(report.by_table(shown, chosen, WORKERS))


def compare_bargains(chosen: list[Table]) -> None:
    print(report.bargains(chosen, budgets=(20, 50, 100), seeds=50))


def compare_searches(chosen: list[Table]) -> None:
    results = {n: runner.runs_of(n, chosen) for n in [*runner.GP, *runner.TPE]}
    rivals = {"no stopping": ["gp"], "TPE with its best pruner": list(runner.TPE)}
    print(report.by_family(results, chosen, 1, "gp-forecast", rivals))
    print(report.by_table({name: results[name] for name in runner.GP}, chosen, (1,)))


PARTS = {"rules": compare_rules, "trials": compare_bargains, "search": compare_searches}


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run stopping", description=__doc__)
    parser.add_argument(
        "--taskset", type=Path, help="a folder of TaskSet's JSON tables"
    )
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument(
        "--tables", nargs="+", default=[""], help="only those that start with these"
    )
    options = parser.parse_args()
    try:
        found = tables.load_taskset(options.taskset) if options.taskset else []
    except ValueError as error:
        parser.error(str(error))
    found += [tables.load_recorded(name) for name in tables.RECORDED]
    chosen = [t for t in found if t.name.startswith(tuple(options.tables))]
    if not chosen:
        parser.error(f"the tables are {', '.join(table.name for table in found)}")

    warnings.simplefilter("ignore")
    for part in options.parts:
        PARTS[part](chosen)


if __name__ == "__main__":
    main()
