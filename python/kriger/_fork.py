"""Keeps a forked child away from its parent's threads, locks and channels."""

from __future__ import annotations

import os
import sys
import weakref
from typing import Callable, Generic, TypeVar

T = TypeVar("T")

_generation = 0
_grpc_inherited = False
_parents_own: set[weakref.ref[object]] = set()


class PerProcess(Generic[T]):
    """A value made on first use, and again in each forked child."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        try:
            return self._values[_generation]
        except KeyError:
            return self._values.setdefault(_generation, self._make())


def grpc_inherited() -> bool:
    """Whether this process was forked from one that had loaded gRPC.

    Calls from such a process may hang, depending on the release of gRPC and on
    what the parent's threads were doing at that moment.
    """
    return _grpc_inherited


def never_finalize_in_child(value: object) -> None:
    """Marks an object whose clean-up in a child would harm the parent.

    A gRPC channel's shuts down the socket that both share, or waits for threads
    that the child does not have.
    """
    import ctypes  # noqa: F401  (Loaded now, for the child to use.)

    _parents_own.add(weakref.ref(value, _parents_own.discard))


def _after_fork_in_child() -> None:
    global _generation, _grpc_inherited
    _generation += 1
    _grpc_inherited = "grpc" in sys.modules
    while _parents_own:
        import ctypes

        # A global would not do, since the interpreter clears those at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_parents_own.pop()()))


os.register_at_fork(after_in_child=_after_fork_in_child)
