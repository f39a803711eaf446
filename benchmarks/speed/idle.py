"""The CPU that a server uses while nothing happens."""

import subprocess
import time
from contextlib import ExitStack

from speed.report import Findings, number
from speed.server import Server, running_server
from speed.settings import Settings

SECONDS = 10
SETTLING_SECONDS = 1


def percent_of_a_core(server: Server, seconds: float) -> str:
    time.sleep(SETTLING_SECONDS)
    before = server.cpu_seconds()
    time.sleep(seconds)
    return number(100 * (server.cpu_seconds() - before) / seconds)


def measure(settings: Settings) -> Findings:
    seconds = settings.scaled(SECONDS)
    findings = Findings("An idle server", ["", "Percent of a core"])
    with running_server(settings) as server, ExitStack() as stack:
        findings.rows.append(["No study", percent_of_a_core(server, seconds)])
        config = {"job": {"command": ["sleep", "3600"]}}
        study = server.client().create_study(config)
        followers = [
            stack.enter_context(
                subprocess.Popen(
                    [server.program, *arguments],
                    env=server.environment,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
            )
            for arguments in (["watch", study.name], ["logs", study.name, "1", "-f"])
        ]
        stack.callback(study.stop)  # Which also ends the followers.
        name = "A quiet trial, with `kriger watch` and `kriger logs -f`"
        findings.rows.append([name, percent_of_a_core(server, seconds)])
        assert all(follower.poll() is None for follower in followers)
    return findings
