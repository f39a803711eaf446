"""Writes the hypertune file, which docs/metrics.md describes."""

from __future__ import annotations

import collections
import json
import os
import time
from typing import Any

# A reader takes the whole file each time, so it is kept short.
_LINES_KEPT = 100


class HyperTune:
    def __init__(self) -> None:
        self.metric_path = os.environ.get("CLOUD_ML_HP_METRIC_FILE") or os.devnull
        self.trial_id = os.environ.get("CLOUD_ML_TRIAL_ID", "0")
        self._lines: collections.deque[str] = collections.deque(maxlen=_LINES_KEPT)

    def report_hyperparameter_tuning_metric(
        self,
        hyperparameter_metric_tag: str,
        metric_value: Any,
        global_step: Any = None,
        checkpoint_path: str = "",
    ) -> None:
        tag = hyperparameter_metric_tag or "training/hptuning/metric"
        entry = {
            tag: repr(float(metric_value)),
            "global_step": str(int(global_step or 0)),
            "trial": self.trial_id,
            "timestamp": time.time(),
            "checkpoint_path": str(checkpoint_path),
        }
        self._lines.append(json.dumps(entry, sort_keys=True) + "\n")
        with open(self.metric_path, "w") as file:
            file.writelines(self._lines)
