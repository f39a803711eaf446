"""Tasks shaped like training: the optimum lies beside divergence and crashes."""

from __future__ import annotations

import math

import numpy as np

from quality.space import Parameter, Params
from quality.tasks.task import CRASH, Outcome, Task


def momentum_descent() -> Task:
    """Real gradient descent with momentum on an ill-conditioned quadratic.

    A higher learning rate is better up to the limit of stability. Just past it
    the loss is huge, and then it overflows.
    """
    space = (
        Parameter("lr", 1e-4, 10, log=True),
        Parameter("momentum", 0, 0.99),
        Parameter("warmup", 1, 50, log=True, whole=True),
        Parameter("weight_decay", 1e-6, 0.1, log=True),
    )
    curvature = np.geomspace(1e-3, 8, 30)
    steps = 100

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        lr, momentum, warmup, decay = (float(params[p.name]) for p in space)
        weights = np.zeros(len(curvature), np.float32)
        velocity = np.zeros_like(weights)
        with np.errstate(all="ignore"):
            for step in range(1, steps + 1):
                velocity *= momentum
                velocity += curvature * (weights - 1) + decay * weights
                weights -= lr * min(1, step / warmup) * velocity
            loss = float(np.mean(np.sqrt(curvature) * (weights - 1) ** 2))
        return (
            Outcome(loss, loss) if math.isfinite(loss) else Outcome(math.nan, math.inf)
        )

    return Task(space, evaluate, ceiling=float(np.mean(np.sqrt(curvature))))


def scaling_law() -> Task:
    """A formula for a large network's loss, with noise.

    Larger models are better until they run out of memory, and higher learning
    rates until they diverge, at a rate that falls with the model's size.
    """
    space = (
        Parameter("lr", 1e-5, 1, log=True),
        Parameter("width", 64, 4096, log=True, whole=True),
        Parameter("depth", 2, 24, whole=True),
        Parameter("batch", 8, 1024, log=True, whole=True),
        Parameter("dropout", 0, 0.6),
        Parameter("activation", choices=("relu", "gelu", "tanh")),
    )
    penalty = {"relu": 0.03, "gelu": 0.0, "tanh": 0.15}

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        lr, width, depth, batch, dropout = (float(params[p.name]) for p in space[:5])
        if width * depth * (width + 8 * batch) > 2.5e7:
            return CRASH
        stable = 0.02 * (batch / 64) ** 0.3 * (256 / width) ** 0.5 * (6 / depth) ** 0.5
        if lr > stable:
            return Outcome(1e12 if lr < 3 * stable else math.nan, math.inf)
        true = (
            1.5
            + 25 * (width**2 * depth) ** -0.22
            + 0.02 * math.log(width / depth / 100) ** 2
            + 0.12 * math.log(stable / lr)
            + 0.03 * math.log(batch / 48) ** 2
            + 1.5 * (dropout - 0.12) ** 2
            + penalty[str(params["activation"])]
        )
        return Outcome(true + 0.005 * random.normal(), true)

    # No closed form is at hand for the optimum, which lies on two constraints.
    return Task(space, evaluate, ceiling=6)
