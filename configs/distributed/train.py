"""Fits a small network with data-parallel replicas, which find each other through
MASTER_ADDR, MASTER_PORT, RANK and WORLD_SIZE."""

import argparse
from pathlib import Path

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel


def ripples(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """A smooth surface with a variance of about 0.9."""
    x = torch.rand(count, 2) * 4 - 2
    return x, (torch.sin(2 * x[:, 0]) + x[:, 1] ** 2 / 2)[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--hidden", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--model", type=Path, required=True)
    args = parser.parse_args()

    distributed.init_process_group("gloo")
    rank, replicas = distributed.get_rank(), distributed.get_world_size()
    torch.manual_seed(0)
    x, y = (tensor[rank::replicas] for tensor in ripples(2048))
    x_val, y_val = ripples(512)
    print(f"replica {rank} of {replicas} has {len(x)} rows")

    network = nn.Sequential(
        nn.Linear(2, args.hidden), nn.ReLU(), nn.Linear(args.hidden, 1)
    )
    model = DistributedDataParallel(network)
    optimizer = torch.optim.Adam(model.parameters(), lr=args.lr)
    mse = nn.MSELoss()
    for epoch in range(1, args.epochs + 1):
        for batch in torch.randperm(len(x)).split(64):
            optimizer.zero_grad()
            mse(model(x[batch]), y[batch]).backward()
            optimizer.step()
        # Every replica prints this, and Kriger reads the chief's.
        with torch.no_grad():
            print(f"epoch={epoch} val_mse={mse(network(x_val), y_val).item():.6f}")

    if rank == 0:
        args.model.parent.mkdir(parents=True, exist_ok=True)
        torch.save(network.state_dict(), args.model)
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
