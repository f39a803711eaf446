"""Reports from a trial that Kriger launched."""

from __future__ import annotations

import functools
import json
import math
import os

from kriger import _fork, _protos
from kriger._connection import Connection
from kriger._endpoint import parse_endpoint
from kriger._errors import InvalidArgumentError, KrigerError
from kriger._outbox import REPORT_SECONDS, Outbox
from kriger._protos import Message


class LaunchedTrial:
    """Tells the server or, while that is away, the supervisor's report file."""

    def __init__(self, name: str, address: str, token: str, path: str) -> None:
        self._name = name
        self._path = path
        self._outbox = _fork.PerProcess(Outbox)
        self._torn = False
        self._warned = False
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
            _log(f"gRPC cannot be used ({error!r}), so reports go through a file")
        request_id = os.urandom(16).hex() if request is None else request.request_id
        # A report without a step is also sent again, before any later one, since
        # its step depends on their order. Its id makes it count once.
        if self._append(_line(request_id, metrics, step)) and step is not None:
            self._outbox.get().withdraw(request)
        return False

    def _send(self, request: Message) -> Message:
        assert self._connection is not None
        return self._connection.send_once("ReportMetric", request, REPORT_SECONDS)

    def _append(self, line: bytes) -> bool:
        data = b"\n" + line if self._torn else line
        try:
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                # One write, so that the lines of several processes do not mix.
                self._torn = os.write(file, data) < len(data)
            finally:
                os.close(file)
        except OSError as error:
            if not self._warned:
                self._warned = True
                _log(f"a report reached neither the server nor its file: {error}")
            return False
        return not self._torn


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


def _line(request_id: str, metrics: dict[str, float], step: int | None) -> bytes:
    record: dict[str, object] = {"requestId": request_id}
    if step is not None:
        record["step"] = step
    record["metrics"] = {
        name: value if math.isfinite(value) else str(value)
        for name, value in metrics.items()
    }
    return json.dumps(record).encode() + b"\n"


def _log(message: str) -> None:
    # Not a warning, which a script's filters could turn into an exception.
    import logging

    logging.getLogger("kriger").warning("kriger: %s", message)
