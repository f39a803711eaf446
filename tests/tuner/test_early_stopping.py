"""The stopping rule at work on real scripts, through each channel."""

import math
import random
from datetime import datetime

import pytest

from support.api import connect
from support.sweeps import column, config, notes, write_sweep

# Trials 1 to 3 set the standard, and trial 4 is hopeless.
TRAINING = """
    {imports}
    for step in range(1, 7):
        loss = 1 / step + (5 if trial == 4 else 0)
        {report}
        if trial == 4 and step == 3:
            time.sleep(999)
"""
CHANNELS = {
    "log": ("", 'print(f"epoch={step} loss={loss}")'),
    "hypertune": (
        "import hypertune; tuner = hypertune.HyperTune()",
        'tuner.report_hyperparameter_tuning_metric("loss", loss, step)',
    ),
    "rpc": ("import kriger", 'kriger.report({"loss": loss}, step=step)'),
    "command": ("", 'os.system(f"kriger report loss={loss} --step {step}")'),
}
STOPS_THE_LAST = ["SUCCEEDED"] * 3 + ["STOPPED"]


def run(kriger, body, grace="1s", trials=4, **more):
    job = {"gracePeriod": grace}
    settings = {"maxTrials": trials, "enableTrialEarlyStopping": True, **more}
    return kriger("run", write_sweep(kriger, body, job, **settings)).stdout


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_hopeless_trial_is_stopped_while_it_runs(kriger, channel):
    imports, report = CHANNELS[channel]
    run(kriger, TRAINING.format(imports=imports, report=report))
    assert column(kriger, "state") == STOPS_THE_LAST
    assert "unlikely to win" in column(kriger, "reason")[3]
    assert column(kriger, "objective")[3] > 5
    assert column(kriger, "earlyStop")[3]["forecast"]["value"] > 3


def test_a_script_that_listens_gets_to_save(kriger):
    body = """
        import kriger
        for step in range(1, 7):
            if kriger.report({"loss": 1 / step + (trial == 4) * 5}, step=step):
                time.sleep(0.5)
                note("saved")
                break
    """
    run(kriger, body, grace="10m")
    assert column(kriger, "state") == STOPS_THE_LAST
    assert notes(kriger, "saved") == [4]


def test_a_script_that_does_not_listen_is_not_waited_for(kriger):
    body = """
        import kriger
        for step in range(1, 7):
            kriger.report({"loss": 1 / step + (trial == 4) * 5}, step=step)
        if trial == 4:
            time.sleep(999)
    """
    run(kriger, body, grace="10m")
    assert column(kriger, "state") == STOPS_THE_LAST


def test_a_script_that_reports_once_finishes_saving(kriger):
    body = """
        print(f"step=100 loss={trial}")
        time.sleep(0.3)
        note("saved")
    """
    run(kriger, body, trials=6)
    assert column(kriger, "state") == ["SUCCEEDED"] * 6
    assert notes(kriger, "saved") == [1, 2, 3, 4, 5, 6]


def test_a_script_that_ignores_the_signal_is_killed_and_still_stopped(kriger):
    ignore = "signal.signal(signal.SIGTERM, lambda *_: note('signalled'))"
    run(kriger, TRAINING.format(imports=ignore, report=CHANNELS["log"][1]))
    assert column(kriger, "state") == STOPS_THE_LAST
    assert notes(kriger, "signalled") == [4]


DIVERGING = """
    print(f"step=1 loss={1 / trial}")
    print(f"step=2 loss={'nan' if trial == 2 else 0.9}")
    if trial == 2:
        time.sleep(999)
"""


def test_a_diverged_trial_is_ended_at_once_and_fails(kriger):
    run(kriger, DIVERGING, trials=2, earlyStopping={"minSteps": 50})
    assert column(kriger, "state") == ["SUCCEEDED", "FAILED"]
    assert column(kriger, "reason")[1] == "diverged: loss was NaN at step 2"
    assert "as a failure" in kriger("explain", "s", 2).stdout


