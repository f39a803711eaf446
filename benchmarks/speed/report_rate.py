"""Acknowledged reports a second, against empty calls and against Optuna's."""

from speed import peers
from speed.load import CLIENTS, STEPS, Load, Tally
from speed.report import Findings, number
from speed.server import running_server
from speed.settings import Settings

WAVES = 20
PEER_TRIALS = 10


def measure(settings: Settings) -> Findings:
    reports, empty = Tally(), Tally()
    findings = Findings(f"Calls from {CLIENTS} clients", ["Call", "A second"])
    with running_server(settings) as server:
        load = Load(settings, server)
        # They take turns, so that a change in the machine's load hits both.
        for _ in range(settings.scaled(WAVES)):
            load.empty_wave(empty)
            load.report_wave(reports)
        findings.rows += [
            ["`GetServerInfo`, the empty call", number(empty.rate)],
            [f"`ReportMetric` ({reports.verdicts} said stop)", number(reports.rate)],
        ]
        share = 100 * reports.rate / empty.rate
        findings.at_least("`ReportMetric` over the empty call's rate", share, 40, "%")
        if settings.peers:
            trials = settings.scaled(PEER_TRIALS)
            peer = peers.report_rate(server.folder, CLIENTS, STEPS, trials)
            name = "Optuna's `report` and `should_prune` on SQLite"
            findings.rows.append([name, number(peer)])
            findings.at_least(f"`ReportMetric` over {name}", reports.rate / peer, 30)
    return findings
