"""The engine's kernel matrix, Cholesky factor and posterior against OpenBLAS."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from speed.report import Findings, milliseconds, number
from speed.settings import Settings

POINTS, COLUMNS = 1000, 20
REPEATS = 25
TARGET_PERCENT = 70
# The engine's CPU paths, fastest first, and the flags that they need.
PATHS = {"avx512": {"avx512f", "avx512dq"}, "avx2": {"avx2", "fma"}, "plain": set()}


def supported_paths() -> list[str]:
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return [path for path, needed in PATHS.items() if needed <= flags]


def time_engine(settings: Settings, path: str, points: int = POINTS) -> list[float]:
    """The seconds of the kernel matrix, the factor, the solve and the posterior."""
    program = settings.program(f"linear_algebra_{path}")
    output = subprocess.check_output([program, str(points), str(COLUMNS)], text=True)
    return [float(word) for word in output.split()]


def time_openblas() -> list[float]:
    """The seconds of `dpotrf` and `dtrsm` on one core, with its own choice of CPU."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    output = subprocess.check_output(
        [sys.executable, "-m", __name__],
        env={**variables, "OPENBLAS_NUM_THREADS": "1"},
        text=True,
    )
    return [float(word) for word in output.split()]


def measure(settings: Settings) -> Findings:
    findings = Findings(
        f"Linear algebra for {POINTS:,} points in {COLUMNS} dimensions, on one core",
        ["", "Kernel, ns an entry", "Cholesky, ms", "Solve, ms", "Posterior, ms"],
    )
    engines = {path: time_engine(settings, path) for path in supported_paths()}
    for path, (kernel, *others) in engines.items():
        per_entry = number(1e9 * kernel / (POINTS * (POINTS + 1) / 2))
        findings.rows.append([f"`{path}`", per_entry, *map(milliseconds, others)])
    if settings.peers:
        potrf, trsm = time_openblas()
        findings.rows.append(["OpenBLAS", "", *map(milliseconds, (potrf, trsm)), ""])
        _, cholesky, _, posterior = next(iter(engines.values()))
        for name, share in [
            ("Cholesky against `dpotrf`", potrf / cholesky),
            ("The whole posterior against `dtrsm` alone", trsm / posterior),
        ]:
            findings.at_least(name, 100 * share, TARGET_PERCENT, "%")
    return findings


def _least_seconds(work: Callable[[Any], object], matrix: Any) -> float:
    """Each call overwrites its own copy of `matrix`, which is made untimed."""
    seconds = []
    for _ in range(REPEATS):
        copy = matrix.copy(order="F")
        start = time.process_time()
        work(copy)
        seconds.append(time.process_time() - start)
    return min(seconds)


def _print_openblas_times() -> None:
    """Takes the fastest of the layouts that LAPACK and BLAS offer."""
    import numpy as np
    from scipy.linalg import blas, lapack

    sides = np.random.default_rng(0).random((POINTS, POINTS))
    matrix = sides @ sides.T + np.eye(POINTS)
    factoring, solving = [], []
    for lower in (0, 1):
        potrf = partial(lapack.dpotrf, lower=lower, clean=0, overwrite_a=1)
        factoring.append(_least_seconds(potrf, matrix))
        factor, _ = potrf(matrix.copy(order="F"))
        for side in (0, 1):
            options = {"side": side, "lower": lower, "trans_a": int(side == lower)}
            trsm = partial(blas.dtrsm, 1, factor, overwrite_b=1, **options)
            solving.append(_least_seconds(trsm, sides))
    print(min(factoring), min(solving))


if __name__ == "__main__":
    _print_openblas_times()
