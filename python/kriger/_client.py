"""The way in to a server's studies."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from typing import Union

from kriger import _errors, _protos, _values
from kriger._connection import Connection
from kriger._endpoint import find_endpoint
from kriger._study import Study

Config = Union[Mapping[str, object], str, "os.PathLike[str]"]

# A wrong address should show at once, not after a whole timeout of retries.
_FIRST_CONTACT_SECONDS = 2.0


class Client:
    """A connection to a Kriger server.

    It can be shared among threads, inherited by a forked process and pickled,
    as can its studies and trials.

    Args:
        address: HOST:PORT or unix:PATH; by default $KRIGER_ADDRESS. With neither,
            it uses the server of $KRIGER_HOME, and starts one whenever none runs.
        token: By default $KRIGER_TOKEN.
        timeout: Seconds for which a call waits for an answer, and for which it
            is repeated while the server is away.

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

    def create_study(
        self, config: Config, name: str | None = None, *, exist_ok: bool = False
    ) -> Study:
        """Creates a study. If its config has a job, its trials start to run.

        Args:
            config: The path of a YAML or JSON file, or a dict with the same keys.
            name: Overrides the config's.
            exist_ok: Whether to return the study that has this name already,
                provided that it has the same space and objective.

        Raises:
            InvalidArgumentError: The config is refused; it lists every mistake.
            AlreadyExistsError: The name is taken.
        """
        request = _protos.request(
            "CreateStudy",
            config_file=_config_file(config),
            study_id=name,
            submitter=_values.submitter(),
        )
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

    def studies(self) -> list[Study]:
        """Every study, oldest first."""
        return [
            Study(self._connection, study.name)
            for page in self._connection.pages("ListStudies")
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


def _config_file(config: Config) -> dict[str, bytes]:
    if isinstance(config, Mapping):
        return {"content": _values.to_json(config).encode(errors="surrogateescape")}
    if not isinstance(config, (str, os.PathLike)):
        raise TypeError(f"a config is a dict or a path, not {type(config).__name__}")
    with open(config, "rb") as file:
        return {"content": file.read(), "path": os.fsencode(os.path.abspath(config))}
