"""Reports that arrive together share a transaction, and nothing else."""

from concurrent.futures import ThreadPoolExecutor

from support.api import Api, connect, refusal
from support.sweeps import config

STEPS = 100


def test_each_of_many_at_once_gets_its_own_answer_and_survives_a_kill(kriger):
    api = connect(kriger)
    api.CreateStudy(config=config(maxTrials=9))
    trials = api.SuggestTrials(parent="studies/s", count=9)["trials"]
    cancelled, *running = (trial["name"] for trial in trials)
    api.StopTrial(name=cancelled)
    stranger = Api(f"unix:{kriger.home}/kriger.sock", "attempt-wrong")
    loss = {"loss": 1}

    def report(name):
        for step in range(STEPS):
            assert api.ReportMetric(name=name, metrics={"loss": step}) == {}

    def report_late():
        for _ in range(STEPS):
            assert api.ReportMetric(name=cancelled, metrics=loss)["shouldStop"]

    def be_refused(caller, code, **fields):
        for _ in range(STEPS):
            assert refusal(caller.ReportMetric, **fields)[0] == code

    first, missing = running[0], "studies/s/trials/10"
    with ThreadPoolExecutor(16) as pool:
        start = pool.submit
        clients = [
            start(report_late),
            start(be_refused, api, "NOT_FOUND", name=missing, metrics=loss),
            start(be_refused, api, "INVALID_ARGUMENT", name=first, metrics={"": 1}),
            start(be_refused, stranger, "PERMISSION_DENIED", name=first, metrics=loss),
            start(be_refused, stranger, "PERMISSION_DENIED", name=missing),
            start(be_refused, stranger, "PERMISSION_DENIED", name="studies/x/trials/1"),
            *(start(report, name) for name in running),
        ]
        for client in clients:
            client.result()
    kriger.kill_server()
    api = connect(kriger)
    assert "curves" not in api.GetTrial(name=cancelled)
    for name in running:
        (curve,) = api.GetTrial(name=name)["curves"]
        assert curve["values"] == list(range(STEPS))


def test_one_that_races_with_the_completion_counts_or_is_refused(kriger):
    api = connect(kriger)
    api.CreateStudy(config=config(maxTrials=400, algorithm="RANDOM_SEARCH"))

    def report(name, step):
        api.ReportMetric(name=name, step=step, metrics={"loss": step})
        return step

    with ThreadPoolExecutor(4) as pool:
        for trial in api.SuggestTrials(parent="studies/s", count=400)["trials"]:
            name = trial["name"]
            racing = [pool.submit(report, name, step) for step in (2, 3, 4)]
            ending = pool.submit(
                api.CompleteTrial, name=name, result={"step": 1, "metrics": {"loss": 1}}
            )
            taken = [each.result() for each in racing if not each.exception()]
            assert ending.result()["objective"] == max(taken, default=1)
