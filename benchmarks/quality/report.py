"""Markdown tables and a plot of the stored runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from quality.results import FIVE_WORKERS, ONE_WORKER, TEN_TRIALS, Setting
from quality.runner import ENTRANTS
from quality.scores import BASELINE, Scores

MISSING = "not run"


def markdown_table(rows: Iterable[Sequence[str]]) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def tables(scores: Scores, names: Sequence[str]) -> str:
    """Each score is given only for an optimizer that has run all of its tasks."""
    entrants = [name for name in ENTRANTS if name != BASELINE]
    titles = [ENTRANTS[name].title for name in entrants]
    real = [name for name in names if name.startswith("table/")]

    def cell(entrant: str, setting: Setting, some: Sequence[str], trials: int) -> str:
        if setting == TEN_TRIALS and setting not in ENTRANTS[entrant].settings:
            setting = FIVE_WORKERS
        if not some or not scores.seeds(entrant, setting, some):
            return MISSING
        return str(scores.score(entrant, setting, some, trials))

    def row(title: str, setting: Setting, some: Sequence[str], at: int) -> list[str]:
        return [title, *(cell(entrant, setting, some, at) for entrant in entrants)]

    def seeds(title: str, setting: Setting) -> list[str]:
        return [title, *(str(scores.seeds(e, setting, names)) for e in entrants)]

    optuna = min(
        scores.curve(sampler, ONE_WORKER, names)[-1]
        for sampler in ("optuna-tpe", "optuna-gp")
    )

    def trials_to_match(entrant: str) -> str:
        if not scores.seeds(entrant, ONE_WORKER, names):
            return MISSING
        return str(scores.trials_to_reach(entrant, names, optuna) or "over 60")

    overall = [
        ["Score", *titles],
        *(row(f"{n} trials", ONE_WORKER, names, n) for n in (10, 20, 60)),
        row("60 trials, real tables alone", ONE_WORKER, real, 60),
        ["Trials to match Optuna's 60", *map(trials_to_match, entrants)],
        seeds("Seeds", ONE_WORKER),
        row("10 trials, 5 workers", TEN_TRIALS, names, 10),
        row("60 trials, 5 workers", FIVE_WORKERS, names, 60),
        seeds("Seeds, 5 workers", FIVE_WORKERS),
    ]
    by_task = [["Task, at 60 trials", *titles]]
    by_task += [row(f"`{name}`", ONE_WORKER, [name], 60) for name in names]
    return f"{markdown_table(overall)}\n\n{markdown_table(by_task)}"


def plot(scores: Scores, names: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, setting, title in zip(
        panels, (ONE_WORKER, FIVE_WORKERS), ("One worker", "Five workers"), strict=True
    ):
        for index, (name, entrant) in enumerate(ENTRANTS.items()):
            its_setting = ONE_WORKER if name == BASELINE else setting
            if scores.seeds(name, its_setting, names):
                curve = scores.curve(name, its_setting, names)
                trials = range(1, len(curve) + 1)
                axes.plot(trials, curve, label=entrant.title, color=f"C{index}")
        axes.set(
            title=title, xlabel="Trials", yscale="log", xlim=(5, 60), ylim=(0.05, 10)
        )
        axes.grid(alpha=0.3, which="both")
    panels[0].set_ylabel("Regret over random search's at 60 trials")
    panels[0].legend()
    # Fixed ids and no date, so that the same runs give the same file.
    with rc_context({"svg.hashsalt": "kriger", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
