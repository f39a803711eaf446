"""The slowest reports while another study refits, against those without it."""

import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from speed.load import CLIENTS, Load, Tally
from speed.problem import Size
from speed.report import Findings, milliseconds
from speed.server import Server, running_server
from speed.service_rounds import Sweep
from speed.settings import Settings

SIZE = Size(1000, 20)
WAVES = 20


class Refitter:
    """Keeps the server fitting the model of a large study."""

    def __init__(self, server: Server) -> None:
        self._sweep = Sweep(server, SIZE)
        self._oldest = itertools.count(1)
        self.refits = 0

    @contextmanager
    def busy(self) -> Iterator[None]:
        done = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(self._refit_until, done)
            try:
                yield
            finally:
                done.set()
            work.result()

    def _refit_until(self, done: threading.Event) -> None:
        while not done.is_set():
            # A model that was fitted to a discarded trial is fitted anew.
            self._sweep.study.discard(next(self._oldest))
            self._sweep.time_rounds(1)
            self.refits += 1


def measure(settings: Settings) -> Findings:
    findings = Findings(
        f"`ReportMetric` while a study of {SIZE} refits, in ms",
        ["Clients", "Median", "With refits", "p99", "With refits", "Refits"],
    )
    with running_server(settings) as server:
        load, refitter = Load(settings, server), Refitter(server)
        for clients in (CLIENTS, 1):
            alone, beside = Tally(), Tally()
            refitter.refits = 0
            for _ in range(settings.scaled(WAVES)):
                load.report_wave(alone, clients)
                with refitter.busy():
                    load.report_wave(beside, clients)
            times = [each.percentile(p) for p in (50, 99) for each in (alone, beside)]
            findings.rows.append(
                [str(clients), *map(milliseconds, times), str(refitter.refits)]
            )
            if clients == CLIENTS:
                ratio = beside.percentile(99) / alone.percentile(99)
                findings.at_most("p99 of `ReportMetric` during refits", ratio, 3)
    return findings
