"""Reports from a trial that Kriger launched."""

from __future__ import annotations

import functools
import os

from kriger import _fork, _protos
from kriger._connection import Connection
from kriger._endpoint import parse_endpoint
from kriger._errors import InvalidArgumentError, KrigerError
from kriger._outbox import REPORT_SECONDS, Outbox
from kriger._protos import Message
from kriger._report_file import ReportFile, log


class LaunchedTrial:
    """Tells the server or, while that is away, the supervisor's report file."""

    def __init__(self, name: str, address: str, token: str, path: str) -> None:
        self._name = name
        self._file = ReportFile(path)
        self._outbox = _fork.PerProcess(Outbox)
        try:
            self._connection: Connection | None = Connection(
                parse_endpoint(address, token), REPORT_SECONDS
            )
        except InvalidArgumentError:
            self._connection = None

    def report(self, metrics: dict[str, float], step: int | None) -> bool:
        request = None
        try:
            if self._connection is not None:
                request = _protos.request(
                    "ReportMetric", name=self._name, step=step, metrics=metrics
                )
                answer = self._outbox.get().post(request, self._send)
                if answer is not None:
                    return bool(answer.should_stop)
        except InvalidArgumentError:
            raise
        except KrigerError:
            pass
        except Exception as error:
            # Training environments break grpc and protobuf in many ways.
            self._connection = None
            log(f"gRPC cannot be used ({error!r}), so reports go through a file")
        stop = self._file.report(
            metrics, step, "" if request is None else request.request_id
        )
        # A report without a step is also sent again, before any later one, since
        # its step depends on their order. Its id makes it count once.
        if stop is not None and step is not None:
            self._outbox.get().withdraw(request)
        return bool(stop)

    def _send(self, request: Message) -> Message:
        assert self._connection is not None
        return self._connection.send_once("ReportMetric", request, REPORT_SECONDS)


def from_environment() -> LaunchedTrial | None:
    """The trial that this process is part of, if any."""
    if not (name := os.environ.get("KRIGER_TRIAL_NAME")):
        return None
    return _launched_trial(
        name,
        os.environ.get("KRIGER_REPORT_ADDRESS", ""),
        os.environ.get("KRIGER_REPORT_TOKEN", ""),
        os.environ.get("KRIGER_REPORT_FILE", ""),
    )


_launched_trial = functools.lru_cache(maxsize=1)(LaunchedTrial)
