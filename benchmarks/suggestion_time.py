"""Times one ask and one tell: Kriger on each CPU path, and Optuna's GPSampler.

All start from the same finished trials and then follow their own suggestions.
Run it through benchmarks/run, which builds Kriger and installs Optuna.
"""

import argparse
import multiprocessing
import os
import platform
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import optuna

# Untimed, so that neither side pays for imports or for its first, cold fit.
WARM_UP_ROUNDS = 2
TARGET_SPEED_UP = 20
OPTUNA = "Optuna GPSampler"
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
)


@dataclass(frozen=True)
class Run:
    """What every contender is given."""

    seed: int
    points: list[list[float]]
    rounds: int


def styblinski_tang(units: Sequence[float]) -> float:
    """The objective, on the unit cube; suggestion_time.cc has the same."""
    return sum((x**4 - 16 * x**2 + 5 * x) / 2 for x in (10 * u - 5 for u in units))


def time_kriger(program: Path, cpu_path: str, run: Run) -> list[float]:
    """The seconds of each round through the C++ library."""
    lines: list[Sequence[float]] = [
        [len(run.points[0]), run.seed, WARM_UP_ROUNDS, run.rounds],
        *([*point, styblinski_tang(point)] for point in run.points),
    ]
    output = subprocess.check_output(
        [program],
        input="\n".join(" ".join(map(repr, line)) for line in lines),
        env={**os.environ, "KRIGER_CPU": cpu_path},
        text=True,
    )
    return [float(line) for line in output.split()]


def time_optuna(variables: dict[str, str], run: Run) -> list[float]:
    """The seconds of each round, in a new process with these variables."""
    with (
        mock.patch.dict(os.environ, variables),
        multiprocessing.get_context("spawn").Pool(1) as pool,
    ):
        return pool.apply(run_optuna, (run,))


def run_optuna(run: Run) -> list[float]:
    """The seconds of each round, at Optuna's defaults and in memory."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    unit = optuna.distributions.FloatDistribution(0, 1)
    space = {f"x{axis}": unit for axis in range(len(run.points[0]))}
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=run.seed))
    for point in run.points:
        study.add_trial(
            optuna.trial.create_trial(
                params=dict(zip(space, point, strict=True)),
                distributions=dict(space),
                value=styblinski_tang(point),
            )
        )
    seconds = []
    for _ in range(WARM_UP_ROUNDS + run.rounds):
        start = time.perf_counter()
        trial = study.ask(dict(space))
        study.tell(trial, styblinski_tang([trial.params[name] for name in space]))
        seconds.append(time.perf_counter() - start)
    return seconds[WARM_UP_ROUNDS:]


def cpu_fact(name: str) -> str:
    """A field of /proc/cpuinfo, or nothing."""
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return ""


def measure(options: argparse.Namespace) -> dict[str, list[float]]:
    """Each contender's rounds, the default CPU path first."""
    vectorised = {"avx2", "fma"} <= set(cpu_fact("flags").split())
    contenders: dict[str, Callable[[Run], list[float]]] = {
        f"Kriger, {path}": partial(time_kriger, options.program, path)
        for path in (["avx2", "plain"] if vectorised else ["plain"])
    }
    # Its threads can slow it many times over, above all on a busy machine.
    contenders[f"{OPTUNA}, default threads"] = partial(time_optuna, {})
    contenders[f"{OPTUNA}, one thread"] = partial(time_optuna, ONE_THREAD)
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    # They take turns, so that a change in the machine's load hits them all.
    for seed in range(1, options.seeds + 1):
        generator = random.Random(seed)
        points = [
            [generator.random() for _ in range(options.dimensions)]
            for _ in range(options.trials - WARM_UP_ROUNDS)
        ]
        for name, contender in contenders.items():
            seconds[name] += contender(Run(seed, points, options.rounds))
    return seconds


def report(seconds: dict[str, list[float]]) -> bool:
    """Prints the table, and returns whether the targets are met."""
    means = {name: statistics.mean(rounds) for name, rounds in seconds.items()}
    peer = min(mean for name, mean in means.items() if name.startswith(OPTUNA))
    print("| | Mean, ms | Median, ms | Slowest, ms | Times the faster Optuna's speed |")
    print("|---|---|---|---|---|")
    for name, rounds in seconds.items():
        figures = [means[name], statistics.median(rounds), max(rounds)]
        cells = " | ".join(f"{1000 * figure:.2f}" for figure in figures)
        print(f"| {name} | {cells} | {peer / means[name]:.1f} |")
    default, *others = means.values()
    met = default < min(others) and peer >= TARGET_SPEED_UP * default
    print(
        f"\nThe default path is the fastest, and at least {TARGET_SPEED_UP} times"
        f" faster than Optuna: {'yes' if met else 'NO'}"
    )
    return met


def main() -> int:
    """Measures and reports; the exit code says whether the targets are met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built suggestion_time")
    parser.add_argument("--trials", type=int, default=200, help="finished at first")
    parser.add_argument("--dimensions", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=50, help="timed, for each seed")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if min(options.dimensions, options.rounds, options.seeds) < 1:
        parser.error("--dimensions, --rounds and --seeds must be at least 1")
    if options.trials < 10:
        parser.error("--trials must be at least 10, or Optuna would not use its GP")

    print(
        f"One ask and one tell from {options.trials} finished trials on, in"
        f" {options.dimensions} dimensions: {options.rounds} rounds for each of"
        f" {options.seeds} seeds\n{cpu_fact('model name') or platform.machine()},"
        f" {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f};"
        f" Optuna {version('optuna')}, PyTorch {version('torch')}\n",
        flush=True,
    )
    return 0 if report(measure(options)) else 1


if __name__ == "__main__":
    sys.exit(main())
