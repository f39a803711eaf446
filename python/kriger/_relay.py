"""Makes the calls of a forked process, where gRPC may hang, in a new one."""

from __future__ import annotations

import contextlib
import json
import pickle
import socket
import subprocess
import sys
from collections.abc import Generator, Iterator

from kriger import _fork
from kriger._endpoint import Endpoint
from kriger._errors import KrigerError, UnavailableError

_MAIN = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "import kriger._relay as kriger_relay; kriger_relay.serve()"
)
# Beyond a call's own timeout: the relay may have to start and import gRPC.
_SLACK_SECONDS = 20.0


class RelayedChannel:
    """A Channel's interface, with one relay for each call that is in flight."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: list[_Relay] = []

    def call(self, method: str, request: bytes, timeout: float | None) -> bytes:
        (reply,) = self._exchange(False, method, request, timeout)
        return reply

    def stream(
        self, method: str, request: bytes, timeout: float | None
    ) -> Iterator[bytes]:
        return self._exchange(True, method, request, timeout)

    def close(self) -> None:
        self._idle.clear()

    def _exchange(
        self, streams: bool, method: str, request: bytes, timeout: float | None
    ) -> Iterator[bytes]:
        """A relay that is left in mid-stream is dropped, and so ends."""
        call = (self._endpoint, streams, method, request, timeout)
        try:
            relay = self._take_relay()
            failure = yield from relay.exchange(call, timeout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            message = f"the relay of this forked process failed: {error!r}"
            raise UnavailableError(message) from None
        self._idle.append(relay)
        if failure:
            kind, message = failure
            raise kind(message)

    def _take_relay(self) -> _Relay:
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        return _Relay()


class _Relay:
    """The process ends with this object, or when its socket is closed."""

    _process: subprocess.Popen[bytes] | None = None

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _MAIN, json.dumps(list(map(str, sys.path)))],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # It outlasts Ctrl-C, to release a trial.
            )
        _fork.never_finalize_in_child(self)

    def exchange(
        self, call: object, timeout: float | None
    ) -> Generator[bytes, None, tuple[type[KrigerError], str] | None]:
        """Yields the replies, and returns the error that ended them, if any."""
        self._socket.settimeout(None if timeout is None else timeout + _SLACK_SECONDS)
        self._socket.sendall(pickle.dumps(call), socket.MSG_NOSIGNAL)
        with self._socket.makefile("rb") as replies:
            while isinstance(reply := pickle.load(replies), bytes):
                yield reply
        failure: tuple[type[KrigerError], str] | None = reply
        return failure

    def __del__(self) -> None:
        if self._process is not None:
            self._socket.close()
            self._process.kill()
            self._process.wait()


def serve() -> None:
    """The relay's side: answers on its standard input until that is closed."""
    import functools

    from kriger._channel import Channel

    channel_for = functools.cache(Channel)
    with contextlib.suppress(EOFError, OSError), open(0, "wb", closefd=False) as out:
        while True:
            endpoint, streams, *call = pickle.load(sys.stdin.buffer)
            channel = channel_for(endpoint)
            try:
                for reply in (
                    channel.stream(*call) if streams else [channel.call(*call)]
                ):
                    pickle.dump(reply, out)
                    out.flush()
                pickle.dump(None, out)
            except KrigerError as error:
                pickle.dump((type(error), str(error)), out)
            out.flush()
