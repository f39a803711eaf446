"""Kriger's Gaussian process, through the Python client and a server."""

from __future__ import annotations

from typing import Any

import kriger
from stopping.simulation import BUDGET
from stopping.tables import ROWS, STEPS, Table
from stopping.tuners.tuner import NearestRows, Tuner


class KrigerGp(Tuner):
    version = kriger.__version__

    def __init__(self, table: Table, seed: int, rule: str) -> None:
        """With an empty `rule`, no trial is stopped, so their number is known."""
        self._nearest = NearestRows(table)
        settings: dict[str, Any] = {
            "goal": "MINIMIZE",
            "hyperparameterMetricTag": "loss",
            "maxTrials": ROWS if rule else BUDGET // STEPS,
            "seed": seed,
            "params": [
                {"parameterName": name, "type": "DOUBLE", "minValue": 0, "maxValue": 1}
                for name in self._nearest.names
            ],
        }
        if rule:
            settings["earlyStopping"] = {"rule": rule}
        self._client = kriger.Client()
        self._study = self._client.create_study({"hyperparameters": settings})
        self._trials: dict[int, kriger.Trial] = {}

    def _choose_row(self, trial: kriger.Trial) -> int:
        return self._nearest.take([trial.params[name] for name in self._nearest.names])

    def ask(self) -> int:
        trial = self._study.ask()
        assert trial is not None, "the steps run out before the trials"
        row = self._choose_row(trial)
        self._trials[row] = trial
        return row

    def report(self, row: int, step: int, loss: float) -> bool:
        return self._trials[row].report({"loss": loss}, step)

    def end(self, row: int, finished: bool) -> None:
        self._trials.pop(row).complete()

    def close(self) -> None:
        self._study.delete()
        self._client.close()
