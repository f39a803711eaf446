"""Renews the leases of asked trials in the background."""

from __future__ import annotations

import threading
import time
import weakref

from kriger import _fork, _protos
from kriger._connection import Connection
from kriger._endpoint import Endpoint
from kriger._errors import FailedPreconditionError, KrigerError, NotFoundError

_RENEWALS_PER_LEASE = 4


class Lease:
    """Is renewed for as long as something refers to it."""

    def __init__(
        self, connection: Connection, name: str, attempt: int, seconds: float
    ) -> None:
        self._connection = connection
        self._name = name
        self._attempt = attempt
        self._seconds = seconds
        self.due = time.monotonic() + seconds / _RENEWALS_PER_LEASE
        # A thread for each server, so that a hung one costs no other its trials.
        keepers = _keepers.get()
        endpoint = connection.endpoint
        (keepers.get(endpoint) or keepers.setdefault(endpoint, _Keeper())).add(self)

    def __reduce__(self) -> tuple[object, ...]:
        return Lease, (self._connection, self._name, self._attempt, self._seconds)

    def renew(self) -> bool:
        """Returns whether the trial may still be ours.

        It starts no server, so that `kriger shutdown` holds.
        """
        request = _protos.request("RenewLease", name=self._name, attempt=self._attempt)
        pause = self._seconds / _RENEWALS_PER_LEASE
        try:
            self._connection.send_once("RenewLease", request, max(2 * pause, 5.0))
        except (FailedPreconditionError, NotFoundError):
            return False
        except KrigerError:
            pause = min(pause, 1.0)
        self.due = time.monotonic() + pause
        return True


class _Keeper:
    """A daemon thread that runs while there are leases."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._leases: weakref.WeakSet[Lease] = weakref.WeakSet()
        self._wake_time: float | None = None  # None while there is no thread.

    def add(self, lease: Lease) -> None:
        with self._changed:
            self._leases.add(lease)
            if self._wake_time is None:
                name = "kriger-leases"
                threading.Thread(target=self._run, name=name, daemon=True).start()
                self._wake_time = lease.due
            elif lease.due < self._wake_time:
                self._changed.notify()

    def _run(self) -> None:
        while self._wait():
            self._renew_due()

    def _wait(self) -> bool:
        with self._changed:
            self._wake_time = min((lease.due for lease in self._leases), default=None)
            if self._wake_time is None:
                return False
            self._changed.wait(self._wake_time - time.monotonic())
            return True

    def _renew_due(self) -> None:
        with self._changed:
            due = [lease for lease in self._leases if lease.due <= time.monotonic()]
        for lease in due:
            if not lease.renew():
                with self._changed:
                    self._leases.discard(lease)


_keepers: _fork.PerProcess[dict[Endpoint, _Keeper]] = _fork.PerProcess(dict)
