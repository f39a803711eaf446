"""Asks and tells until the study "asked" has no trial left."""

import os
import time

import kriger
from chaos.ledger import STEPS, Ledger, loss_at


def evaluate(ledger, trial):
    key = "asked", trial.id
    with ledger.running(*key):
        for step in range(1, STEPS + 1):
            time.sleep(0.1)
            if trial.report({"loss": loss_at(trial.params["x"], step)}, step):
                return
        trial.complete()
    # The library holds reports back while the server is away, until this point.
    ledger.note("told", *key)
    for step in range(1, STEPS + 1):
        ledger.note("reported", *key, step)


def main():
    ledger = Ledger(os.environ["CHAOS_LEDGER"])
    study = kriger.Client().get_study("asked")
    while trial := study.ask(lease=4):
        evaluate(ledger, trial)


if __name__ == "__main__":
    main()
