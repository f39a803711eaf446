"""Pareto fronts of losses, a row for each trial."""

from __future__ import annotations

import numpy as np

from quality.scores import Array


def front_rows(losses: Array) -> list[int]:
    """The rows that no other dominates; of equal ones, the first."""
    rest = np.lexsort(losses.T[::-1])
    front = []
    while len(rest):
        front.append(int(rest[0]))
        rest = rest[(losses[rest] < losses[rest[0]]).any(axis=1)]
    return front


def hypervolume(losses: Array, reference: Array) -> float:
    """The volume that the rows dominate below `reference`, slice by slice."""
    losses = losses[(losses < reference).all(axis=1)]
    losses = losses[np.argsort(losses[:, -1])]
    depths = np.diff(losses[:, -1], append=reference[-1])
    if len(reference) == 2:
        return float(depths @ (reference[0] - np.minimum.accumulate(losses[:, 0])))
    return sum(
        float(depth) * hypervolume(losses[: i + 1, :-1], reference[:-1])
        for i, depth in enumerate(depths)
    )
