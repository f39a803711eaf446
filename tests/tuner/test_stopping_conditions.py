"""Each way in which studyStoppingConfig ends a study, and resuming after it."""

import time
from datetime import datetime

import pytest

from support.api import connect, refusal
from support.sweeps import await_notes, column, config, notes, write_sweep

STUDY = "studies/s"
FALLING = 'print(f"loss={10 - trial}")'
stamp = datetime.fromisoformat


def sweep(kriger, body, parallel=1, **conditions):
    settings = {"maxTrials": 9, "maxParallelTrials": parallel}
    return write_sweep(kriger, body, studyStoppingConfig=conditions, **settings)


def ending(kriger):
    study = kriger.json("studies")[0]
    return study["state"], study["stoppingCondition"]


def create(kriger, goal="MINIMIZE", **conditions):
    api = connect(kriger)
    api.CreateStudy(
        config=config(maxTrials=50, goal=goal, studyStoppingConfig=conditions)
    )
    return api


def tell_until_it_ends(api, losses):
    """How many of the losses the study has asked for."""
    for count, loss in enumerate(losses):
        trials = api.SuggestTrials(parent=STUDY).get("trials")
        if not trials:
            return count
        api.CompleteTrial(name=trials[0]["name"], result={"metrics": {"loss": loss}})
    return len(losses)


def test_a_target_ends_the_study_and_resume_goes_on_to_a_new_best(kriger):
    summary = kriger("run", sweep(kriger, FALLING, targetValue=7)).stdout
    assert "(targetValue) of 7 is reached: trial 3 has loss=7" in summary
    assert ending(kriger) == ("COMPLETED", "TARGET_VALUE")
    assert "goes on until it has a new best" in kriger("resume", "s").stderr
    assert column(kriger, "objective") == [9, 8, 7, 6]


@pytest.mark.parametrize("at_once", [False, True])
def test_running_trials_finish_unless_it_should_stop_at_once(kriger, at_once):
    body = """
        if trial == 2:
            wait_for("go")
        print(f"loss={trial}")
    """
    path = sweep(kriger, body, parallel=2, targetValue=1, shouldStopAsap=at_once)
    kriger("run", path, "--detach")
    if not at_once:
        kriger.wait_until(lambda: column(kriger, "state") == ["SUCCEEDED", "RUNNING"])
        assert ending(kriger) == ("ACTIVE", None)
        kriger.write("go", "")
    kriger("watch", "s")
    assert ending(kriger) == ("COMPLETED", "TARGET_VALUE")
    assert column(kriger, "state") == [
        "SUCCEEDED",
        "QUEUED" if at_once else "SUCCEEDED",
    ]


def test_a_target_follows_the_goal_and_waits_for_the_least_trials(kriger):
    api = create(kriger, "MAXIMIZE", targetValue=0, minNumTrials=4)
    assert tell_until_it_ends(api, [-1, 0, -1, -1, -1, -1]) == 4
    assert "targetValue" in api.SuggestTrials(parent=STUDY)["reason"]


def test_no_progress_counts_from_the_best_and_afresh_after_resume(kriger):
    api = create(kriger, maxNumTrialsNoProgress=3)
    assert tell_until_it_ends(api, [5, 6, 6, 4]) == 4
    kriger.kill_server()
    api = connect(kriger)
    assert tell_until_it_ends(api, [4, "NaN", 9, 0]) == 3
    assert ending(kriger) == ("COMPLETED", "MAX_NUM_TRIALS_NO_PROGRESS")
    assert "trial 4 is still the best" in api.GetStudy(name=STUDY)["reason"]
    api.ResumeStudy(name=STUDY)
    assert ending(kriger) == ("ACTIVE", None)
    assert tell_until_it_ends(api, [9] * 9) == 3


def test_results_from_elsewhere_are_no_lack_of_progress(kriger):
    api = create(kriger, maxNumTrialsNoProgress=2)
    for loss in range(5):
        point = {"x": {"doubleValue": loss / 5}}
        api.AddTrial(parent=STUDY, params=point, result={"metrics": {"loss": loss}})
    assert tell_until_it_ends(api, [9] * 9) == 2


def test_a_time_budget_interrupts_trials_and_more_time_reruns_them(kriger):
    body = """
        wait_for("go")
        note("finished")
        print("loss=1")
    """
    summary = kriger("run", sweep(kriger, body, maxDuration="1.5s")).stdout
    assert "COMPLETED: the time budget (maxDuration) of 1.5s is used up" in summary
    assert column(kriger, "state") == ["QUEUED"]

    kriger.write("go", "")
    assert "--max-duration 3s" in kriger("resume", "s").stderr
    assert ending(kriger) == ("COMPLETED", "MAX_DURATION")
    short = kriger("resume", "s", "--max-duration", "1s", check=False)
    assert "already used 1.5s" in short.stderr
    assert notes(kriger, "finished") == []

    kriger("resume", "s", "--max-duration", "1h")
    await_notes(kriger, "finished", list(range(1, 10)))
    assert ending(kriger) == ("COMPLETED", None)


def test_an_idle_study_ends_on_time_and_takes_a_late_result(kriger):
    api = create(kriger, maxDuration="3600s")
    name = api.SuggestTrials(parent=STUDY)["trials"][0]["name"]
    api.StopStudy(name=STUDY)
    study = api.GetStudy(name=STUDY)
    used = (stamp(study["endTime"]) - stamp(study["createTime"])).total_seconds()
    time.sleep(1.2)
    # This is refused unless the clock has stood while the study was stopped.
    api.ResumeStudy(name=STUDY, maxDuration=f"{used + 1:.3f}s")
    kriger.wait_until(lambda: ending(kriger) == ("COMPLETED", "MAX_DURATION"))
    assert "maxDuration" in api.SuggestTrials(parent=STUDY)["reason"]
    told = api.CompleteTrial(name=name, result={"metrics": {"loss": 1}})
    assert told["state"] == "SUCCEEDED"
    code, message = refusal(api.ResumeStudy, name=STUDY, maxDuration="-1s")
    assert (code, "out of range" in message) == ("INVALID_ARGUMENT", True)


def test_a_deadline_outlives_the_server(kriger):
    create(kriger, maxDuration="2s")
    kriger.kill_server()
    kriger.wait_until(lambda: ending(kriger) == ("COMPLETED", "MAX_DURATION"))
    assert "trials" not in connect(kriger).SuggestTrials(parent=STUDY)
