"""The trials in a Kriger server, and their page."""

import json
import subprocess

import kriger
from dashboard.browser import StudyPage
from dashboard.trials import NAMES, Trial, best_position
from speed.launches import SPACE
from speed.server import Server

STUDY = "large"


def run_command(server: Server, *arguments: str) -> str:
    return subprocess.run(
        [server.program, *arguments],
        cwd=server.folder,
        env=server.environment,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def create_study(server: Server, trials: list[Trial]) -> kriger.Study:
    config = {"hyperparameters": SPACE.hyperparameters()}
    study = server.client().create_study(config, name=STUDY)
    add_trials(server, study, trials)
    return study


def add_trials(server: Server, study: kriger.Study, trials: list[Trial]) -> None:
    lines = [",".join(map(repr, [*trial.point, trial.loss])) for trial in trials]
    table = server.folder / "trials.csv"
    table.write_text("\n".join([",".join([*NAMES, "loss"]), *lines]))
    study.import_csv(table)


def open_page(server: Server, trials: list[Trial] | None = None) -> StudyPage:
    """Given the study's trials, it is usable only with their count and their best."""
    link = run_command(server, "dashboard", STUDY, "--no-open", "--listen=127.0.0.1:0")
    words = {"Best trial": "Trial "}
    if trials:
        words["Best trial"] += f"{best_position(trials) + 1} "
        words["Trials"] = f"{len(trials):,} trials"
    # A chart gets its ticks in the same step as its marks, which are on a canvas.
    return StudyPage(
        link.strip(),
        f"""document.querySelector("[aria-label=History] .tick") &&
            Object.entries({json.dumps(words)}).every(([card, text]) => document
              .querySelector(`[aria-label="${{card}}"]`)?.textContent.includes(text))""",
    )
