"""Client of Kriger, a self-hosted hyperparameter tuning service.

In a script that Kriger launches:

    stop = kriger.report({"loss": loss}, step=epoch)

In a program that runs its own trials:

    study = kriger.Client().create_study("config.yaml")
    while trial := study.ask():
        with trial:
            kriger.report({"loss": train(**trial.params)})
"""

from kriger._client import Client
from kriger._errors import (
    AlreadyExistsError,
    AuthenticationError,
    FailedPreconditionError,
    InvalidArgumentError,
    KrigerError,
    KrigerWarning,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
)
from kriger._report import report
from kriger._study import Study, StudyState, StudyStatus
from kriger._trial import Trial, TrialState

__version__ = "0.1.0"

__all__ = [
    "AlreadyExistsError",
    "AuthenticationError",
    "Client",
    "FailedPreconditionError",
    "InvalidArgumentError",
    "KrigerError",
    "KrigerWarning",
    "NotFoundError",
    "ResourceExhaustedError",
    "Study",
    "StudyState",
    "StudyStatus",
    "Trial",
    "TrialState",
    "UnavailableError",
    "report",
]
