"""Stored runs: a line of JSON each, in a file for each optimizer."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from quality.simulation import Improvement

STORED = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Setting:
    workers: int
    budget: int


ONE_WORKER = Setting(workers=1, budget=60)
FIVE_WORKERS = Setting(workers=5, budget=60)
TEN_TRIALS = Setting(workers=5, budget=10)


@dataclass(frozen=True)
class Run:
    task: str
    workers: int
    budget: int
    seed: int
    version: str
    improvements: list[Improvement]

    @property
    def setting(self) -> Setting:
        return Setting(self.workers, self.budget)


def read(folder: Path, optimizer: str) -> list[Run]:
    path = folder / f"{optimizer}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return [Run(**json.loads(line)) for line in lines]


def append(folder: Path, optimizer: str, run: Run) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rounded = [(trials, float(f"{loss:.8g}")) for trials, loss in run.improvements]
    line = json.dumps({**asdict(run), "improvements": rounded}, separators=(",", ":"))
    with open(folder / f"{optimizer}.jsonl", "a") as file:
        file.write(line + "\n")
