"""Fits a polynomial to a synthetic, noisy sine, as a UbiOps training function."""

import csv
import json
from typing import Any

Point = tuple[float, float]


def predict(weights: list[float], x: float) -> float:
    return sum(weight * x**power for power, weight in enumerate(weights))


def mean_squared_error(weights: list[float], points: list[Point]) -> float:
    return sum((predict(weights, x) - y) ** 2 for x, y in points) / len(points)


def train(
    training_data: str, parameters: dict[str, Any], context: dict[str, Any]
) -> dict[str, Any]:
    with open(training_data, newline="") as file:
        points = [(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]
    held_out, seen = points[: len(points) // 4], points[len(points) // 4 :]

    weights = [0.0] * (parameters["degree"] + 1)
    for _ in range(parameters["epochs"]):
        for x, y in seen:
            step = parameters.get("learning_rate", 0.1) * (predict(weights, x) - y)
            weights = [w - step * x**power for power, w in enumerate(weights)]

    with open("weights.json", "w") as file:
        json.dump(weights, file)
    with open("predictions.csv", "w", newline="") as file:
        csv.writer(file).writerows((x, y, predict(weights, x)) for x, y in held_out)
    return {
        "artifact": "weights.json",
        "metadata": {"run": context["id"], "points": len(points)},
        "metrics": {
            "train_mse": mean_squared_error(weights, seen),
            "val_mse": mean_squared_error(weights, held_out),
        },
        "additional_output_files": ["predictions.csv"],
    }
