"""A round at 10,000 trials against one at 1,000, and the server's memory."""

from speed.problem import Size
from speed.report import Findings, milliseconds, number
from speed.server import running_server
from speed.service_rounds import Sweep
from speed.settings import Settings

SMALL, LARGE = Size(1000, 20), Size(10_000, 20)


def measure(settings: Settings) -> Findings:
    findings = Findings(
        "A large study",
        ["Size", "Round, ms", "Less sync, ms", "Server's CPU, ms", "Peak memory, MB"],
    )
    rounds, megabytes = {}, {}
    for size in (SMALL, LARGE):
        with running_server(settings) as server:
            count = settings.scaled(size.rounds_with_refits(settings.rounds))
            rounds[size] = mean = Sweep(server, size).time_rounds(count)
            megabytes[size] = server.peak_megabytes()
        times = map(milliseconds, [mean.whole, mean.unsynced, mean.server_cpu])
        findings.rows.append([str(size), *times, number(megabytes[size])])
    ratio = rounds[LARGE].unsynced / rounds[SMALL].unsynced
    findings.at_most("A round at 10,000 trials over one at 1,000", ratio, 3)
    findings.at_most("The server at 10,000 trials", megabytes[LARGE], 300, " MB")
    return findings
