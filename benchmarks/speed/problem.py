"""The study on which rounds are timed, the same for Kriger and the peers."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

SEED = 1
# Untimed, so that neither side pays for imports or for its first, cold fit.
WARM_UP_ROUNDS = 2


def objective(units: Sequence[float]) -> float:
    """Styblinski-Tang on the unit cube; library_rounds.cc has the same."""
    return sum((x**4 - 16 * x**2 + 5 * x) / 2 for x in (10 * u - 5 for u in units))


@dataclass(frozen=True)
class Size:
    # Finished when the timed rounds begin.
    trials: int
    parameters: int

    def __str__(self) -> str:
        return f"{self.trials:,} trials, {self.parameters} parameters"

    @property
    def names(self) -> list[str]:
        return [f"x{axis}" for axis in range(self.parameters)]

    def history(self) -> list[list[float]]:
        """The random points of the trials before the warm-up."""
        generator = random.Random(SEED)
        return [
            [generator.random() for _ in range(self.parameters)]
            for _ in range(self.trials - WARM_UP_ROUNDS)
        ]

    def rounds_with_refits(self, rounds: int) -> int:
        """At least `rounds`, and enough for the study to grow by a quarter.

        Kriger refits as a study grows by some share, so a few rounds of a large
        one could fall between two refits.
        """
        return max(rounds, self.trials // 4)

    def hyperparameters(self) -> dict[str, object]:
        """The block of a config, with a budget that is never near."""
        unit = {"type": "DOUBLE", "minValue": 0, "maxValue": 1}
        return {
            "goal": "MINIMIZE",
            "hyperparameterMetricTag": "loss",
            "maxTrials": 1_000_000,
            "seed": SEED,
            "params": [{"parameterName": name, **unit} for name in self.names],
        }
