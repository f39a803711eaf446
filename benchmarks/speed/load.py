"""Waves of calls from many clients at once, made by call_load.cc."""

import statistics
import subprocess
from dataclasses import dataclass, field

import kriger
from speed.problem import Size
from speed.server import Server
from speed.settings import Settings

CLIENTS = 64
STEPS = 100


@dataclass
class Tally:
    """The calls of any number of waves."""

    seconds: float = 0.0
    # Answers that told a trial to stop.
    verdicts: int = 0
    latencies: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def percentile(self, percent: int) -> float:
        return statistics.quantiles(self.latencies, n=100)[percent - 1]


class Load:
    """A study with early stopping, in which one wave of trials has finished."""

    def __init__(self, settings: Settings, server: Server) -> None:
        self._command = [str(settings.program("call_load")), server.address]
        self._level = 1.0
        block = Size(0, 8).hyperparameters() | {"enableTrialEarlyStopping": True}
        self._study = server.client().create_study({"hyperparameters": block})
        self.report_wave(Tally())

    def report_wave(self, tally: Tally, clients: int = CLIENTS) -> None:
        """Each client reports a new trial's curve; only the reports are timed."""
        trials = self._study.ask_many(clients)
        self._run("report", [self._name_of(trial) for trial in trials], tally)
        for trial in trials:
            trial.complete()
        # A stopped trial is judged no more, so each wave beats those before it.
        self._level *= 0.95

    def empty_wave(self, tally: Tally) -> None:
        self._run("empty", ["unused"] * CLIENTS, tally)

    def _name_of(self, trial: kriger.Trial) -> str:
        return f"studies/{self._study.name}/trials/{trial.id}"

    def _run(self, kind: str, trials: list[str], tally: Tally) -> None:
        command = [*self._command, kind, str(STEPS), repr(self._level), *trials]
        seconds, verdicts, *latencies = subprocess.check_output(command).split()
        tally.seconds += float(seconds)
        tally.verdicts += int(verdicts)
        tally.latencies += map(float, latencies)
