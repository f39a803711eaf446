"""Stored runs: a file for each contender, a line for each table and setting."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

STORED = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Runs:
    table: str
    workers: int
    version: str
    # By seed, from 0.
    ranks: list[int]
    trials: list[int]


def read(contender: str) -> list[Runs]:
    path = STORED / f"{contender}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return [Runs(**json.loads(line)) for line in lines]


def store(contender: str, runs: Runs) -> None:
    """Replaces any runs of the same table and workers."""
    by_key = {(r.table, r.workers): r for r in [*read(contender), runs]}
    lines = [
        json.dumps(asdict(by_key[key]), separators=(",", ":")) + "\n"
        for key in sorted(by_key)
    ]
    STORED.mkdir(exist_ok=True)
    (STORED / f"{contender}.jsonl").write_text("".join(lines))
