"""Fits a noisy wave with a row of Gaussian bumps."""

import argparse
import json
import math
import os
import random

import hypertune

Example = tuple[list[float], float]


def make_examples(count: int, bumps: int, seed: int) -> list[Example]:
    rng = random.Random(seed)
    examples = []
    for _ in range(count):
        x = rng.random()
        heights = [math.exp(-((x * (bumps - 1) - i) ** 2)) for i in range(bumps)]
        examples.append((heights, math.sin(12 * x) + rng.gauss(0, 0.1)))
    return examples


def residual(weights: list[float], example: Example) -> float:
    heights, target = example
    return sum(w * h for w, h in zip(weights, heights)) - target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optimizer", choices=["sgd", "adagrad"], required=True)
    parser.add_argument("--learning_rate", type=float, required=True)
    parser.add_argument("--bumps", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()

    train = make_examples(200, args.bumps, seed=0)
    test = make_examples(200, args.bumps, seed=1)
    weights, squares = [0.0] * args.bumps, [1.0] * args.bumps
    tuner = hypertune.HyperTune()
    for epoch in range(1, args.epochs + 1):
        for example in train:
            error = residual(weights, example)
            for i, height in enumerate(example[0]):
                if args.optimizer == "adagrad":
                    squares[i] += (error * height) ** 2
                weights[i] -= args.learning_rate * error * height / squares[i] ** 0.5
        rmse = math.sqrt(sum(residual(weights, e) ** 2 for e in test) / len(test))
        tuner.report_hyperparameter_tuning_metric(
            hyperparameter_metric_tag="rmse", metric_value=rmse, global_step=epoch
        )

    folder = os.environ["AIP_MODEL_DIR"]
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "weights.json"), "w") as file:
        json.dump(weights, file)


if __name__ == "__main__":
    main()