def test_a_diverged_trial_keeps_its_best_value_when_that_counts(kriger):
    run(kriger, DIVERGING, trials=2, measurementSelectionType="BEST_MEASUREMENT")
    best = kriger.json("best", "s")
    assert (best["id"], best["state"], best["objective"]) == (2, "STOPPED", 0.5)


def test_a_trial_that_is_stopped_on_a_plateau_competes(kriger):
    body = """
        for step in range(1, 11):
            print(f"step={step} loss={1 / step if trial == 1 else 0.01}")
        if trial == 2:
            print("step=11 loss=0.01")
            time.sleep(999)
    """
    summary = run(
        kriger, body, trials=2, earlyStopping={"rule": "PATIENCE", "patience": 3}
    )
    assert column(kriger, "state") == ["SUCCEEDED", "STOPPED"]
    assert "Best trial: 2" in summary
    assert "has not improved in 3 reports" in summary
    assert "did not train to its end" not in summary


def create(api, name="s", **settings):
    defaults = {"maxTrials": 500, "enableTrialEarlyStopping": True}
    api.CreateStudy(config={**config(**defaults | settings), "name": name})


def train(api, loss, study="s", steps=20):
    """Runs a trial whose curve is `loss(x, step)`, and obeys the answers."""
    trial = api.SuggestTrials(parent=f"studies/{study}")["trials"][0]
    name, x = trial["name"], trial["params"]["x"]["doubleValue"]
    for step in range(1, steps + 1):
        value = loss(x, step)
        metrics = {"loss": value if math.isfinite(value) else "NaN"}
        if api.ReportMetric(name=name, step=step, metrics=metrics):
            break
    return api.CompleteTrial(name=name)


def falling(level):
    return lambda _, step: level + 1 / step


def test_explanations_give_each_decision_and_the_savings(kriger):
    api = connect(kriger)
    create(api, algorithm="RANDOM_SEARCH")
    for level in (1, 2, 0, 9):
        train(api, falling(level))
    kriger.kill_server()

    winner = kriger("explain", "s", 3).stdout
    assert "Step 1:     went on: may yet win at step 1 of about 20" in winner
    assert "Best:       this trial" in winner
    loser = kriger("explain", "s", 4).stdout
    assert "STOP: unlikely to win at step 1 of about 20: loss is 10" in loser
    assert "to beat trial 3's 0.05" in loser
    assert "Forecast:" in loser
    assert "unlikely to win" in kriger("trials", "s").stdout
    study = kriger("explain", "s").stdout
    assert "about 19 of 80 steps (24%)" in study
    assert "1 hopeless, at step 1" in study
    assert kriger.json("studies")[0]["savings"]["stepsSaved"] == 19
    missing = kriger("explain", "s", 5, check=False)
    assert (missing.returncode, "has no trial 5" in missing.stderr) == (1, True)


@pytest.mark.parametrize("rule", ["FORECAST", "MEDIAN", "ASHA"])
def test_verdicts_and_suggestions_are_the_same_across_restarts(kriger, rule):
    def loss(x, step):
        noise = random.Random(f"{x} {step}").gauss(0, 0.01)
        return math.nan if x > 0.9 and step > 1 else x + math.exp(-x * step) + noise

    def history(study, restarts):
        api = connect(kriger)
        create(api, study, earlyStopping={"rule": rule})
        trials = []
        for number in range(24):
            if number in restarts:
                kriger.kill_server()
                api = connect(kriger)
            if number == 15:
                api.DiscardTrials(parent=f"studies/{study}", trialIds=[1, 9])
            trials.append(train(api, loss, study))
        return [(t["params"], t["state"], t.get("earlyStop")) for t in trials]

    steady = history("steady", ())
    assert history("restarted", (3, 11, 16)) == steady
    assert [state for _, state, _ in steady].count("STOPPED") >= 3


def test_a_discarded_trial_no_longer_sets_the_standard(kriger):
    api = connect(kriger)
    create(api)
    for level in (5, 5.1, 0):
        train(api, falling(level))
    assert train(api, falling(4.9))["state"] == "STOPPED"
    api.DiscardTrials(parent="studies/s", trialIds=[3])
    assert train(api, falling(4.8))["state"] == "SUCCEEDED"


