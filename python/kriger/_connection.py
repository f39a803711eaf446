"""Calls on the service, repeated across a server's death or idle exit."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kriger import _fork, _protos
from kriger._endpoint import Endpoint, route_to
from kriger._errors import ShutDownError, UnavailableError
from kriger._protos import Message

if TYPE_CHECKING:
    from kriger._channel import Channel
    from kriger._relay import RelayedChannel

# The first return once trials have ended, which takes their grace period. The
# others may have to clone or copy code, and to list remote inputs.
_UNBOUNDED_METHODS = frozenset(
    {
        "StopStudy",
        "StopTrial",
        "DeleteStudy",
        "CreateStudy",
        "ResumeStudy",
        "EnqueueTrials",
        "ImportTrials",
    }
)
# gRPC gives up connecting after 20 seconds, so a longer try was being served.
_SERVED_SECONDS = 25.0
# gRPC takes a deadline that is too far off for one in the past.
_YEAR = 365 * 86400.0


class Connection:
    """Safe to share among threads, to fork and to pickle."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self._route = endpoint
        self._channel = _channel_to(endpoint)

    def __reduce__(self) -> tuple[object, ...]:
        return Connection, (self.endpoint, self.timeout)

    def call(self, method: str, /, **fields: object) -> Message:
        return self.send(method, _protos.request(method, **fields))

    def pages(self, method: str, /, **fields: object) -> Iterator[Message]:
        page = self.call(method, **fields)
        yield page
        while page.next_page_token:
            page = self.call(method, page_token=page.next_page_token, **fields)
            yield page

    def send(
        self,
        method: str,
        request: Message,
        *,
        timeout: float | None = None,
        patience: float | None = None,
    ) -> Message:
        """Repeats a request until it is answered, starting a server if need be.

        Args:
            timeout: Seconds that one try may take; the connection's by default.
            patience: Seconds after which no more tries are made, apart from one
                for a server that has just been started; `timeout` by default.
        """
        timeout = timeout or self.timeout
        outage = _Outage(self, timeout, patience)
        limit = None if method in _UNBOUNDED_METHODS else timeout
        while True:
            began = time.monotonic()
            try:
                return self.send_once(method, request, limit)
            except UnavailableError:
                took = time.monotonic() - began
                if limit is None and took > _SERVED_SECONDS:
                    outage = _Outage(self, timeout, patience)
                if (limit is not None and took >= limit) or outage.is_hopeless():
                    raise
            outage.mend()

    def stream(
        self, method: str, request: Message, deadline: float = math.inf
    ) -> Iterator[Message]:
        """Yields a stream's messages, and raises TimeoutError at `deadline`.

        When the server dies, `request` is sent again as it then stands, so the
        caller can keep its place there.
        """
        parse = _protos.methods()[method].response.FromString
        outage = None
        while (began := time.monotonic()) < deadline:
            limit = None if deadline == math.inf else min(deadline - began, _YEAR)
            channel = self._channel.get()
            try:
                for reply in channel.stream(method, request.SerializeToString(), limit):
                    outage = None
                    yield parse(reply)
                return
            except ShutDownError:
                raise
            except UnavailableError as error:
                if time.monotonic() >= deadline:
                    break
                if outage is None or time.monotonic() - began > _SERVED_SECONDS:
                    outage = _Outage(self, self.timeout, None)
                if outage.is_hopeless():
                    raise self._no_answer(error) from None
            outage.mend()
        raise TimeoutError

    def send_once(self, method: str, request: Message, limit: float | None) -> Message:
        """One try, of at most `limit` seconds. It starts no server."""
        try:
            reply = self._channel.get().call(method, request.SerializeToString(), limit)
        except UnavailableError as error:
            raise self._no_answer(error) from None
        return _protos.methods()[method].response.FromString(reply)

    def close(self) -> None:
        self._channel.get().close()

    def find_server(self, home: str, timeout: float) -> None:
        """Starts the home's server, or turns to the machine that runs it."""
        from kriger._server import start_server

        route = route_to(self.endpoint, start_server(home, timeout))
        if route != self._route:
            self._route, self._channel = route, _channel_to(route)

    def _no_answer(self, cause: UnavailableError) -> UnavailableError:
        return UnavailableError(
            f"no answer from the Kriger server at {self._route.address}: {cause}"
        )


class _Outage:
    """Paces the tries while the server is away, and starts the home's."""

    def __init__(
        self, connection: Connection, timeout: float, patience: float | None
    ) -> None:
        self._connection = connection
        self._home = self._may_start = connection.endpoint.home
        self._timeout = timeout
        self._give_up = time.monotonic() + (timeout if patience is None else patience)
        self._pause = 0.02

    def is_hopeless(self) -> bool:
        return time.monotonic() >= self._give_up and not self._may_start

    def mend(self) -> None:
        if self._may_start:
            self._connection.find_server(self._may_start, self._timeout)
            self._may_start = None
        else:
            now = time.monotonic()
            time.sleep(self._pause)
            self._pause = min(2 * self._pause, 1.0)
            self._may_start = self._home if now + self._pause < self._give_up else None


def _channel_to(endpoint: Endpoint) -> _fork.PerProcess[Channel | RelayedChannel]:
    return _fork.PerProcess(lambda: _open_channel(endpoint))


def _open_channel(endpoint: Endpoint) -> Channel | RelayedChannel:
    if _fork.grpc_inherited():
        from kriger._relay import RelayedChannel

        return RelayedChannel(endpoint)
    from kriger._channel import Channel

    return Channel(endpoint)
