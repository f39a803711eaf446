"""Logistic regression on two clouds of synthetic points, as a PAI script."""

import argparse
import csv
import json
import math
import os
from pathlib import Path

Example = tuple[list[float], int]


def read_channel(variable: str) -> list[Example]:
    examples = []
    for path in sorted(Path(os.environ[variable]).glob("*.csv")):
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                features = [1.0, float(row["x"]), float(row["y"])]
                examples.append((features, int(row["label"])))
    return examples


def probability(weights: list[float], features: list[float]) -> float:
    score = sum(w * f for w, f in zip(weights, features))
    return 0.5 + 0.5 * math.tanh(score / 2)


def log_loss(weights: list[float], examples: list[Example]) -> float:
    chances = (abs(1 - label - probability(weights, f)) for f, label in examples)
    return -sum(math.log(max(chance, 1e-12)) for chance in chances) / len(examples)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--learning_rate", type=float, default=0.01)
    parser.add_argument("--l2", type=float, default=0.0)
    parser.add_argument("--epochs", type=int, default=5)
    args = parser.parse_args()
    train, test = read_channel("PAI_INPUT_TRAIN"), read_channel("PAI_INPUT_TEST")

    weights = [0.0, 0.0, 0.0]
    for epoch in range(1, args.epochs + 1):
        for features, label in train:
            error = probability(weights, features) - label
            weights = [
                w - args.learning_rate * (error * f + args.l2 * w)
                for w, f in zip(weights, features)
            ]
        print(f"After {epoch} epochs the test loss is {log_loss(weights, test):.5f}")

    Path(os.environ["PAI_OUTPUT_MODEL"], "weights.json").write_text(json.dumps(weights))


if __name__ == "__main__":
    main()
