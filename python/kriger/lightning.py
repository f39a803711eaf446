"""A callback for Lightning: `Trainer(callbacks=[KrigerCallback()])`."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from kriger._callbacks import report_logs
from kriger._trial import Trial

# The library has two names, whose classes do not mix.
_USES_OLD_NAME = "pytorch_lightning" in sys.modules and "lightning" not in sys.modules
_Callback: Any = importlib.import_module(
    "pytorch_lightning" if _USES_OLD_NAME else "lightning.pytorch"
).Callback


class KrigerCallback(_Callback):
    """Reports what is logged after each validation, and stops when told to.

    Without validation it reports after each epoch. The step is `global_step`.

    Args:
        trial: By default the one that `kriger.report` speaks for, if any.
    """

    def __init__(self, trial: Trial | None = None) -> None:
        super().__init__()
        self._trial = trial

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        if not trainer.sanity_checking:
            self._report(trainer)

    def on_train_epoch_end(self, trainer: Any, module: Any) -> None:
        if not trainer.enable_validation:
            self._report(trainer)

    def _report(self, trainer: Any) -> None:
        logs = trainer.callback_metrics
        stop = trainer.is_global_zero and report_logs(
            logs, trainer.global_step, self._trial
        )
        # Every process must stop at the same step.
        if trainer.strategy.broadcast(stop):
            trainer.should_stop = True
