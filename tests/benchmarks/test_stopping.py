"""The stopping benchmark's replay, and a seeded guard on the default rule."""

from contextlib import closing

import numpy as np
import pytest

from stopping import fixed_trials, report, results, runner, tables
from stopping.simulation import BUDGET, simulate
from stopping.tables import STEPS, Table
from stopping.tuners.baselines import NoStopping
from stopping.tuners.kriger_library import KrigerGp
from stopping.tuners.tuner import NearestRows, random_rows
from support.api import connect
from support.paths import BUILD_DIR
from support.sweeps import X, config


@pytest.fixture(autouse=True)
def _built_library(monkeypatch):
    monkeypatch.setenv("KRIGER_BUILD_DIR", str(BUILD_DIR))


def ladder():
    """Row r ends with rank r + 1, and the rows start in the opposite order."""
    rows = np.arange(1000.0)[:, None]
    return Table("test/ladder", rows / 1000, rows * np.linspace(-1, 1, STEPS))


def test_only_trials_that_ran_to_their_end_count():
    class StopsTheBest(NoStopping):
        def report(self, row, step, loss):
            return row < 500

    table = ladder()
    rows = list(random_rows(table, 0))
    plain = simulate(NoStopping(table, 0, ""), table, 1, 0)
    assert (plain.rank, plain.trials) == (1 + min(rows[:20]), BUDGET // STEPS)
    assert simulate(StopsTheBest(table, 0, ""), table, 4, 0).rank > 500


def test_a_point_gets_the_nearest_row_that_is_untried():
    nearest = NearestRows(ladder())
    assert [nearest.take([0.5004]) for _ in range(3)] == [500, 501, 499]


@pytest.mark.parametrize("workers", [1, 4])
def test_the_replay_suggests_and_decides_as_a_server_does(kriger, workers):
    table = tables.load_recorded("network/friedman")
    params = [{**X, "parameterName": f"x{i}"} for i in range(table.points.shape[1])]
    settings = {"maxTrials": 1000, "enableTrialEarlyStopping": True}
    api = connect(kriger)
    api.CreateStudy(config=config(seed=0, params=params, **settings))
    names, answers = {}, []

    class Checked(KrigerGp):
        def choose_row(self, point):
            trial = api.SuggestTrials(parent="studies/s")["trials"][0]
            values = [trial["params"][p["parameterName"]] for p in params]
            assert [value["doubleValue"] for value in values] == point
            row = super().choose_row(point)
            names[row] = trial["name"]
            return row

        def report(self, row, step, loss):
            metrics = {"loss": loss if np.isfinite(loss) else "NaN"}
            answer = api.ReportMetric(name=names[row], step=step, metrics=metrics)
            answers.append(super().report(row, step, loss))
            assert answer.get("shouldStop", False) == answers[-1]
            return answers[-1]

        def end(self, row, finished):
            super().end(row, finished)
            api.CompleteTrial(name=names[row])

    with closing(Checked(table, 0, "FORECAST")) as checked:
        simulate(checked, table, workers, 0)
    assert sum(answers) > 10


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("family", ["boosting", "network"])
def test_the_default_rule_keeps_up_with_optuna_where_curves_cross(family, workers):
    names = [name for name in tables.RECORDED if report.family(name) == family]
    forecast = runner.RULES["forecast"]
    own = [forecast.run(tables.load_recorded(name), workers, 100) for name in names]
    best_peer = min(
        report.ranks(results.read(peer), names, workers).mean()
        for peer in runner.PRUNERS
    )
    assert report.ranks(own, names, workers).mean() < 1.1 * best_peer


def test_the_model_does_better_with_stopping_where_winners_start_slowly():
    names = ["boosting/diabetes", "network/friedman"]
    with_rule, without = (
        report.ranks([gp.run(tables.load_recorded(n), 1, 30) for n in names], names, 1)
        for gp in runner.GP.values()
    )
    assert with_rule.mean() < without.mean()


def test_a_small_study_seldom_loses_its_winner():
    recorded = [tables.load_recorded(name) for name in tables.RECORDED]
    bargain = fixed_trials.measure("FORECAST", recorded, trials=20, seeds=15)
    assert bargain.winners_kept >= 0.85
    assert bargain.steps_used < 0.8
