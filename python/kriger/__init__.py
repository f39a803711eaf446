"""Client of Kriger, a self-hosted hyperparameter tuning service.

In a script that Kriger launches:

    stop = kriger.report({"loss": loss}, step=epoch)

In a notebook:

    best = kriger.minimize(train, {"lr": kriger.Double(1e-4, 0.1, log=True)}, trials=30)

    study = kriger.Client().submit("job.yaml")
    study.wait(logs=True)
    study.download_model("model")

In a program that runs its own trials:

    study = kriger.Client().create_study("config.yaml")
    while trial := study.ask():
        with trial:
            kriger.report({"loss": train(**trial.params)})
"""

from kriger._artifacts import Artifact
from kriger._client import Client
from kriger._errors import (
    AlreadyExistsError,
    AuthenticationError,
    FailedPreconditionError,
    InvalidArgumentError,
    JobFailedError,
    KrigerError,
    KrigerWarning,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
    WaitTimeoutError,
)
from kriger._estimates import Confirmation, Confirmations, Estimate
from kriger._explanation import (
    Explanation,
    FailureRegion,
    Outlook,
    ParameterFinding,
    ValueSet,
)
from kriger._minimize import maximize, minimize
from kriger._report import report
from kriger._space import Boolean, Categorical, Discrete, Double, Integer
from kriger._study import Study, StudyInfo, StudyState, StudyStatus
from kriger._trial import Trial, TrialState

__version__ = "0.1.0"

__all__ = [
    "AlreadyExistsError",
    "Artifact",
    "AuthenticationError",
    "Boolean",
    "Categorical",
    "Client",
    "Confirmation",
    "Confirmations",
    "Discrete",
    "Double",
    "Estimate",
    "Explanation",
    "FailedPreconditionError",
    "FailureRegion",
    "Integer",
    "InvalidArgumentError",
    "JobFailedError",
    "KrigerError",
    "KrigerWarning",
    "NotFoundError",
    "Outlook",
    "ParameterFinding",
    "ResourceExhaustedError",
    "Study",
    "StudyInfo",
    "StudyState",
    "StudyStatus",
    "Trial",
    "TrialState",
    "UnavailableError",
    "ValueSet",
    "WaitTimeoutError",
    "maximize",
    "minimize",
    "report",
]

_INTEGRATIONS = ("keras", "lightning", "optuna", "transformers", "xgboost")


def __getattr__(name: str) -> object:
    """Lets `kriger.optuna` and its like load their libraries only when used."""
    if name not in _INTEGRATIONS:
        raise AttributeError(f"module 'kriger' has no attribute {name!r}")
    import importlib

    return importlib.import_module(f"kriger.{name}")
