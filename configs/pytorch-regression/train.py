"""Fits a regression network, written as for AI Platform Training."""

import argparse
from pathlib import Path

import hypertune
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def friedman_data(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Friedman's first problem, scaled to about unit variance.

    Five of the ten inputs matter. The noise alone gives an MSE of 0.04.
    """
    x = torch.rand(count, 10)
    y = (
        10 * torch.sin(torch.pi * x[:, 0] * x[:, 1])
        + 20 * (x[:, 2] - 0.5) ** 2
        + 10 * x[:, 3]
        + 5 * x[:, 4]
        + torch.randn(count)
    )
    return (x - 0.5) * 12**0.5, (y[:, None] - 14.4) / 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--momentum", type=float, default=0.5)
    parser.add_argument("--hidden-layer-size", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--job-dir", type=Path, required=True)
    args = parser.parse_args()

    torch.manual_seed(0)
    batches = DataLoader(
        TensorDataset(*friedman_data(4000)), batch_size=32, shuffle=True
    )
    x_val, y_val = friedman_data(1000)
    size = args.hidden_layer_size
    model = nn.Sequential(nn.Linear(10, size), nn.ReLU(), nn.Linear(size, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=args.lr, momentum=args.momentum)
    mse = nn.MSELoss()

    tuner = hypertune.HyperTune()
    for epoch in range(1, args.epochs + 1):
        for x, y in batches:
            optimizer.zero_grad()
            mse(model(x), y).backward()
            optimizer.step()
        with torch.no_grad():
            val_mse = mse(model(x_val), y_val).item()
        print(f"epoch {epoch}: the validation MSE is {val_mse:.4f}")
        tuner.report_hyperparameter_tuning_metric(
            hyperparameter_metric_tag="val_mse", metric_value=val_mse, global_step=epoch
        )

    args.job_dir.mkdir(parents=True, exist_ok=True)
    torch.save(model.state_dict(), args.job_dir / "model.pt")


if __name__ == "__main__":
    main()
