"""A callback for Keras: `model.fit(..., callbacks=[KrigerCallback()])`."""

from __future__ import annotations

from typing import Any

from keras.callbacks import Callback

from kriger._callbacks import report_logs
from kriger._trial import Trial


class KrigerCallback(Callback):
    """Reports each epoch's metrics, from step 1, and stops the fit when told to.

    Args:
        trial: By default the one that `kriger.report` speaks for, if any.
    """

    def __init__(self, trial: Trial | None = None) -> None:
        super().__init__()
        self._trial = trial

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        if report_logs(logs, epoch + 1, self._trial):
            self.model.stop_training = True
