"""A thousand trials at once, on the simulated workers of worker_load.cc."""

import json
import resource
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import kriger
from speed.problem import Size
from speed.report import Findings, milliseconds, number
from speed.server import Server, running_server
from speed.settings import Settings

WORKERS = 1000
REPORTS = 60


@dataclass
class Sweep:
    """What a sweep with one trial on each worker has cost the server."""

    start_seconds: float
    end_seconds: float
    # The rest is of the time in which all trials were reporting.
    cores: float
    threads: int
    latencies: list[float]


def run_sweep(settings: Settings, server: Server, workers: int, reports: int) -> Sweep:
    budget = {"maxTrials": workers, "maxParallelTrials": workers}
    config = {
        "name": "sweep",
        "hyperparameters": Size(0, 8).hyperparameters()
        | budget
        | {"algorithm": "RANDOM_SEARCH"},
        "job": {"command": ["true"], "executor": "worker"},
    }
    (server.folder / "config.json").write_text(json.dumps(config))
    _command(server, "run", "config.json", "--detach")
    token = (server.folder / "home/token").read_text().strip()
    words = [server.tcp_address, token, str(workers), str(reports)]
    start = time.perf_counter()
    with subprocess.Popen(
        [settings.program("worker_load"), *words], stdout=subprocess.PIPE, text=True
    ) as load:
        assert load.stdout
        assert load.stdout.readline() == "running\n"
        running, cpu = time.perf_counter(), server.cpu_seconds()
        assert load.stdout.readline() == "reported\n"
        reported, cpu = time.perf_counter(), server.cpu_seconds() - cpu
        threads = server.threads()
        latencies = [float(line) for line in load.stdout]
    assert load.returncode == 0
    _command(server, "watch", "sweep")
    ending = time.perf_counter() - reported
    cores = cpu / (reported - running)
    return Sweep(running - start, ending, cores, threads, latencies)


def count_whole_trials(server: Server, reports: int) -> int:
    """Those that have succeeded with every report, every line and their file."""
    steps = range(1, reports + 1)
    log = "".join(f"finished step {step}\n" for step in steps)

    def is_whole(trial: kriger.Trial) -> bool:
        curve = {step: trial.id + 1 / step for step in steps}
        return (
            trial.state == "SUCCEEDED"
            and trial.curves()["loss"] == curve
            and _command(server, "logs", "sweep", str(trial.id)).startswith(log)
            and Path(trial.directory, "model").read_text() == str(trial.id)
        )

    return sum(map(is_whole, server.client().get_study("sweep").trials()))


def _command(server: Server, *words: str) -> str:
    return subprocess.run(
        [server.program, *words],
        cwd=server.folder,
        env=server.environment,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def measure(settings: Settings) -> Findings:
    workers, reports = settings.scaled(WORKERS), settings.scaled(REPORTS)
    # The load has a socket for each worker.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with running_server(settings, listens=True) as server:
        sweep = run_sweep(settings, server, workers, reports)
        megabytes = server.peak_megabytes()
        whole = count_whole_trials(server, reports)
    name = f"{workers:,} trials on as many workers, reporting once a second"
    findings = Findings(name, ["", "Figure"])
    cuts = statistics.quantiles(sweep.latencies, n=100)
    findings.rows += [
        ["The server's CPU, in cores", number(sweep.cores)],
        ["Its peak memory, in MB", number(megabytes)],
        ["Its threads", str(sweep.threads)],
        ["Until a report is stored, median, in ms", milliseconds(cuts[49])],
        ["The same, 99th percentile", milliseconds(cuts[98])],
        ["Until all have joined and run, in s", number(sweep.start_seconds)],
        ["Until all results are recorded, in s", number(sweep.end_seconds)],
    ]
    findings.at_least(f"{name}: with nothing lost", whole, workers, " trials")
    return findings
