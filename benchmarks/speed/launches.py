"""A sweep of short launched trials, against xargs on the same commands."""

import json
import subprocess
import time

from speed.problem import Size
from speed.report import Findings, number
from speed.server import Server, running_server
from speed.settings import Settings

TRIALS = 1000
PARALLEL = 4
SPACE = Size(0, 8)
# problem.objective of its arguments, after a quarter of a second.
SCRIPT = """\
sleep 0.25
exec awk 'BEGIN {
  for (i = 1; i < ARGC; i++) { x = 10 * ARGV[i] - 5; s += (x^4 - 16 * x^2 + 5 * x) / 2 }
  print "loss=" s
}' "$@"
"""
COMMAND = ["sh", "trial.sh"]


def time_kriger(server: Server, trials: int) -> float:
    """The whole of `kriger run`."""
    budget = {"maxTrials": trials, "maxParallelTrials": PARALLEL}
    config = {
        "name": "sweep",
        "hyperparameters": SPACE.hyperparameters() | budget,
        "job": {"command": [*COMMAND, *(f"{{{name}}}" for name in SPACE.names)]},
    }
    (server.folder / "config.json").write_text(json.dumps(config))
    return _time(server, [str(server.program), "run", "config.json"])


def time_xargs(server: Server, trials: int) -> float:
    """On the arguments that Kriger's trials had."""
    ended = server.client().get_study("sweep").trials()
    assert [trial.state for trial in ended] == ["SUCCEEDED"] * trials
    lines = (" ".join(repr(trial.params[x]) for x in SPACE.names) for trial in ended)
    return _time(server, ["xargs", f"-P{PARALLEL}", "-L1", *COMMAND], "\n".join(lines))


def _time(server: Server, command: list[str], given: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(
        command,
        cwd=server.folder,
        env=server.environment,
        input=given.encode(),
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start


def measure(settings: Settings) -> Findings:
    trials = settings.scaled(TRIALS)
    with running_server(settings) as server:
        (server.folder / "trial.sh").write_text(SCRIPT)
        ours, theirs = time_kriger(server, trials), time_xargs(server, trials)
    name = f"{trials:,} launched trials of 0.25 s, {PARALLEL} at a time"
    findings = Findings(name, ["", "Seconds"])
    findings.rows += [["`kriger run`", number(ours)], ["`xargs`", number(theirs)]]
    excess = 100 * (ours / theirs - 1)
    findings.at_most(f"{name}, beyond the time of `xargs`", excess, 10, "%")
    return findings
