"""Trains a small network on handwritten digits. It knows nothing of Kriger."""

import argparse
import pickle
from pathlib import Path

import hypertune
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=1e-3)
    parser.add_argument("--l2", type=float, default=1e-4)
    parser.add_argument("--hidden-units", type=int, default=64)
    parser.add_argument("--activation", default="relu")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--model-dir", type=Path, default=Path())
    args = parser.parse_args()

    pixels, digits = load_digits(return_X_y=True)
    x_train, x_val, y_train, y_val = train_test_split(
        pixels / 16, digits, test_size=0.3, stratify=digits, random_state=0
    )
    model = MLPClassifier(
        hidden_layer_sizes=[args.hidden_units],
        activation=args.activation,
        alpha=args.l2,
        learning_rate_init=args.lr,
        batch_size=16,
        random_state=0,
    )

    tuner = hypertune.HyperTune()
    for epoch in range(1, args.epochs + 1):
        model.partial_fit(x_train, y_train, classes=range(10))
        accuracy = model.score(x_val, y_val)
        print(f"epoch {epoch}: {accuracy:.1%} of the held-out digits are right")
        tuner.report_hyperparameter_tuning_metric(
            hyperparameter_metric_tag="val_accuracy",
            metric_value=accuracy,
            global_step=epoch,
        )
    args.model_dir.mkdir(parents=True, exist_ok=True)
    (args.model_dir / "model.pickle").write_bytes(pickle.dumps(model))


if __name__ == "__main__":
    main()
