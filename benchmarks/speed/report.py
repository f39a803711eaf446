"""What a measure finds, and its Markdown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Verdict:
    """One figure beside its target."""

    measure: str
    figure: str
    target: str
    met: bool


@dataclass
class Findings:
    """A table of what was measured, and the verdicts that follow from it."""

    title: str
    columns: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    def at_least(
        self, measure: str, figure: float, target: float, unit: str = " times"
    ) -> None:
        wanted = f"at least {target:g}{unit}"
        self.verdicts.append(
            Verdict(measure, number(figure) + unit, wanted, figure >= target)
        )

    def at_most(
        self, measure: str, figure: float, target: float, unit: str = " times"
    ) -> None:
        wanted = f"at most {target:g}{unit}"
        self.verdicts.append(
            Verdict(measure, number(figure) + unit, wanted, figure <= target)
        )

    def markdown(self) -> str:
        return f"### {self.title}\n\n{_table(self.columns, self.rows)}\n"


def number(value: float) -> str:
    """Three significant digits, or all those before the point."""
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(2 - magnitude, 0)}f}"


def milliseconds(seconds: float) -> str:
    return number(1000 * seconds)


def summary(verdicts: Sequence[Verdict]) -> str:
    rows = [
        (each.measure, each.figure, each.target, "met" if each.met else "**missed**")
        for each in verdicts
    ]
    return f"### Targets\n\n{_table(['Measure', 'Figure', 'Target', ''], rows)}"


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
