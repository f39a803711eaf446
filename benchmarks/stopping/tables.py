"""Tables of learning curves: a row for each point, a loss for each step."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROWS = 1000
STEPS = 50
RECORDED_FOLDER = Path(__file__).parent / "curves"
RECORDED = [
    "boosting/diabetes",
    "boosting/friedman",
    "network/digits",
    "network/friedman",
]
_TASKSET_PREFIX = "FixedTextRNNClassification_imdb_"


@dataclass(frozen=True)
class Table:
    # FAMILY/NAME
    name: str
    # In the unit cube, on the scales on which they were drawn.
    points: Array
    curves: Array

    def rank(self, row: int) -> int:
        """By final loss, from 1. A curve that ends in NaN comes last."""
        finals = np.nan_to_num(self.curves[:, -1], nan=np.inf, posinf=np.inf)
        return 1 + int((finals < finals[row]).sum())


def load_recorded(name: str) -> Table:
    with np.load(RECORDED_FOLDER / f"{name.replace('/', '-')}.npz") as stored:
        return Table(name, stored["points"], stored["curves"].astype(float))


def _load_taskset_file(path: Path) -> Table:
    rows = json.loads(path.read_text())
    logs = np.log(
        [
            [1 - v if key.startswith("beta") else v for key, v in row["hp"].items()]
            for row in rows
        ]
    )
    points = (logs - logs.min(0)) / np.ptp(logs, axis=0)
    # The first value is that of the untrained network.
    curves = np.array([row["valid"]["loss"][1:] for row in rows], float)
    if curves.shape != (ROWS, STEPS):
        raise ValueError(f"{path} has {curves.shape} losses, not {(ROWS, STEPS)}")
    return Table("taskset/" + path.stem.removeprefix(_TASKSET_PREFIX), points, curves)


def load_taskset(folder: Path) -> list[Table]:
    paths = sorted(folder.glob("*.json"))
    if not paths:
        raise ValueError(f"{folder} holds no TaskSet table (*.json)")
    return [_load_taskset_file(path) for path in paths]
