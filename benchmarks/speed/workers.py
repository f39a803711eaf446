"""A thousand trials at once, on the simulated workers of worker_load.cc."""

import json
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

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
    # The fewer of those that the server showed before and after the reports.
    running: int
    # From the last report's answer until a list of the trials shows them all.
    catch_up_seconds: float
    # The rest is of the time in which all trials were reporting.
    cores: float
    threads: int
    latencies: list[float]


def run_sweep(settings: Settings, server: Server, workers: int, reports: int) -> Sweep:
    study = _submit(server, workers)
    token = (server.folder / "home/token").read_text().strip()
    words = [server.tcp_address, token, str(workers), str(reports)]
    start = time.perf_counter()
    with subprocess.Popen(
        [settings.program("worker_load"), *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as load:
        assert load.stdin and load.stdout
        assert load.stdout.readline() == "running\n"
        before = _await_all(study, lambda trial: trial.state == "RUNNING")
        began, cpu = time.perf_counter(), server.cpu_seconds()
        print(file=load.stdin, flush=True)
        assert load.stdout.readline() == "reported\n"
        reported, cpu = time.perf_counter(), server.cpu_seconds() - cpu
        threads = server.threads()
        after = _await_all(study, lambda trial: trial.step == reports)
        shown = time.perf_counter()
        print(file=load.stdin, flush=True)
        latencies = [float(line) for line in load.stdout]
    assert load.returncode == 0
    _command(server, "watch", "sweep")
    return Sweep(
        start_seconds=began - start,
        end_seconds=time.perf_counter() - shown,
        running=min(before, after),
        catch_up_seconds=shown - reported,
        cores=cpu / (reported - began),
        threads=threads,
        latencies=latencies,
    )


def _submit(server: Server, trials: int) -> kriger.Study:
    budget = {"maxTrials": trials, "maxParallelTrials": trials}
    config = {
        "name": "sweep",
        "hyperparameters": Size(0, 8).hyperparameters()
        | budget
        | {"algorithm": "RANDOM_SEARCH"},
        "job": {"command": ["true"], "executor": "worker"},
    }
    (server.folder / "config.json").write_text(json.dumps(config))
    _command(server, "run", "config.json", "--detach")
    return server.client().get_study("sweep")


def _await_all(study: kriger.Study, holds: Callable[[kriger.Trial], bool]) -> int:
    """How many trials are running once it holds for all, or after a minute."""
    deadline = time.monotonic() + 60
    while not all(map(holds, trials := study.trials())) and time.monotonic() < deadline:
        time.sleep(0.05)
    return sum(trial.state == "RUNNING" for trial in trials)


def count_whole_trials(server: Server, reports: int) -> int:
    """Those that have succeeded with every report and line once, and their file."""
    steps = range(1, reports + 1)
    lines = [f"finished step {step}" for step in steps]

    def is_whole(trial: kriger.Trial) -> bool:
        if trial.state != "SUCCEEDED" or not trial.directory:
            return False
        model = trial.directory / "model"
        return (
            trial.curves() == {"loss": {step: trial.id + 1 / step for step in steps}}
            # The last line is the server's.
            and trial.logs().splitlines()[:-1] == lines
            and model.is_file()
            and model.read_text() == str(trial.id)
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
        # So that only what is stored counts.
        server.kill()
        server.start()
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
        ["Until the last reports are listed, in s", number(sweep.catch_up_seconds)],
        ["Until all have joined and run, in s", number(sweep.start_seconds)],
        ["Until all results are recorded, in s", number(sweep.end_seconds)],
    ]
    findings.at_least(f"{name}: running at once", sweep.running, workers, " trials")
    findings.at_least(f"{name}: with nothing lost", whole, workers, " trials")
    return findings
