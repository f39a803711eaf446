"""Ask and tell over gRPC: leases, repeated requests and bad input."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.api import connect, refusal
from support.sweeps import config

STUDY = "studies/s"
FIRST = "studies/s/trials/1"


@pytest.fixture
def api(kriger):
    return connect(kriger)


def create(api, request=None, **hyperparameters):
    return api.CreateStudy(config=config(**hyperparameters), **(request or {}))["study"]


def ask(api, **fields):
    return api.SuggestTrials(parent=STUDY, **fields).get("trials", [])


def tell(api, name, loss, **fields):
    return api.CompleteTrial(name=name, result={"metrics": {"loss": loss}}, **fields)


def await_state(kriger, api, state):
    kriger.wait_until(lambda: api.GetTrial(name=FIRST)["state"] == state)


def test_clients_asking_at_once_get_different_trials_within_the_budget(api):
    create(api, maxTrials=20)
    with ThreadPoolExecutor(8) as pool:
        trials = [t for got in pool.map(lambda _: ask(api), range(30)) for t in got]
    assert sorted(int(t["id"]) for t in trials) == list(range(1, 21))
    assert len({t["params"]["x"]["doubleValue"] for t in trials}) == 20


def test_nan_fails_and_never_wins(api):
    create(api, maxTrials=8)
    for trial in ask(api, count=7):
        assert tell(api, trial["name"], "NaN")["state"] == "FAILED"
    assert api.ListBestTrials(parent=STUDY) == {}
    tell(api, ask(api)[0]["name"], 1)
    assert api.ListBestTrials(parent=STUDY)["trials"][0]["objective"] == 1
    assert api.GetStudy(name=STUDY)["state"] == "COMPLETED"


def test_the_last_point_of_a_finite_space_completes_the_study(api):
    create(api, params=[{"parameterName": "b", "type": "BOOLEAN"}], maxTrials=5)
    for trial in ask(api, count=5):
        tell(api, trial["name"], 1)
    study = api.GetStudy(name=STUDY)
    assert (study["state"], study["counts"]) == ("COMPLETED", {"succeeded": 2})
    assert "used up" in api.SuggestTrials(parent=STUDY)["reason"]


def test_repeated_requests_do_nothing_more_even_after_a_crash(kriger, api):
    def play():
        study = create(api, {"requestId": "create", "ifExists": "ADD_SUFFIX"})
        ids = [trial["id"] for trial in ask(api, requestId="ask")]
        if api.GetTrial(name=FIRST)["state"] == "RUNNING":
            for _ in range(2):
                api.ReportMetric(name=FIRST, metrics={"loss": 2}, requestId="report")
        tell(api, FIRST, 1, requestId="tell")
        added = api.AddTrial(parent=STUDY, requestId="add")
        return study["uid"], ids, added["id"], api.GetTrial(name=FIRST)["curves"]

    before = play()
    kriger.kill_server()
    api = connect(kriger)
    assert play() == before
    assert before[3][0]["values"] == [2, 1]
    for _ in range(2):
        api.DeleteStudy(name=STUDY, requestId="delete")


def test_a_dead_clients_trial_goes_to_the_next(kriger, api):
    create(api)
    (lost,) = ask(api, lease="0.2s")
    await_state(kriger, api, "QUEUED")
    (again,) = ask(api)
    assert (again["id"], again["params"]) == (lost["id"], lost["params"])
    result = {"metrics": {"loss": 9}}
    code, _ = refusal(api.CompleteTrial, name=FIRST, result=result, attempt=1)
    assert code == "FAILED_PRECONDITION"
    assert tell(api, FIRST, 1, attempt=2)["objective"] == 1


def test_a_late_result_is_kept_while_no_one_else_has_the_trial(kriger, api):
    create(api)
    ask(api, lease="0.2s")
    await_state(kriger, api, "QUEUED")
    assert tell(api, FIRST, 1, attempt=1)["state"] == "SUCCEEDED"


def test_a_trial_that_keeps_losing_its_client_fails(kriger, api):
    create(api)
    for state in ("QUEUED", "QUEUED", "FAILED"):
        assert ask(api, lease="0.1s")[0]["id"] == "1"
        await_state(kriger, api, state)
    assert ask(api)[0]["id"] == "2"


def test_a_lease_runs_out_after_a_restart_too(kriger, api):
    create(api)
    ask(api, lease="1s")
    kriger.kill_server()
    await_state(kriger, connect(kriger), "QUEUED")


def test_a_mistyped_result_costs_nothing(api):
    create(api)
    ask(api)
    code, message = refusal(
        api.CompleteTrial, name=FIRST, result={"metrics": {"los": 1}}
    )
    assert code == "INVALID_ARGUMENT"
    assert "'loss'" in message
    assert tell(api, FIRST, 1)["metrics"] == {"loss": 1}
    assert refusal(tell, api=api, name=FIRST, loss=0)[0] == "FAILED_PRECONDITION"


def test_reports_answer_that_a_hopeless_trial_should_stop(kriger, api):
    def train(api, level):
        name = ask(api)[0]["name"]
        for step in range(1, 6):
            loss = level + 1 / step
            if api.ReportMetric(name=name, step=step, metrics={"loss": loss}):
                break
        return api.CompleteTrial(name=name)["state"], step

    create(api, maxTrials=9, enableTrialEarlyStopping=True)
    assert [train(api, 0) for _ in range(3)] == [("SUCCEEDED", 5)] * 3
    kriger.kill_server()
    assert train(connect(kriger), 5) == ("STOPPED", 1)


def test_a_retried_trial_forgets_its_result(api):
    create(api, maxTrials=1)
    ask(api)
    api.ReportMetric(name=FIRST, step=9, metrics={"loss": 0, "old": 1})
    api.CompleteTrial(name=FIRST)
    assert "bestTrial" not in api.RetryTrials(parent=STUDY, trialIds=[1])["study"]
    ask(api)
    api.ReportMetric(name=FIRST, step=1, metrics={"loss": 5})
    assert api.CompleteTrial(name=FIRST)["metrics"] == {"loss": 5}


def test_lists_come_in_pages(api):
    create(api, maxTrials=5)
    ask(api, count=5)
    for _ in range(2):
        create(api, {"ifExists": "ADD_SUFFIX"})

    def names(call, key, **fields):
        page = call(pageSize=2, **fields)
        rest = page.get("nextPageToken")
        more = names(call, key, **{**fields, "pageToken": rest}) if rest else []
        return [[item["name"].split("/")[-1] for item in page[key]], *more]

    assert names(api.ListStudies, "studies") == [["s", "s-2"], ["s-3"]]
    pages = names(api.ListTrials, "trials", parent=STUDY)
    assert pages == [["1", "2"], ["3", "4"], ["5"]]


def test_watching_sends_everything_and_then_the_changes(api):
    create(api, maxTrials=2)
    ask(api, count=2)
    changes = api.WatchStudy(name=STUDY, untilEnded=True)
    assert len(next(changes)["trials"]) == 2
    tell(api, FIRST, 1)
    assert [t["state"] for t in next(changes)["trials"]] == ["SUCCEEDED"]
    api.StopTrial(name="studies/s/trials/2")
    assert list(changes)[-1]["study"]["state"] == "COMPLETED"


def test_bad_requests_get_their_code_and_cause(api):
    create(api)
    ask(api)
    broken = config(params=[{"parameterName": "p", "type": "DOUBLE"}])
    invalid, missing = "INVALID_ARGUMENT", "NOT_FOUND"
    for call, fields, code, cause in [
        (api.CreateStudy, {}, invalid, "needs a config"),
        (api.CreateStudy, {"config": broken}, invalid, "minValue"),
        (api.CreateStudy, {"config": config()}, "ALREADY_EXISTS", "named s"),
        (api.CreateStudy, {"config": config(), "studyId": "../x"}, invalid, "name"),
        (api.GetStudy, {"name": "s"}, invalid, "studies/STUDY"),
        (api.GetStudy, {"name": "studies/ss"}, missing, "did you mean s"),
        (api.GetTrial, {"name": "studies/s/trials/0"}, missing, "no trial 0"),
        (api.ListTrials, {"parent": STUDY, "pageToken": "x"}, invalid, "page_token"),
        (api.SuggestTrials, {"parent": STUDY, "count": -1}, invalid, "count"),
        (api.SuggestTrials, {"parent": STUDY, "lease": "0s"}, invalid, "lease"),
        (api.ReportMetric, {"name": FIRST, "metrics": {"": 1}}, invalid, "metric"),
        (api.DiscardTrials, {"parent": STUDY, "trialIds": [7]}, missing, "no trial 7"),
        (api.ResumeStudy, {"name": STUDY, "maxTrials": 0}, invalid, "maxTrials"),
    ]:
        got_code, message = refusal(call, **fields)
        assert got_code == code, message
        assert cause in message


def test_a_retry_forgets_a_result_from_elsewhere_too(api):
    create(api)
    result = {"step": 9, "metrics": {"loss": 99}}
    api.AddTrial(parent=STUDY, params={"x": {"doubleValue": 0.7}}, result=result)
    api.RetryTrials(parent=STUDY, trialIds=[1])
    ask(api)
    api.ReportMetric(name=FIRST, step=10, metrics={"other": 1})
    assert api.CompleteTrial(name=FIRST)["state"] == "FAILED"


def test_a_verdict_yields_to_what_really_happened(api):
    def train(losses, **ending):
        name = ask(api)[0]["name"]
        for step, loss in enumerate(losses, start=1):
            api.ReportMetric(name=name, step=step, metrics={"loss": loss})
        return api.CompleteTrial(name=name, **ending)

    create(api, maxTrials=9, enableTrialEarlyStopping=True)
    for _ in range(3):
        train([1, 1, 1, 1, 1])
    assert train([9, 9, 5, 2, 0])["state"] == "SUCCEEDED"
    unsaved = train([99, 99], failure="no room to save")
    assert unsaved["state"] == "STOPPED"
    assert "no room to save" in unsaved["reason"]
