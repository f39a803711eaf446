"""Tells two noisy rings apart, by logistic regression on polynomial features."""

import argparse
import json
import math
import os
import random

import hypertune

Example = tuple[list[float], int]


def make_examples(count: int, degree: int, seed: int) -> list[Example]:
    rng = random.Random(seed)
    powers = [(i, j) for i in range(degree + 1) for j in range(degree + 1 - i)]
    examples = []
    for _ in range(count):
        label = rng.randrange(2)
        angle, radius = rng.uniform(0, math.tau), rng.gauss(0.5 + label / 2, 0.12)
        x, y = radius * math.cos(angle), radius * math.sin(angle)
        examples.append(([x**i * y**j for i, j in powers], label))
    return examples


def predict(weights: list[float], features: list[float]) -> float:
    score = sum(w * f for w, f in zip(weights, features))
    return (1 + math.tanh(score / 2)) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job-dir", required=True)
    parser.add_argument("--learning-rate", type=float, default=0.1)
    parser.add_argument("--degree", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()

    train = make_examples(400, args.degree, seed=0)
    test = make_examples(400, args.degree, seed=1)
    weights = [0.0] * len(train[0][0])
    tuner = hypertune.HyperTune()
    for epoch in range(1, args.epochs + 1):
        for features, label in train:
            step = args.learning_rate * (label - predict(weights, features))
            weights = [w + step * f for w, f in zip(weights, features)]
        right = sum(round(predict(weights, f)) == label for f, label in test)
        tuner.report_hyperparameter_tuning_metric(
            hyperparameter_metric_tag="accuracy",
            metric_value=right / len(test),
            global_step=epoch,
        )

    os.makedirs(args.job_dir, exist_ok=True)
    with open(os.path.join(args.job_dir, "model.json"), "w") as file:
        json.dump({"degree": args.degree, "weights": weights}, file)


if __name__ == "__main__":
    main()
