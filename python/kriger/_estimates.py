"""What reruns and the model say of a trial's true value."""

from __future__ import annotations

from typing import NamedTuple

from kriger._protos import Message


class Estimate(NamedTuple):
    value: float
    # A 95% interval; None when one result is all there is.
    low: float | None
    high: float | None


class Confirmation(NamedTuple):
    """The reruns of one trial with fresh seeds."""

    trial_id: int
    run_ids: list[int]
    succeeded: int
    failed: int
    unfinished: int
    # For each objective and constrained metric, without the trial's own result.
    means: dict[str, Estimate]
    # The metricConstraints that those means break.
    violations: list[str]


class Confirmations(NamedTuple):
    # The best mean first.
    trials: list[Confirmation]
    # Whether the first is better than the others beyond doubt, in words.
    verdict: str


def read_estimate(message: Message) -> Estimate:
    if not message.HasField("low"):
        return Estimate(message.value, None, None)
    return Estimate(message.value, message.low, message.high)


def read_confirmations(response: Message) -> Confirmations:
    trials = [
        Confirmation(
            trial_id=own.trial_id,
            run_ids=list(own.run_ids),
            succeeded=own.succeeded,
            failed=own.failed,
            unfinished=own.unfinished,
            means={name: read_estimate(own.means[name]) for name in sorted(own.means)},
            violations=list(own.violations),
        )
        for own in response.confirmations
    ]
    return Confirmations(trials, response.verdict)
