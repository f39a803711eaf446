"""The benchmark's tables, in Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from stopping import fixed_trials
from stopping.results import Runs
from stopping.runner import CONTENDERS
from stopping.tables import Array, Table

RESAMPLES = 2000
# By contender.
Results = Mapping[str, Sequence[Runs]]


def family(table_name: str) -> str:
    return table_name.partition("/")[0]


def _markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ranks(runs: Sequence[Runs], names: Sequence[str], workers: int) -> Array:
    """For each seed, the mean rank over these tables; empty if one was not run."""
    by_name = {r.table: r.ranks for r in runs if r.workers == workers}
    if not by_name.keys() >= set(names):
        return np.empty(0)
    return np.asarray(np.mean([by_name[name] for name in names], axis=0))


def _resampled_means(by_seed: Array) -> Array:
    """Contenders draw the same seeds, so their resamples are paired."""
    seeds = np.random.default_rng(0).integers(
        len(by_seed), size=(RESAMPLES, len(by_seed))
    )
    return np.asarray(by_seed[seeds].mean(axis=1))


def _estimate(value: float, resampled: Array, digits: int) -> str:
    low, high = np.quantile(resampled, [0.05, 0.95])
    return f"{value:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def _ratio(own: Array, peers: Sequence[Array]) -> str:
    best = min(
        (peer for peer in peers if len(peer)), key=lambda peer: float(peer.mean())
    )
    resampled = _resampled_means(own) / _resampled_means(best)
    return "**" + _estimate(own.mean() / best.mean(), resampled, 2) + "**"


def by_family(
    results: Results,
    tables: Sequence[Table],
    workers: int,
    own: str,
    rivals: Mapping[str, Sequence[str]],
) -> str:
    """Mean ranks, and the ratio of `own` to the best in each group of rivals."""
    families: dict[str, list[str]] = {}
    for table in tables:
        families.setdefault(family(table.name), []).append(table.name)
    cells = {
        contender: [ranks(runs, names, workers) for names in families.values()]
        for contender, runs in results.items()
    }
    rows = [
        [CONTENDERS[contender].title]
        + [
            _estimate(r.mean(), _resampled_means(r), 1) if len(r) else "not run"
            for r in row
        ]
        for contender, row in cells.items()
    ]
    for title, group in rivals.items():
        ratios = [
            _ratio(mine, [cells[rival][column] for rival in group])
            for column, mine in enumerate(cells[own])
        ]
        rows.append([f"Ratio to {title}", *ratios])
    heading = [f"Mean rank, {workers} at a time", *(f"`{f}`" for f in families)]
    return _markdown(heading, rows)


def by_table(results: Results, tables: Sequence[Table], workers: Sequence[int]) -> str:
    def cell(runs: Sequence[Runs], name: str) -> str:
        return " / ".join(f"{ranks(runs, [name], w).mean():.1f}" for w in workers)

    heading = [f"Mean rank, {' / '.join(map(str, workers))} at a time"]
    heading += [CONTENDERS[contender].title for contender in results]
    rows = (
        [f"`{table.name}`", *(cell(runs, table.name) for runs in results.values())]
        for table in tables
    )
    return _markdown(heading, rows)


def bargains(tables: list[Table], budgets: Sequence[int], seeds: int) -> str:
    def cell(rule: str, trials: int) -> str:
        bargain = fixed_trials.measure(rule, tables, trials, seeds)
        return f"{bargain.winners_kept:.0%} for {bargain.steps_used:.0%}"

    heading = ["Winners kept, for steps used", *(f"{n} trials" for n in budgets)]
    rows = (
        [f"`{rule}`", *(cell(rule, trials) for trials in budgets)]
        for rule in ("FORECAST", "MEDIAN", "ASHA")
    )
    return _markdown(heading, rows)
