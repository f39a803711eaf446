"""A callback for Hugging Face: `Trainer(..., callbacks=[KrigerCallback()])`."""

from __future__ import annotations

from typing import Any

import torch
from transformers import TrainerCallback

from kriger._callbacks import report_logs
from kriger._trial import Trial


class KrigerCallback(TrainerCallback):
    """Reports all that the Trainer logs, and stops it when told to.

    The step is `global_step`, and evaluations have names such as eval_loss.

    Args:
        trial: By default the one that `kriger.report` speaks for, if any.
    """

    def __init__(self, trial: Trial | None = None) -> None:
        super().__init__()
        self._trial = trial

    def on_log(
        self,
        args: Any,
        state: Any,
        control: Any,
        logs: dict[str, Any] | None = None,
        **others: Any,
    ) -> None:
        stop = [
            state.is_world_process_zero
            and report_logs(logs, state.global_step, self._trial)
        ]
        # Every process must stop at the same step.
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.broadcast_object_list(stop)
        if stop[0]:
            control.should_training_stop = True
