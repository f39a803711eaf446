"""What the callbacks for training libraries share."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from kriger import _measurements
from kriger._report import report
from kriger._trial import Trial


def report_logs(logs: Mapping[str, Any] | None, step: int, trial: Trial | None) -> bool:
    """As `kriger.report`, but passes over what is not one number."""
    metrics: dict[str, float] = {}
    for name, value in (logs or {}).items():
        with contextlib.suppress(TypeError):
            metrics.update(_measurements.metric_values({name: value}))
    return trial.report(metrics, step) if trial else report(metrics, step)
