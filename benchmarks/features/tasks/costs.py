"""Tasks whose trials differ a hundredfold, or more, in the time that they take."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from features.tasks.network import Network
from features.tasks.outcomes import network_task, table_task
from features.tasks.relatives import bbob_task, hartmann_task
from features.tasks.task import Outcome, Task
from quality.space import Parameter, Params


def _priced(make: Callable[[], Task], **rates: float) -> Task:
    """From 1 to 100 seconds, rising or falling along these parameters."""
    task = make()

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        power = sum(rate * float(params[x]) - min(rate, 0) for x, rate in rates.items())
        seconds = 100**power * random.lognormal(0, 0.1)
        return replace(task.evaluate(params, random), seconds=seconds)

    return replace(task, evaluate=evaluate)


def _epochs() -> Task:
    """More epochs are always better, and the best settings move little with them."""
    task = network_task("loss", formula=Network(overfitting=0.02))

    def evaluate(params: Params, random: np.random.Generator) -> Outcome:
        epochs = float(params["epochs"])
        lr = float(params["lr"]) * (epochs / 100) ** 0.2
        outcome = task.evaluate({**params, "lr": lr}, random)
        penalty = 0.5 * (epochs**-0.5 - 0.1)
        observed, true = (
            {"loss": m["loss"] + penalty} for m in (outcome.observed, outcome.true)
        )
        return Outcome(observed, true, epochs * random.lognormal(0, 0.1))

    epochs = Parameter("epochs", 1, 100, log=True, whole=True)
    return replace(task, space=(*task.space, epochs), evaluate=evaluate)


# Hartmann's optimum has x1 = 0.15.
COSTS: dict[str, Callable[[], Task]] = {
    "hartmann_cheap": partial(_priced, hartmann_task, x1=1),
    "hartmann_dear": partial(_priced, hartmann_task, x1=-1),
    "network": partial(network_task, "loss", formula=Network(overfitting=0.02)),
    "epochs": _epochs,
    "powers_8": partial(_priced, partial(bbob_task, 14, 8), x0=0.5, x1=0.5),
    "phoneme": partial(table_task, "HPOBench", "phoneme", "loss"),
}
