"""Rerunning the best trials with fresh seeds."""

import random
import signal
import statistics

import pytest

from kriger import FailedPreconditionError
from support.sweeps import await_notes, column, config, write_sweep

NOISY = """
    import random
    seed = int(os.environ["KRIGER_TRIAL_SEED"])
    print(f"loss={x + random.Random(seed).gauss(0, 0.01)}")
"""


def rerun(study, measure):
    while trial := study.ask():
        trial.complete(measure(trial))


def test_a_job_is_rerun_outside_its_budget_and_ends_as_it_had(kriger):
    kriger("run", write_sweep(kriger, NOISY, maxParallelTrials=2))
    (before,) = kriger.json("studies")
    results = kriger.json("confirm", "s", "--top", "2", "--repeats", "3")
    trials = kriger.json("trials", "s")
    assert len({trial["seed"] for trial in trials}) == 9
    assert len({trial["directory"] for trial in trials}) == 9
    ranked = sorted(trials[:3], key=lambda trial: trial["objective"])
    assert [result["id"] for result in results] == [t["id"] for t in ranked[:2]]
    for result, original in zip(results, ranked, strict=False):
        reruns = [trials[n - 1] for n in result["reruns"]]
        assert [run["params"] for run in reruns] == [original["params"]] * 3
        values = [run["objective"] for run in reruns]
        reach = 4.30265 * statistics.stdev(values) / 3**0.5
        assert result["mean"] == pytest.approx(statistics.mean(values))
        assert result["high"] - result["mean"] == pytest.approx(reach, rel=1e-4)
    (after,) = kriger.json("studies")
    assert after == {**before, "counts": {**before["counts"], "confirmations": 6}}
    assert "over 3 seeds" in kriger("best", "s").stdout


def test_the_truly_best_is_told_from_the_luckiest(client):
    """Three trials whose true losses are two deviations apart, in reverse order."""
    wins = clear_errors = 0
    for seed in range(20):
        study = client.create_study(config(seed=seed), name=f"s{seed}")
        for rank in range(3):
            study.add_trial({"x": 0.2 * (2 - rank)}, {"loss": -1 + rank / 100})
        study.confirm()
        rerun(
            study, lambda t: {"loss": random.Random(t.seed).gauss(t.params["x"], 0.1)}
        )
        trials, verdict = study.confirmations()
        assert study.best().id == 1
        wins += trials[0].trial_id == 3
        clear_errors += trials[0].trial_id != 3 and "clearly" in verdict
    assert wins >= 19
    assert clear_errors == 0


@pytest.mark.parametrize(
    ("deviation", "verdict"),
    [
        (0, "or the script ignores the trial's seed"),
        (0.001, "1 has the best mean, and is clearly better"),
        (10, "the reruns cannot tell it from trial"),
    ],
)
def test_the_verdict_follows_the_noise(kriger, client, deviation, verdict):
    study = client.create_study(config(maxTrials=2))
    for x in (0.1, 0.2):
        study.add_trial({"x": x}, {"loss": x})
    assert "Ask for them" in kriger("confirm", "s").stderr
    rerun(
        study, lambda t: {"loss": random.Random(t.seed).gauss(t.params["x"], deviation)}
    )
    assert verdict in kriger("confirm", "s", "--show").stdout
    assert verdict in kriger("best", "s").stdout


def test_a_stopped_study_runs_only_its_reruns_and_stays_stopped(kriger, client):
    study = client.create_study(config(maxTrials=9))
    with pytest.raises(FailedPreconditionError, match="no best trial to confirm"):
        study.confirm()
    study.add_trial({"x": 0.5}, {"loss": 1})
    study.enqueue({"x": 0.1})
    study.stop()
    study.confirm(repeats=2)
    kriger.kill_server()
    rerun(study, lambda _: {"loss": 0})
    assert column(kriger, "state") == ["SUCCEEDED", "QUEUED", "SUCCEEDED", "SUCCEEDED"]
    assert study.status()[:2] == ("STOPPED", "stopped on request")


def test_limits_hold_for_the_means_and_reruns_are_not_stopped_early(client):
    limits = [{"metricId": "ms", "maxValue": 20}]
    study = client.create_study(
        config(maxTrials=4, metricConstraints=limits, enableTrialEarlyStopping=True)
    )

    def curve(trial, gap, ms):
        for step in range(1, 9):
            assert not trial.report({"loss": gap + 1 / step, "ms": ms}, step=step)

    rerun(study, lambda trial: curve(trial, -trial.id / 100, 19))
    study.confirm(top=2, repeats=2)
    rerun(study, lambda trial: curve(trial, 9, 25 if trial.confirms == 4 else 15))
    first, second = study.confirmations().trials
    assert (first.trial_id, second.violations) == (3, ["ms=25 is above 20"])


def test_reruns_outlast_the_time_budget_and_an_interruption(kriger):
    body = """
        if trial > 1:
            note("started")
            wait_for("go")
        print("loss=1")
    """
    path = write_sweep(kriger, body, maxTrials=1)
    kriger("run", path)
    kriger("update", "s", "--set", "studyStoppingConfig.maxDuration=0.001")
    command = kriger.popen("confirm", "s", "--repeats", "2")
    await_notes(kriger, "started", [2])
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 130
    assert kriger.json("studies")[0]["state"] == "COMPLETED"
    kriger.write("go", "")
    assert kriger.json("confirm", "s", "--repeats", "2")[0]["reruns"] == [2, 3]
    assert column(kriger, "state") == ["SUCCEEDED"] * 3
