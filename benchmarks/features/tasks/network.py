"""A formula shaped like tuning a large network, whose loss is noisy."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from features.tasks.task import Metrics, Outcome
from quality.space import Parameter, Params

SPACE = (
    Parameter("lr", 1e-5, 1, log=True),
    Parameter("heads", 1, 32, log=True, whole=True),
    Parameter("depth", 2, 24, whole=True),
    Parameter("log2_batch", 3, 10, whole=True),
    Parameter("dropout", 0, 0.6),
    Parameter("activation", choices=("relu", "gelu", "tanh")),
)
_PENALTY = {"relu": 0.03, "gelu": 0.0, "tanh": 0.15}
_SLOWDOWN = {"relu": 1.0, "gelu": 1.25, "tanh": 1.1}


@dataclass(frozen=True)
class Network:
    """The best learning rate falls with the model's size, and rises with the batch."""

    lr: float = 0.005
    batch: float = 128
    dropout: float = 0.12
    # What overfitting costs, which makes a model of middling size the best.
    overfitting: float = 0
    unit: float = 1

    def _best_lr(self, width: float, depth: float, batch: float) -> float:
        return float(self.lr * (batch / 64) ** 0.3 * math.sqrt(1536 / width / depth))

    def metrics(self, params: Params) -> Metrics:
        lr, heads, depth, log2_batch, dropout = (
            float(params[p.name]) for p in SPACE[:5]
        )
        width, batch, activation = 64 * heads, 2**log2_batch, str(params["activation"])
        miss = math.log(lr / self._best_lr(width, depth, batch))
        loss = (
            1.5
            + 25 * (width**2 * depth) ** -0.22
            + self.overfitting * (width**2 * depth) ** 0.22
            + 0.02 * math.log(width / depth / 100) ** 2
            + (0.12 if miss > 0 else 0.04) * miss**2
            + 0.03 * math.log(batch / self.batch) ** 2
            + 1.5 * (dropout - self.dropout) ** 2
            + _PENALTY[activation]
        )
        return {
            "loss": self.unit * loss,
            "ms": depth * (0.3 + width**2 / 4e5) * _SLOWDOWN[activation],
            "gigabytes": 0.5 + depth * width * (200 * width + 4096 * batch) / 1e9,
        }

    def evaluate(self, params: Params, random: np.random.Generator) -> Outcome:
        true = self.metrics(params)
        noisy = true["loss"] + 0.005 * self.unit * random.normal()
        return Outcome({**true, "loss": noisy}, true, seconds=true["ms"])

    def contenders(self) -> list[Metrics]:
        """Each architecture and batch, at its best learning rate and dropout."""
        shapes = itertools.product(range(1, 33), range(2, 25), range(3, 11), _PENALTY)
        return [
            self.metrics(
                {
                    "lr": self._best_lr(64 * heads, depth, 2**log2_batch),
                    "heads": heads,
                    "depth": depth,
                    "log2_batch": log2_batch,
                    "dropout": self.dropout,
                    "activation": activation,
                }
            )
            for heads, depth, log2_batch, activation in shapes
        ]
