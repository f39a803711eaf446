"""Optuna's stored runs: a line of JSON each."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from features import simulation
from features.simulation import Losses
from features.tasks.task import Task

STORED = Path(__file__).parent / "results" / "optuna-gp.jsonl"
TRIALS = 60
SEEDS = 20


def read() -> dict[tuple[str, int], Losses]:
    """The winners of each task and seed."""
    lines = STORED.read_text().splitlines() if STORED.exists() else []
    return {(r["task"], r["seed"]): r["winners"] for r in map(json.loads, lines)}


def complete(tasks: Mapping[str, Task], seeds: int = SEEDS) -> None:
    """Stores each missing run as it ends, a seed at a time: it can be interrupted."""
    stored = read()
    for seed in range(seeds):
        for name, task in tasks.items():
            if (name, seed) not in stored:
                _compute(name, task, seed)


def _compute(name: str, task: Task, seed: int) -> None:
    # Only missing runs need Optuna and PyTorch.
    from features.optuna_gp import VERSION, OptunaGp

    start = time.process_time()
    outcomes = simulation.run(OptunaGp(task, seed), task, TRIALS, seed)
    found = simulation.winners(task, outcomes)
    winners = [[float(f"{loss:.9g}") for loss in row] for row in found]
    run = {"task": name, "seed": seed, "version": VERSION, "winners": winners}
    with open(STORED, "a") as file:
        file.write(json.dumps(run, separators=(",", ":")) + "\n")
    spent = time.process_time() - start
    print(f"optuna-gp: {name}, seed {seed}, {spent:.1f} s", file=sys.stderr)
