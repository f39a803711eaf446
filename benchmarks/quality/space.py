"""A search space, in terms that every optimizer can be given."""

from __future__ import annotations

from dataclasses import dataclass

Value = float | int | str
Params = dict[str, Value]


@dataclass(frozen=True)
class Parameter:
    """A category if it has `choices`, else a range: of integers if `whole`."""

    name: str
    low: float = 0
    high: float = 1
    log: bool = False
    whole: bool = False
    choices: tuple[str, ...] = ()
    # The parent, which comes earlier, and the values for which this one exists.
    when: tuple[str, tuple[str, ...]] | None = None

    def is_active(self, params: Params) -> bool:
        return self.when is None or params.get(self.when[0]) in self.when[1]


Space = tuple[Parameter, ...]


def active_only(space: Space, params: Params) -> Params:
    """`params` in plain Python types, without the inactive ones."""
    kept: Params = {}
    for parameter in space:
        if parameter.is_active(kept):
            kind = str if parameter.choices else int if parameter.whole else float
            kept[parameter.name] = kind(params[parameter.name])
    return kept
