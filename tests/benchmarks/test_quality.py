"""The quality benchmark's arithmetic, and a seeded guard on Kriger's score."""

import math
from contextlib import closing

import pytest

from quality import results, tasks
from quality.optimizers.kriger_service import Kriger
from quality.optimizers.optimizer import Optimizer, Problem
from quality.results import FIVE_WORKERS, ONE_WORKER, Run
from quality.scores import Scores
from quality.simulation import simulate
from quality.space import Parameter
from quality.tasks.task import CRASH, Outcome, Task

GUARDED = [
    "table/protein_structure",
    "table/cifar10",
    "bbob/powers_6_noisy",
    "bbob/sector_5_of_20",
    "bbob/rastrigin_10_mixed",
    "training/scaling_law",
]


class Counter(Optimizer):
    """Suggests 0, 1, 2 and so on, and notes how many trials run at each ask."""

    def __init__(self, problem):
        super().__init__(problem)
        self.running, self.told = [], []

    def ask(self):
        self.running.append(len(self.running) - len(self.told))
        return {"i": len(self.running) - 1}

    def tell(self, trial, loss):
        self.told.append(trial)


def test_regret_is_the_true_loss_of_the_trial_that_looked_best():
    outcomes = [
        CRASH,
        Outcome(1e12, 1e12),
        Outcome(3, 2),
        Outcome(1, 4),
        Outcome(math.nan, 0),
    ]
    space = (Parameter("i", 0, 4, whole=True),)
    task = Task(space, lambda params, _: outcomes[params["i"]], ceiling=9)
    assert simulate(Counter(Problem(space, 5, 0)), task, 1) == [(2, 9), (3, 2), (4, 4)]


def test_workers_stay_busy_and_end_out_of_order():
    space = (Parameter("i", 0, 99, whole=True),)
    counter = Counter(Problem(space, 30, 0))
    simulate(counter, Task(space, lambda *_: Outcome(1, 1)), 5)
    assert counter.running == [0, 1, 2, 3] + [4] * 26
    assert sorted(counter.told) == list(range(30)) != counter.told


def test_a_score_is_the_geometric_mean_of_floored_ratios_of_means():
    first, second = "bbob/rosenbrock_2", "bbob/sphere_40"

    def runs(losses):
        return [
            Run(task, 1, 60, seed, "", [(1, loss)])
            for task, by_seed in losses.items()
            for seed, loss in enumerate(by_seed)
        ]

    scores = Scores(
        {
            "random": runs({first: [8, 8], second: [1, 3]}),
            "other": runs({first: [1, 3], second: [0, 0]}),
        }
    )
    score = scores.score("other", ONE_WORKER, [first, second], 60)
    assert score.value == pytest.approx(math.sqrt(0.25 * 0.01))
    assert score.interval == pytest.approx(
        [math.sqrt(r * 0.01) for r in (1 / 8, 3 / 8)]
    )


def test_trials_to_reach_a_level_go_by_random_search_at_its_last_trial():
    name = "bbob/rosenbrock_2"
    scores = Scores(
        {
            "random": [Run(name, 1, 60, 0, "", [(1, 100), (50, 10)])],
            "other": [Run(name, 1, 60, 0, "", [(1, 20), (7, 4), (31, 2)])],
        }
    )
    reached = [scores.trials_to_reach("other", [name], x) for x in (0.5, 0.3, 0.1)]
    assert reached == [7, 31, None]


@pytest.mark.filterwarnings("ignore:trial .* diverged")
@pytest.mark.parametrize("setting", [ONE_WORKER, FIVE_WORKERS], ids=str)
def test_kriger_keeps_its_lead_over_optuna(kriger, monkeypatch, setting):
    monkeypatch.setattr("os.environ", kriger.env)
    kriger("studies")
    own = []
    for name in GUARDED:
        task = tasks.load(name)
        for seed in range(6):
            with closing(Kriger(Problem(task.space, setting.budget, seed))) as run:
                found = simulate(run, task, setting.workers)
            own.append(Run(name, setting.workers, setting.budget, seed, "", found))
    peers = {
        name: results.read(results.STORED, name) for name in ("random", "optuna-tpe")
    }
    scores = Scores({**peers, "kriger": own})
    ours, theirs = (
        scores.score(name, setting, GUARDED, 60).value
        for name in ("kriger", "optuna-tpe")
    )
    assert ours < 0.5 * theirs
