"""A callback for XGBoost: `xgboost.train(..., callbacks=[KrigerCallback()])`."""

from __future__ import annotations

from typing import Any

from xgboost.callback import TrainingCallback

from kriger._callbacks import report_logs
from kriger._trial import Trial


class KrigerCallback(TrainingCallback):
    """Reports each round's metrics as DATA-METRIC, and stops when told to.

    Under cross-validation they are the means.

    Args:
        trial: By default the one that `kriger.report` speaks for, if any.
    """

    def __init__(self, trial: Trial | None = None) -> None:
        super().__init__()
        self._trial = trial

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        logs = {
            f"{data}-{metric}": values[-1][0]
            if isinstance(values[-1], tuple)
            else values[-1]
            for data, metrics in evals_log.items()
            for metric, values in metrics.items()
        }
        return report_logs(logs, epoch + 1, self._trial)
