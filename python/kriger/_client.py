"""The way in to a server's studies."""

from __future__ import annotations

import contextlib
import math
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Union

from kriger import _errors, _protos, _values
from kriger._configs import Config, config_file, settings
from kriger._connection import Connection
from kriger._endpoint import find_endpoint
from kriger._following import has_job
from kriger._protos import Message
from kriger._study import Study

Command = Sequence[Union[str, "os.PathLike[str]"]]

# A wrong address should show at once, not after a whole timeout of retries.
_FIRST_CONTACT_SECONDS = 2.0
_QUIET_SECONDS = 10.0


class Client:
    """A connection to a Kriger server.

    It can be shared among threads, inherited by a forked process and pickled,
    as can its studies and trials.

    Args:
        address: HOST:PORT or unix:PATH; by default $KRIGER_ADDRESS. With neither,
            it uses the server of $KRIGER_HOME, and starts one whenever none runs.
        token: By default $KRIGER_TOKEN.
        timeout: Seconds for which a call waits for an answer, and for which it
            is repeated while the server is away. Calls that copy code or wait for
            trials take as long as they need.

    Raises:
        UnavailableError: No server answers, and none can be started.
        AuthenticationError: The server refuses the token.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        timeout: float = 120.0,
    ) -> None:
        if not 0 < timeout < math.inf:
            message = f"a timeout is a number of seconds above 0, not {timeout}"
            raise _errors.InvalidArgumentError(message)
        self._connection = Connection(find_endpoint(address, token), timeout)
        self._connection.send(
            "GetServerInfo",
            _protos.request("GetServerInfo"),
            patience=min(timeout, _FIRST_CONTACT_SECONDS),
        )

    @property
    def address(self) -> str:
        return self._connection.endpoint.address

    def submit(
        self,
        config: Config,
        name: str | None = None,
        *,
        hyperparameters: Config | None = None,
        overrides: Mapping[str, object] | None = None,
        command: Command | None = None,
    ) -> Study:
        """Starts a job as a new study, as `kriger run --detach` does.

        It returns once the server has taken its snapshot of the code.

        Args:
            config: The path of a job file in any dialect, or a dict with its keys.
            name: Overrides the config's. One that is taken gets a suffix.
            hyperparameters: A path or a dict that replaces that block.
            overrides: Values by key, such as {"hyperparameters.maxTrials": 50}.
            command: The words that replace the job's command.

        Raises:
            InvalidArgumentError: The config is refused, or has nothing to run.
        """
        request = _request(config, name, hyperparameters, overrides, command)
        request.if_exists = request.ADD_SUFFIX
        with _slow_notice():
            response = self._connection.send("CreateStudy", request)
        study = Study(self._connection, response.study.name)
        if not has_job(response.study):
            study.delete()
            raise _errors.InvalidArgumentError(
                "there is no command to run: set job.command, or pass command=[...]; "
                "create_study makes a study for ask and tell"
            )
        _errors.warn(response.warnings)
        return study

    def create_study(
        self,
        config: Config,
        name: str | None = None,
        *,
        exist_ok: bool = False,
        hyperparameters: Config | None = None,
        overrides: Mapping[str, object] | None = None,
    ) -> Study:
        """Creates a study. If its config has a job, its trials start to run.

        Args:
            config: The path of a YAML or JSON file, or a dict with the same keys.
            name: Overrides the config's.
            exist_ok: Whether to return the study that has this name already,
                provided that it has the same space and objective.
            hyperparameters, overrides: As for `submit`.

        Raises:
            InvalidArgumentError: The config is refused; it lists every mistake.
            AlreadyExistsError: The name is taken.
        """
        request = _request(config, name, hyperparameters, overrides, None)
        if exist_ok:
            request.if_exists = request.REUSE
        response = self._connection.send("CreateStudy", request)
        _errors.warn(response.warnings)
        return Study(self._connection, response.study.name)

    def get_study(self, name: str) -> Study:
        """Raises NotFoundError if there is no study of that name."""
        resource_name = "studies/" + name.removeprefix("studies/")
        study = self._connection.call("GetStudy", name=resource_name)
        return Study(self._connection, study.name)

    def studies(self, *, labels: Mapping[str, str | None] | None = None) -> list[Study]:
        """The studies, oldest first.

        Args:
            labels: Only those with all these labels. None matches any value.
        """
        wanted = {key: value or "" for key, value in (labels or {}).items()}
        return [
            Study(self._connection, study.name)
            for page in self._connection.pages("ListStudies", labels=wanted)
            for study in page.studies
        ]

    def close(self) -> None:
        """Disconnects, as leaving a `with` block does. A later call reconnects."""
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client(address={self.address!r})"


@contextlib.contextmanager
def _slow_notice() -> Iterator[None]:
    text = "kriger: copying the code and looking up the inputs, which can take minutes"
    timer = threading.Timer(_QUIET_SECONDS, print, [text], {"file": sys.stderr})
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _request(
    config: Config,
    name: str | None,
    hyperparameters: Config | None,
    overrides: Mapping[str, object] | None,
    command: Command | None,
) -> Message:
    if isinstance(command, (str, bytes)):
        raise TypeError("a command is a list of words, such as ['python', 'train.py']")
    return _protos.request(
        "CreateStudy",
        config_file=config_file(config),
        study_id=name,
        submitter=_values.submitter(),
        hyperparameters_file=(
            None if hyperparameters is None else config_file(hyperparameters)
        ),
        overrides=settings(overrides),
        command=[os.fsencode(word) for word in command or ()],
    )
