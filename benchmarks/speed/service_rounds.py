"""Rounds of ask and tell through the Python client and a server."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import kriger
from speed.problem import WARM_UP_ROUNDS, Size, objective
from speed.server import Server, running_server
from speed.settings import Settings


@dataclass(frozen=True)
class Round:
    """Means, in seconds."""

    whole: float
    # The part of it that the completion spent syncing.
    sync: float
    # All the server's threads, between the calls too.
    server_cpu: float

    @property
    def unsynced(self) -> float:
        return self.whole - self.sync


class Sweep:
    """A study of some size, warmed up, and a worker that runs its trials."""

    def __init__(self, server: Server, size: Size) -> None:
        self._server = server
        self._names = size.names
        config = {"hyperparameters": size.hyperparameters()}
        self.study = server.client().create_study(config)
        for point in size.history():
            params = dict(zip(self._names, point, strict=True))
            self.study.add_trial(params, {"loss": objective(point)})
        self.time_rounds(WARM_UP_ROUNDS)

    def result_of(self, trial: kriger.Trial) -> dict[str, float]:
        return {"loss": objective([trial.params[name] for name in self._names])}

    def time_rounds(self, count: int) -> Round:
        """Back to back, which leaves the server no pause in which to work ahead."""
        server = self._server
        whole = sync = 0.0
        cpu_before = server.cpu_seconds()
        for _ in range(count):
            start = time.perf_counter()
            trial = self.study.ask()
            assert trial and trial.params
            whole += time.perf_counter() - start
            result = self.result_of(trial)
            sync_before = server.sync_seconds()
            start = time.perf_counter()
            trial.complete(result)
            whole += time.perf_counter() - start
            sync += server.sync_seconds() - sync_before
        cpu = server.cpu_seconds() - cpu_before
        return Round(whole / count, sync / count, cpu / count)


def median_round(rounds: Iterable[Round]) -> Round:
    ordered = sorted(rounds, key=lambda each: each.unsynced)
    return ordered[len(ordered) // 2]


def time_service(settings: Settings, size: Size) -> Round:
    """The median of the repeats, each on a new server."""

    def once() -> Round:
        with running_server(settings) as server:
            sweep = Sweep(server, size)
            return sweep.time_rounds(size.rounds_with_refits(settings.rounds))

    return median_round(once() for _ in range(settings.repeats))
