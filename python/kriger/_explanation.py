"""What a study's trials show about its parameters."""

from __future__ import annotations

from typing import Any, NamedTuple

from kriger import _protos, _values
from kriger._protos import Message


class ValueSet(NamedTuple):
    """Some of a parameter's values: a range, in which None is open, or a list."""

    parameter: str
    min_value: float | None
    max_value: float | None
    values: list[Any]


class ParameterFinding(NamedTuple):
    # The share of the metric's variance over the space in which the parameter
    # has a part, with a 90% interval; and the share that is due to it alone.
    importance: float
    importance_low: float
    importance_high: float
    main_effect: float
    # Where the metric stays near its best.
    good: ValueSet | None
    # "LOWER" or "UPPER", if the metric is still improving at that bound.
    pressed_bound: str | None
    # A wider bound, and the KEY=VALUE for `kriger update --set` that gives it.
    wider_bound: float | None
    widening: str | None


class FailureRegion(NamedTuple):
    """A part of the space in which trials fail more often than chance explains."""

    conditions: list[ValueSet]
    trials_inside: int
    failed_inside: int
    trials_outside: int
    failed_outside: int
    reason: str


class Outlook(NamedTuple):
    """What more trials are likely to bring."""

    # "LIKELY_TO_HELP", "UNCLEAR" or "UNLIKELY_TO_HELP".
    verdict: str
    reason: str
    trials_since_best: int
    expected_gain: float | None


class Explanation(NamedTuple):
    """Printing it shows the findings and the caveats."""

    metric: str
    trial_count: int
    # By name, the most important first. Empty while the evidence is thin.
    parameters: dict[str, ParameterFinding]
    failures: list[FailureRegion]
    # None for a metric that is no objective.
    outlook: Outlook | None
    # Sentences: what the evidence supports, and what could not be said.
    findings: list[str]
    caveats: list[str]
    # The rank correlation of the results with the model's held-out predictions.
    fit: float | None
    # The deviation of repeated results near the best, if noise is evident.
    noise: float | None

    def __str__(self) -> str:
        return "\n".join(self.findings + self.caveats) or "Nothing stands out."


def read_explanation(message: Message) -> Explanation:
    return Explanation(
        metric=message.metric,
        trial_count=message.trial_count,
        parameters={found.parameter: _finding(found) for found in message.parameters},
        failures=[_region(region) for region in message.failures],
        outlook=_outlook(message.outlook) if message.HasField("outlook") else None,
        findings=list(message.findings),
        caveats=list(message.caveats),
        fit=_optional(message, "fit"),
        noise=_optional(message, "noise"),
    )


def _optional(message: Message, field: str) -> float | None:
    return float(getattr(message, field)) if message.HasField(field) else None


def _value_set(message: Message) -> ValueSet:
    return ValueSet(
        message.parameter,
        _optional(message, "min_value"),
        _optional(message, "max_value"),
        [_values.read_value(value) for value in message.values],
    )


def _finding(message: Message) -> ParameterFinding:
    bound = _protos.enum_name(message, "pressed_bound")
    return ParameterFinding(
        importance=message.importance,
        importance_low=message.importance_low,
        importance_high=message.importance_high,
        main_effect=message.main_effect,
        good=_value_set(message.good) if message.HasField("good") else None,
        pressed_bound=bound if message.pressed_bound else None,
        wider_bound=_optional(message, "wider_bound"),
        widening=message.widening or None,
    )


def _region(message: Message) -> FailureRegion:
    return FailureRegion(
        conditions=[_value_set(condition) for condition in message.conditions],
        trials_inside=message.trials_inside,
        failed_inside=message.failed_inside,
        trials_outside=message.trials_outside,
        failed_outside=message.failed_outside,
        reason=message.reason,
    )


def _outlook(message: Message) -> Outlook:
    return Outlook(
        verdict=_protos.enum_name(message, "verdict"),
        reason=message.reason,
        trials_since_best=message.trials_since_best,
        expected_gain=_optional(message, "expected_gain"),
    )
