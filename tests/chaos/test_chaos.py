"""Real sweeps under random faults. docs/operations.md has the promises.

$CHAOS_ROUNDS sets the number of rounds, each with its number as the seed. A seed
fixes the faults and their times, but not what they happen to hit.
"""

import collections
import os
import random
import time

import pytest

from chaos.arena import STUDIES, Arena
from chaos.checks import Witness, check_round
from support.disk import small_disk
from support.waiting import wait_until

KILLS = 40
TRIALS = 20
WEIGHTS = {
    Arena.kill_server: 5,
    Arena.kill_supervisor: 5,
    Arena.kill_trial: 3,
    Arena.kill_client: 2,
    Arena.kill_worker: 2,
    Arena.fill_disk: 1,
    Arena.cut_worker: 2,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHAOS_ROUNDS", 1))))
def test_nothing_is_lost(kriger, tmp_path_factory, seed):
    plan, done = random.Random(seed), collections.Counter()

    def has_finished():
        arena.revive()
        states = {study["name"]: study["state"] for study in kriger.json("studies")}
        assert set(states.values()) <= {"ACTIVE", "COMPLETED"}, states
        return "ACTIVE" not in states.values()

    with small_disk(kriger, tmp_path_factory.mktemp("disk"), "64m"):
        arena = Arena(kriger, TRIALS, random.Random(seed))
        witness = Witness(arena)
        while sum(n for name, n in done.items() if "kill" in name) < KILLS:
            arena.revive()
            time.sleep(plan.expovariate(4))
            (fault,) = plan.choices(list(WEIGHTS), list(WEIGHTS.values()))
            done[fault.__name__] += fault(arena)
            if plan.random() < 0.5:
                witness.look(plan.choice(STUDIES))
        arena.heal()
        wait_until(has_finished, "the studies to finish")
        for study in STUDIES:
            witness.look(study)
        done["reports"] = check_round(arena)
    assert done["reports"] > TRIALS
    print(f"\nround {seed}:", dict(sorted(done.items())))
