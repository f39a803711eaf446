"""Trains models whose learning curves cross, and stores the curves as tables.

Usage: python -m stopping.record [TABLE]...
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from sklearn import datasets
from sklearn.ensemble import GradientBoostingRegressor

from stopping.tables import RECORDED_FOLDER, ROWS, STEPS, Array

# Features and targets, for training and then for validation.
Split = tuple[Array, Array, Array, Array]

TREES_PER_STEP = 2
BATCH = 64
PARAMETERS = 5


def _log_scale(share: float, low: float, high: float) -> float:
    return float(low * (high / low) ** share)


@cache
def _load(name: str) -> Split:
    if name == "friedman":
        x, y = datasets.make_friedman1(900, n_features=8, noise=1, random_state=0)
    else:
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    x = ((x - x.mean(0)) / np.maximum(x.std(0), x.std()))[order].astype(np.float32)
    y = np.eye(10)[y] if name == "digits" else (y[:, None] - y.mean()) / y.std()
    y = y[order].astype(np.float32)
    cut = 5 * BATCH if name == "diabetes" else 8 * BATCH
    return x[:cut], y[:cut], x[cut : cut + 500], y[cut : cut + 500]


def boosting(data: str, point: list[float], seed: int) -> list[float]:
    """A high learning rate leads at first, and then overfits."""
    x, y, held_x, held_y = _load(data)
    model = GradientBoostingRegressor(
        n_estimators=STEPS * TREES_PER_STEP,
        learning_rate=_log_scale(point[0], 0.003, 1),
        max_depth=1 + int(6 * point[1]),
        min_samples_leaf=int(_log_scale(point[2], 1, 40)),
        subsample=0.4 + 0.6 * point[3],
        max_features=0.2 + 0.6 * point[4],
        random_state=seed,
    ).fit(x, y[:, 0])
    losses = [np.mean((p - held_y[:, 0]) ** 2) for p in model.staged_predict(held_x)]
    return losses[TREES_PER_STEP - 1 :: TREES_PER_STEP]


def _loss_and_gradient(outputs: Array, targets: Array) -> tuple[float, Array]:
    """Squared error for one output, and cross-entropy for several."""
    if targets.shape[1] == 1:
        return float(np.mean((outputs - targets) ** 2)), outputs - targets
    logs = outputs - outputs.max(1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(1, keepdims=True))
    return float(-(logs * targets).sum() / len(targets)), np.exp(logs) - targets


def network(data: str, point: list[float], seed: int) -> list[float]:
    """A long warm-up trails at first, and a high rate until it has decayed."""
    x, y, held_x, held_y = _load(data)
    peak_rate = _log_scale(point[0], 0.003, 3)
    warm_up = 0.02 + 0.38 * point[1]
    momentum = 1 - _log_scale(point[2], 0.03, 0.5)
    decay = _log_scale(point[3], 1e-5, 3e-2)
    width = int(_log_scale(point[4], 8, 64))

    rng = np.random.default_rng(seed)
    shapes = [(x.shape[1], width), (width, y.shape[1])]
    first, second = (
        rng.standard_normal(shape, np.float32) / math.sqrt(shape[0]) for shape in shapes
    )
    first_bias, second_bias = (np.zeros(shape[1], np.float32) for shape in shapes)
    weights = [first, first_bias, second, second_bias]
    velocities = [np.zeros_like(weight) for weight in weights]

    def forward(inputs: Array) -> tuple[Array, Array]:
        hidden = np.maximum(inputs @ first + first_bias, 0)
        return hidden, hidden @ second + second_bias

    losses = []
    batches = len(x) // BATCH
    for epoch in range(STEPS):
        for index, rows in enumerate(rng.permutation(len(x)).reshape(batches, BATCH)):
            done = (epoch + (index + 1) / batches) / STEPS
            cosine = (1 + math.cos(math.pi * (done - warm_up) / (1 - warm_up))) / 2
            rate = peak_rate * (done / warm_up if done < warm_up else cosine)
            hidden, outputs = forward(x[rows])
            error = _loss_and_gradient(outputs, y[rows])[1] / BATCH
            back = (error @ second.T) * (hidden > 0)
            gradients = [x[rows].T @ back, back.sum(0), hidden.T @ error, error.sum(0)]
            for weight, velocity, gradient in zip(
                weights, velocities, gradients, strict=True
            ):
                velocity *= momentum
                velocity += gradient + decay * weight
                weight -= rate * velocity
        losses.append(_loss_and_gradient(forward(held_x)[1], held_y)[0])
    return losses


TRAINERS: dict[str, Callable[[list[float], int], list[float]]] = {
    "boosting/diabetes": partial(boosting, "diabetes"),
    "network/digits": partial(network, "digits"),
    "boosting/friedman": partial(boosting, "friedman"),
    "network/friedman": partial(network, "friedman"),
}


def record(name: str) -> None:
    points = np.random.default_rng(0).random((ROWS, PARAMETERS)).astype(np.float32)
    with np.errstate(all="ignore"):
        curves = [TRAINERS[name](p, row) for row, p in enumerate(points.tolist())]
        np.savez_compressed(
            RECORDED_FOLDER / f"{name.replace('/', '-')}.npz",
            points=points,
            curves=np.array(curves, np.float32),
        )


if __name__ == "__main__":
    for table in sys.argv[1:] or TRAINERS:
        record(table)
