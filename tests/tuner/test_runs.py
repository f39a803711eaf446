"""Named runs with their own code and data, and finding studies by label."""

import base64

import pytest

from support.api import connect, refusal
from support.jobs import last_line, run_job
from support.packages import OFFLINE_PIP
from support.sweeps import column


def encoded(path):
    return base64.b64encode(bytes(path)).decode()


@pytest.fixture
def api(kriger):
    kriger.env |= OFFLINE_PIP
    for owner in ("study", "run"):
        kriger.write(
            f"{owner}/train.sh", f'echo {owner} code, $(cat "$KRIGER_INPUT_A")'
        )
        kriger.write(f"{owner}/requirements.txt", "")
        kriger.write(f"{owner}.txt", f"{owner} data")
    job = {"source": "study", "command": "sh train.sh", "inputs": {"a": "study.txt"}}
    run_job(kriger, {**job, "environment": {"requirements": "requirements.txt"}})
    return connect(kriger)


def own_code(kriger):
    return {"source": {"uri": encoded(kriger.folder / "run")}}


def test_a_run_keeps_its_own_code_and_data_through_a_refresh_and_a_retry(kriger, api):
    data = {"inputs": {"a": encoded(kriger.folder / "run.txt")}}
    runs = [own_code(kriger), data, {"name": "both", **own_code(kriger), **data}]
    for _ in range(2):
        answer = api.EnqueueTrials(parent="studies/s", runs=runs, requestId="once")
        assert [trial["id"] for trial in answer["trials"]] == ["2", "3", "4"]
    kriger("watch", "s")
    kriger.write("study/train.sh", 'echo new code, $(cat "$KRIGER_INPUT_A")')
    kriger.write("run/train.sh", "echo edited")
    kriger("resume", "s", "--refresh")
    kriger("retry", "s", 2, 3, 4)
    kriger("watch", "s")

    assert [last_line(kriger, id_) for id_ in column(kriger, "id")] == [
        "study code, study data",
        "run code, study data",
        "new code, run data",
        "run code, run data",
    ]


def test_one_bad_run_queues_none(kriger, api):
    bad = {"name": "bad", "inputs": {"a": encoded(kriger.folder / "missing")}}
    code, message = refusal(
        api.EnqueueTrials, parent="studies/s", runs=[own_code(kriger), bad]
    )
    assert code == "INVALID_ARGUMENT"
    assert message.startswith("run 2 (bad): the input a: there is nothing at")
    assert column(kriger, "id") == [1]
    assert list((kriger.home / "staging").iterdir()) == []


def test_a_runs_own_failed_install_fails_it_alone(kriger, api):
    kriger.write("run/requirements.txt", "no-such-gift")
    api.EnqueueTrials(parent="studies/s", runs=[own_code(kriger), {}])
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED", "FAILED", "SUCCEEDED"]
    assert "no-such-gift" in column(kriger, "reason")[1]


def test_a_function_gets_its_folder_as_it_is_when_the_run_is_queued(kriger):
    code = """
        import zipfile
        def train(training_data):
            print(*zipfile.ZipFile(training_data).namelist())
    """
    kriger.write("train.py", code)
    kriger.write("data/a.csv", "")
    run_job(kriger, {"function": "train.py", "inputs": {"training_data": "data"}})
    kriger.write("data/b.csv", "")
    kriger("enqueue", "s")
    kriger("watch", "s")
    assert [last_line(kriger, id_) for id_ in (1, 2)] == ["a.csv", "a.csv b.csv"]


def test_labels_filter_the_pages_of_studies(kriger):
    api = connect(kriger)
    block = {"hyperparameterMetricTag": "loss"}
    for name, team in zip("abcde", ["x", "y", None, "x", "y"], strict=True):
        labels = {"team": team} if team else {}
        api.CreateStudy(
            config={"name": name, "labels": labels, "hyperparameters": block}
        )

    def names(**labels):
        found, token = "", ""
        while True:
            page = api.ListStudies(labels=labels, pageSize=1, pageToken=token)
            found += "".join(s["config"]["name"] for s in page.get("studies", []))
            if not (token := page.get("nextPageToken")):
                return found

    assert [names(), names(team=""), names(team="x")] == ["abcde", "abde", "ad"]
    assert names(team="x", other="") == ""
