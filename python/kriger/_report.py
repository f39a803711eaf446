"""`kriger.report`, and the trial that it speaks for."""

from __future__ import annotations

import contextvars
from typing import TYPE_CHECKING, SupportsIndex

from kriger import _launched, _measurements, _values
from kriger._errors import FailedPreconditionError

if TYPE_CHECKING:
    from kriger._trial import Trial

# The trials whose `with` blocks are open: in this thread or task, and in all.
_entered_here: contextvars.ContextVar[tuple[Trial, ...]] = contextvars.ContextVar(
    "kriger_trials", default=()
)
_entered: list[Trial] = []


def report(metrics: _values.Metrics, step: SupportsIndex | None = None) -> bool:
    """Records metrics of the current trial, and returns whether it should stop.

    The current trial is that of the enclosing `with trial:` block, or else the
    one that Kriger launched this process for. Outside a trial this does nothing
    and returns False. It neither fails nor hangs because the server is away.

    Args:
        metrics: Numbers by name. NumPy and PyTorch scalars will do.
        step: The epoch or iteration. By default, the one after the last.
    """
    if (trial := _current_trial()) is not None:
        return trial.report(metrics, step)
    if (launched := _launched.from_environment()) is not None:
        values = _measurements.metric_values(metrics)
        number = _measurements.step_value(step)
        return bool(values) and launched.report(values, number)
    return False


def enter(trial: Trial) -> None:
    _entered_here.set((*_entered_here.get(), trial))
    _entered.append(trial)


def leave(trial: Trial) -> None:
    _entered_here.set(tuple(t for t in _entered_here.get() if t is not trial))
    _entered.remove(trial)


def _current_trial() -> Trial | None:
    if here := _entered_here.get():
        return here[-1]
    # A thread that was started inside a block does not inherit its context.
    anywhere = _entered.copy()
    if len(anywhere) > 1:
        raise FailedPreconditionError(
            "several trials are open and this thread entered none of them, so "
            "kriger.report cannot tell which is meant: use trial.report"
        )
    return anywhere[0] if anywhere else None
