"""Kriger against TPE where the exact model no longer holds every trial."""

from __future__ import annotations

from quality.report import markdown_table
from quality.results import Setting
from quality.scores import Scores

PEER = "optuna-tpe"
SEEDS = 3
LONG, WIDE = Setting(workers=1, budget=2000), Setting(workers=64, budget=512)
SETTINGS = (LONG, WIDE)
# Their optima are known, and far enough off that 60 trials leave much to gain.
TASKS = (
    "bbob/schaffers_5",
    "bbob/powers_6_noisy",
    "bbob/rastrigin_10_mixed",
    "bbob/sector_5_of_20",
)


def table(scores: Scores) -> str:
    def cell(setting: Setting, task: str, trials: int) -> str:
        return " / ".join(
            f"{scores.regrets(name, setting, task)[:, trials - 1].mean():.3g}"
            for name in ("kriger", PEER)
        )

    columns = {
        "500 of 2,000 trials": (LONG, 500),
        "2,000 trials": (LONG, 2000),
        "512 trials, 64 workers": (WIDE, 512),
    }
    rows = [["Mean regret, Kriger / TPE", *columns]]
    rows += [
        [f"`{task}`", *(cell(setting, task, at) for setting, at in columns.values())]
        for task in TASKS
    ]
    return markdown_table(rows)
