"""What Kriger raises and warns."""

from __future__ import annotations

import warnings
from collections.abc import Iterable


class KrigerError(Exception):
    """The base of every error that comes from the server, or from its absence."""


class InvalidArgumentError(KrigerError, ValueError):
    """A config, a parameter or a metric was refused, and nothing changed."""


class NotFoundError(KrigerError, LookupError):
    """There is no such study or trial."""


class AlreadyExistsError(KrigerError):
    """A study has that name."""


class FailedPreconditionError(KrigerError):
    """The state of the study or the trial does not allow this."""


class AuthenticationError(KrigerError):
    """The token is missing, wrong, or not good for this call."""


class ResourceExhaustedError(KrigerError):
    """The server's disk is full or the request is too large. Nothing changed."""


class UnavailableError(KrigerError, ConnectionError):
    """The server cannot be reached or started, or did not answer in time."""


class ShutDownError(UnavailableError):
    """The server was told to end, so its streams must not start another."""


class JobFailedError(KrigerError):
    """The study or trial that was waited for has failed, or was stopped."""


class WaitTimeoutError(KrigerError, TimeoutError):
    """The study or trial that was waited for goes on."""


class KrigerWarning(UserWarning):
    """Something that does not stop the work, but may not be what was meant."""


_BY_STATUS: dict[str, type[KrigerError]] = {
    "ABORTED": ShutDownError,
    "ALREADY_EXISTS": AlreadyExistsError,
    # A call that this side cancels is read no further, so the server is going down.
    "CANCELLED": UnavailableError,
    "DEADLINE_EXCEEDED": UnavailableError,
    "FAILED_PRECONDITION": FailedPreconditionError,
    "INVALID_ARGUMENT": InvalidArgumentError,
    "NOT_FOUND": NotFoundError,
    "OUT_OF_RANGE": InvalidArgumentError,
    "PERMISSION_DENIED": AuthenticationError,
    "RESOURCE_EXHAUSTED": ResourceExhaustedError,
    "UNAUTHENTICATED": AuthenticationError,
    "UNAVAILABLE": UnavailableError,
}


def from_status(code: str, message: str) -> KrigerError:
    """The error for a gRPC status, given by its code's name."""
    if code in _BY_STATUS:
        return _BY_STATUS[code](message)
    return KrigerError(f"{message} ({code})")


def warn(messages: Iterable[str]) -> None:
    """Warns on behalf of the public method that calls this."""
    for message in messages:
        warnings.warn(message, KrigerWarning, stacklevel=3)
