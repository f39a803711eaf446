"""Separates two spirals with random Fourier features. Needs only Python.

More features are more accurate and slower, and the result depends on the seed.
"""

import argparse
import json
import math
import os
import random
import time
from pathlib import Path

Point = tuple[float, float]
Wave = tuple[float, float, float]


def spirals(count: int, rng: random.Random) -> list[tuple[Point, int]]:
    examples = []
    for index in range(count):
        label, radius = index % 2, math.sqrt(rng.random())
        angle = 3 * math.pi * radius + math.pi * label + rng.gauss(0, 0.4)
        examples.append(((radius * math.cos(angle), radius * math.sin(angle)), label))
    return examples


def features(point: Point, waves: list[Wave]) -> list[float]:
    size = math.sqrt(2 / len(waves))
    return [size * math.cos(u * point[0] + v * point[1] + c) for u, v, c in waves]


def logit(weights: list[float], values: list[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--features", type=int, default=64)
    parser.add_argument("--frequency", type=float, default=5)
    parser.add_argument("--lr", type=float, default=0.5)
    parser.add_argument("--examples", type=int, default=400)
    parser.add_argument("--decay", type=float, default=0)
    args = parser.parse_args()

    rng = random.Random(int(os.environ.get("KRIGER_TRIAL_SEED", "0")))
    waves = [
        (rng.gauss(0, args.frequency), rng.gauss(0, args.frequency), rng.uniform(0, 7))
        for _ in range(args.features)
    ]
    training = [(features(x, waves), y) for x, y in spirals(args.examples, rng)]
    start = time.process_time()
    validation = [(features(x, waves), y) for x, y in spirals(400, random.Random(0))]
    microseconds = (time.process_time() - start) / len(validation) * 1e6

    weights = [0.0] * args.features
    for epoch in range(1, 7):
        for values, label in training:
            error = label - (1 + math.tanh(logit(weights, values) / 2)) / 2
            weights = [
                weight + args.lr * (error * value - args.decay * weight)
                for weight, value in zip(weights, values)
            ]
        if folder := os.environ.get("KRIGER_TRIAL_DIR"):
            model = {"waves": waves, "weights": weights}
            Path(folder, "model.json").write_text(json.dumps(model))
        right = sum((logit(weights, x) > 0) == y for x, y in validation)
        print(f"epoch={epoch} accuracy={right / 400} latency={microseconds:.1f}")


if __name__ == "__main__":
    main()
