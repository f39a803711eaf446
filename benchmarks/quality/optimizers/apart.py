"""Runs an optimizer in a process of its own, with other packages on its path.

A peer may need old releases of NumPy or scikit-learn. Kept apart, it cannot
change what the tasks compute.
"""

from __future__ import annotations

import importlib
import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

from quality.optimizers.optimizer import Optimizer, Problem
from quality.space import Params, active_only


def load_class(path: str) -> type[Optimizer]:
    """The class that "module.Class" names in this package."""
    module, name = path.split(".")
    found: type[Optimizer] = getattr(
        importlib.import_module(f"quality.optimizers.{module}"), name
    )
    return found


class Apart:
    """Makes optimizers of one class, one at a time, in one other process."""

    def __init__(self, class_path: str, packages: Path) -> None:
        path = os.pathsep.join([str(packages), str(Path(__file__).parents[2])])
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, class_path],
            env={**os.environ, "PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __call__(self, problem: Problem) -> Optimizer:
        return _Proxy(self, problem)

    def call(self, *message: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


class _Proxy(Optimizer):
    def __init__(self, other: Apart, problem: Problem) -> None:
        super().__init__(problem)
        self._other = other
        self.version = other.call("new", problem)

    def ask(self) -> Params:
        return dict(self._other.call("ask"))

    def tell(self, trial: int, loss: float | None) -> None:
        self._other.call("tell", trial, loss)


def _serve(class_path: str) -> None:
    # What the peer prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    make = load_class(class_path)
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        verb, *arguments = pickle.load(sys.stdin.buffer)
        answer: Any = None
        if verb == "new":
            optimizer = make(*arguments)
            answer = optimizer.version
        elif verb == "ask":
            answer = active_only(optimizer.problem.space, optimizer.ask())
        else:
            optimizer.tell(*arguments)
        answers.write(pickle.dumps(answer))


if __name__ == "__main__":
    _serve(sys.argv[1])
