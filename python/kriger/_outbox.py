"""Sends reports in order, and never lets an absent server hold up training."""

from __future__ import annotations

import collections
import threading
import time
from typing import Callable

from kriger._errors import KrigerError, ResourceExhaustedError, UnavailableError
from kriger._protos import Message

# How long one report may wait for the server.
REPORT_SECONDS = 3.0
# After a failure, nothing is sent for this many times what the failure cost.
_QUIET_FACTOR = 20

Send = Callable[[Message], Message]


class Outbox:
    def __init__(self) -> None:
        # Reentrant, since a signal handler may report in the middle of a report.
        self._lock = threading.RLock()
        self._waiting: collections.deque[Message] = collections.deque()
        self._quiet_until = 0.0

    def post(self, request: Message, send: Send) -> Message | None:
        """The server's answer, or None if the request must wait for a later post."""
        with self._lock:
            self._waiting.append(request)
            began = time.monotonic()
            if began < self._quiet_until:
                return None
            try:
                return self._drain(send, until=began + REPORT_SECONDS)
            except (UnavailableError, ResourceExhaustedError):
                now = time.monotonic()
                self._quiet_until = now + _QUIET_FACTOR * (now - began)
                return None

    def flush(self, send: Send) -> None:
        """Sends all that waits, or raises."""
        with self._lock:
            self._drain(send, until=float("inf"))

    def withdraw(self, request: Message) -> None:
        """Forgets the request that was posted last, if it still waits."""
        with self._lock:
            if self._waiting and self._waiting[-1] is request:
                self._waiting.pop()

    def _drain(self, send: Send, until: float) -> Message | None:
        answer = None
        while self._waiting:
            if time.monotonic() > until:
                return None
            request = self._waiting[0]
            try:
                answer = send(request)
            except (UnavailableError, ResourceExhaustedError):
                raise
            except KrigerError:
                self._forget(request)  # It would be refused again.
                raise
            self._forget(request)
        return answer

    def _forget(self, request: Message) -> None:
        if self._waiting and self._waiting[0] is request:
            self._waiting.popleft()
