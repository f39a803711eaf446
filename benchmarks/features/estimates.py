"""Means over seeds, and their bootstrap intervals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from quality.scores import FLOOR, RESAMPLES, Array, Estimate


def means(runs: Array, stream: int) -> Array:
    """The mean over the first axis, and then that of each bootstrap sample."""
    random = np.random.default_rng(stream)
    samples = random.integers(len(runs), size=(RESAMPLES, len(runs)))
    return np.concatenate([[runs.mean(axis=0)], runs[samples].mean(axis=1)])


def ratio(pairs: Sequence[tuple[Array, Array]]) -> Array:
    """Over tasks, the geometric mean of the first runs' mean over the second's.

    The first may have a column for each number of trials. Rows are as `means`'.
    """
    logarithms = [
        np.log(np.maximum(means(own, 2 * i).T / means(other, 2 * i + 1), FLOOR))
        for i, (own, other) in enumerate(pairs)
    ]
    combined: Array = np.exp(np.mean(logarithms, axis=0)).T
    return combined


def estimate(values: Array) -> Estimate:
    return Estimate(float(values[0]), values[1:])