def test_a_finite_value_after_the_verdict_does_not_undo_a_divergence(kriger):
    api = connect(kriger)
    create(api)
    name = api.SuggestTrials(parent="studies/s")["trials"][0]["name"]
    assert api.ReportMetric(name=name, step=1, metrics={"loss": "Infinity"})
    ended = api.CompleteTrial(name=name, result={"metrics": {"loss": 0}})
    assert (ended["state"], ended["earlyStop"]["outcome"]) == ("FAILED", "DIVERGED")


def report_all(api, curve):
    """Runs a trial that never reads the answers, and returns it."""
    name = api.SuggestTrials(parent="studies/s")["trials"][0]["name"]
    for step, loss in enumerate(curve, 1):
        api.ReportMetric(name=name, step=step, metrics={"loss": loss})
    return api.CompleteTrial(name=name)


def test_a_trial_that_heeds_its_verdict_late_has_not_run_to_its_end(kriger):
    api = connect(kriger)
    create(api, earlyStopping={"patience": 3})
    assert report_all(api, [1, 0, 0, 0, 0, 0])["state"] == "STOPPED"
    for _ in range(3):
        report_all(api, [1 / step for step in range(1, 51)])
    hopeless = [5 + 1 / step for step in range(1, 51)]
    assert report_all(api, hopeless[:20])["state"] == "STOPPED"
    assert report_all(api, hopeless)["state"] == "SUCCEEDED"


def test_a_trial_with_more_epochs_than_any_before_is_not_taken_to_lag(kriger):
    api = connect(kriger)
    epochs = {"parameterName": "epochs", "type": "INTEGER", "minValue": 1}
    create(api, params=[{**epochs, "maxValue": 99}], algorithm="RANDOM_SEARCH")

    def state_of(length, level):
        api.AddTrial(parent="studies/s", params={"epochs": {"intValue": length}})
        name = api.SuggestTrials(parent="studies/s")["trials"][0]["name"]
        for step in range(1, length + 1):
            loss = level + math.cos(math.pi * step / length)
            if api.ReportMetric(name=name, step=step, metrics={"loss": loss}):
                break
        return api.CompleteTrial(name=name)["state"]

    assert [state_of(5, level) for level in (1.2, 1.1, 1)] == ["SUCCEEDED"] * 3
    assert state_of(40, 0.9) == "SUCCEEDED"
    assert state_of(40, 9) == "STOPPED"


def test_the_time_spent_counts_every_attempt(kriger):
    api = connect(kriger)
    create(api)
    name = api.SuggestTrials(parent="studies/s")["trials"][0]["name"]
    api.ReleaseTrial(name=name)
    report_all(api, [1])
    report_all(api, ["NaN"])

    def seconds(attempt):
        start, end = (
            datetime.fromisoformat(attempt[k]) for k in ("startTime", "endTime")
        )
        return (end - start).total_seconds()

    trials = api.ListTrials(parent="studies/s")["trials"]
    attempts = [attempt for trial in trials for attempt in trial["attempts"]]
    spent = api.GetStudy(name="studies/s")["savings"]["timeSpent"]
    assert len(attempts) == 3
    assert float(spent[:-1]) == pytest.approx(sum(map(seconds, attempts)), abs=1e-5)


def test_a_retried_trial_loses_its_verdict(kriger):
    api = connect(kriger)
    create(api)
    for level in (0, 1, 9):
        stopped = train(api, falling(level))
    assert stopped["earlyStop"]["outcome"] == "HOPELESS"
    api.RetryTrials(parent="studies/s", trialIds=[3])
    assert "earlyStop" not in train(api, falling(-1))
    assert "savings" not in api.GetStudy(name="studies/s")


def test_a_trial_of_100000_steps_is_judged_like_any_other(kriger):
    body = """
        for step in range(1, 30_001 if trial == 3 else 100_001):
            print(f"step={step} loss={step**-0.5 + 5 * (trial == 3)}")
        if trial == 3:
            time.sleep(999)
    """
    run(kriger, body, trials=3)
    assert column(kriger, "state") == ["SUCCEEDED", "SUCCEEDED", "STOPPED"]
    assert column(kriger, "step")[:2] == [100_000] * 2
