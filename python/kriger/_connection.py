"""Calls on the service, repeated across a server's death or idle exit."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kriger import _fork, _protos
from kriger._endpoint import Endpoint
from kriger._errors import UnavailableError
from kriger._protos import Message

if TYPE_CHECKING:
    from kriger._channel import Channel
    from kriger._relay import RelayedChannel

# These return once trials have ended, which takes their grace period.
_UNBOUNDED_METHODS = frozenset({"StopStudy", "StopTrial", "DeleteStudy"})


class Connection:
    """Safe to share among threads, to fork and to pickle."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        self.timeout = timeout
        self._channel = _fork.PerProcess(lambda: _open_channel(endpoint))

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
        give_up = time.monotonic() + (timeout if patience is None else patience)
        limit = None if method in _UNBOUNDED_METHODS else timeout
        may_start = self.endpoint.home
        pause = 0.02
        while True:
            began = time.monotonic()
            try:
                return self.send_once(method, request, limit)
            except UnavailableError:
                now = time.monotonic()
                timed_out = limit is not None and now - began >= limit
                if timed_out or (now >= give_up and not may_start):
                    raise
            if may_start:
                from kriger._server import start_server

                start_server(may_start, timeout)
                may_start = None
            else:
                time.sleep(pause)
                pause = min(2 * pause, 1.0)
                may_start = self.endpoint.home if now + pause < give_up else None

    def send_once(self, method: str, request: Message, limit: float | None) -> Message:
        """One try, of at most `limit` seconds. It starts no server."""
        try:
            reply = self._channel.get().call(method, request.SerializeToString(), limit)
        except UnavailableError as error:
            raise UnavailableError(
                f"no answer from the Kriger server at {self.endpoint.address}: {error}"
            ) from None
        return _protos.methods()[method].response.FromString(reply)

    def close(self) -> None:
        self._channel.get().close()


def _open_channel(endpoint: Endpoint) -> Channel | RelayedChannel:
    if _fork.grpc_inherited():
        from kriger._relay import RelayedChannel

        return RelayedChannel(endpoint)
    from kriger._channel import Channel

    return Channel(endpoint)
