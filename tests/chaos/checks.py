"""What must hold during a round of faults, and after it."""

import json

from chaos.arena import STUDIES
from chaos.ledger import STEPS, loss_at
from support.api import connect
from support.database import check_database
from support.waiting import wait_until


class Witness:
    """Looks at the studies as a user might, which also restarts the server."""

    def __init__(self, arena):
        self._arena = arena
        self._results = {}

    def look(self, study):
        shown = self._arena.kriger("trials", study, "--json", check=False)
        if shown.returncode != 0:
            return
        trials = json.loads(shown.stdout)
        assert len(trials) <= self._arena.trials
        for trial in trials:
            key = study, trial["id"]
            result = trial["state"], trial["params"], trial.get("objective")
            assert self._results.get(key, result) == result, f"{key} has changed"
            if trial["state"] in ("SUCCEEDED", "FAILED"):
                self._results[key] = result


def check_trial(study, trial, ledger, reported):
    key = study, int(trial["id"])
    x = trial["params"]["x"]["doubleValue"]
    curve = {}
    for each in trial.get("curves", []):
        curve |= zip(map(int, each["steps"]), each["values"], strict=True)
    assert curve == {step: loss_at(x, step) for step in curve}, trial
    assert {row[2] for row in reported if row[:2] == key} <= set(curve), trial
    if trial["state"] == "SUCCEEDED":
        assert list(curve) == list(range(1, STEPS + 1)), trial
        assert trial["objective"] == loss_at(x, STEPS), trial
    elif study == "asked":
        # Only the third lost lease fails it.
        assert (*key, None) not in ledger.noted("told"), trial
        assert len(trial["attempts"]) == 3, trial
    elif "No space left" in trial["reason"]:
        # Room came back just as it failed, which is forgiven only once.
        assert any("disk was full" in a["outcome"] for a in trial["attempts"]), trial
    else:
        assert (*key, None) in ledger.noted("killed"), trial


def check_round(arena):
    """Returns how many acknowledged reports it has found again."""
    kriger, ledger = arena.kriger, arena.ledger
    api, reported = connect(kriger), ledger.noted("reported")
    assert not ledger.noted("twice"), ledger.noted("twice")
    assert max(trial for _, trial, _ in ledger.noted("started")) <= arena.trials
    for study in STUDIES:
        ids = [trial["id"] for trial in kriger.json("trials", study)]
        assert ids == list(range(1, arena.trials + 1))
        for n in ids:
            trial = api.GetTrial(name=f"studies/{study}/trials/{n}")
            check_trial(study, trial, ledger, reported)
    arena.dismiss()
    check_database(kriger)
    wait_until(lambda: not kriger.processes(), "orphans to end", timeout=20)
    return len(reported)
