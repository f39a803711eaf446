"""Fits a polynomial to a noisy wave, with nothing but the standard library.

It keeps a checkpoint, so a trial that is preempted carries on where it was.
"""

import argparse
import json
import math
import os
import random
from pathlib import Path

EPOCHS = 20

Samples = list[tuple[list[float], float]]


def make_samples(count: int, degree: int, seed: int) -> Samples:
    """Each has the values of the Chebyshev polynomials at a point, and a target."""
    rng = random.Random(seed)
    points = [rng.uniform(-1, 1) for _ in range(count)]
    return [
        (
            [math.cos(k * math.acos(x)) for k in range(degree + 1)],
            math.sin(4 * x) + rng.gauss(0, 0.1),
        )
        for x in points
    ]


def error(weights: list[float], features: list[float], target: float) -> float:
    return sum(w * f for w, f in zip(weights, features)) - target


def train_epoch(weights: list[float], samples: Samples, lr: float) -> list[float]:
    for features, target in samples:
        step = lr * error(weights, features, target) / len(weights)
        weights = [w - step * f for w, f in zip(weights, features)]
    return weights


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, default=0.1)
    parser.add_argument("--degree", type=int, default=5)
    args = parser.parse_args()
    training = make_samples(100, args.degree, seed=1)
    validation = make_samples(100, args.degree, seed=2)

    checkpoint = Path(os.environ.get("KRIGER_TRIAL_DIR", "."), "checkpoint.json")
    done, weights = 0, [0.0] * (args.degree + 1)
    if checkpoint.exists():
        done, weights = json.loads(checkpoint.read_text())
    for epoch in range(done + 1, EPOCHS + 1):
        weights = train_epoch(weights, training, args.lr)
        loss = sum(error(weights, *sample) ** 2 for sample in validation) / 100
        print(f"epoch={epoch} val_loss={loss}", flush=True)
        draft = checkpoint.with_suffix(".part")
        draft.write_text(json.dumps([epoch, weights]))
        draft.replace(checkpoint)


if __name__ == "__main__":
    main()
