"""Studies whose trials the user runs, and the commands that show results."""

import csv
import io
import shlex

import pytest

MIXED = [
    {"parameterName": "n", "type": "INTEGER", "minValue": 1, "maxValue": 1000000},
    {"parameterName": "x", "type": "DOUBLE", "minValue": 1e-5, "maxValue": 10},
    {
        "parameterName": "c",
        "type": "CATEGORICAL",
        "categoricalValues": ["010", "a b", "=1+1", "$(x)"],
    },
    {"parameterName": "b", "type": "BOOLEAN"},
]


def test_a_study_from_creation_to_its_best(kriger, asked):
    assert asked().stdout == "s\n"
    for loss in (0.5, 0.25, 0.75):
        trial = kriger.json("ask", "s")
        assert trial["state"] == "RUNNING"
        assert kriger("tell", "s", trial["id"], f"loss={loss}", "ms=7").stdout == ""

    spent = kriger("ask", "s", check=False)
    assert (spent.returncode, spent.stdout) == (1, "")
    assert "used up" in spent.stderr
    trials = kriger.json("trials", "s")
    assert [t["objective"] for t in trials] == [0.5, 0.25, 0.75]
    assert kriger.json("best", "s") == trials[1]
    assert trials[1]["metrics"] == {"loss": 0.25, "ms": 7}
    assert "loss=0.25" in kriger("best", "s").stdout
    assert "* 2  SUCCEEDED" in kriger("trials", "s").stdout
    (study,) = kriger.json("studies")
    assert (study["state"], study["counts"]["succeeded"]) == ("COMPLETED", 3)
    row = kriger("studies").stdout.splitlines()[1]
    assert row.split()[:4] == ["s", "COMPLETED", "3/3", "0.25"]
    assert "Best trial: 2" in kriger("resume", "s").stdout


def test_values_keep_their_types_and_spelling(kriger, asked):
    asked(params=MIXED)
    queued = kriger("enqueue", "s", "n=1000000", "x=1e-5", "c=010", "b=true")
    assert queued.stdout == "1\n"
    params = kriger.json("ask", "s")["params"]
    assert params == {"n": 1000000, "x": 1e-5, "c": "010", "b": True}
    assert type(params["n"]) is int


@pytest.mark.parametrize("category", ["a b", "$(x)"])
def test_best_args_survive_a_shell(kriger, asked, category):
    asked(params=MIXED)
    kriger("enqueue", "s", "n=64", "x=0.5", f"c={category}", "b=true")
    kriger("tell", "s", kriger.json("ask", "s")["id"], "loss=1")
    words = kriger("best", "s", "--args").stdout
    echoed = kriger.run(["sh", "-c", f"printf '%s\\n' {words}"]).stdout.splitlines()
    assert echoed == shlex.split(words)
    assert echoed == ["--n=64", "--x=0.5", f"--c={category}", "--b"]


def test_csv_reads_back_and_holds_no_formula(kriger, asked):
    asked(params=MIXED)
    kriger("enqueue", "s", "c==1+1", "n=5")
    kriger("ask", "s", "--count", 2)
    kriger("tell", "s", 1, "loss=-0.5", "--step", "010")
    kriger("tell", "s", 2, "--fail", 'a,"b"\nc')
    first, second = csv.DictReader(io.StringIO(kriger("trials", "s", "--csv").stdout))
    expected = {"c": "'=1+1", "n": "5", "objective": "-0.5", "step": "10"}
    assert {key: first[key] for key in expected} == expected
    assert (second["state"], second["reason"]) == ("FAILED", 'a,"b"\nc')


def test_count_gives_an_array_of_what_is_left(kriger, asked):
    asked()
    assert [t["id"] for t in kriger.json("ask", "s", "--count", 1)] == [1]
    assert [t["id"] for t in kriger.json("ask", "s", "--count", 5)] == [2, 3]


def test_an_untold_trial_comes_back_after_its_lease(kriger, asked):
    asked()
    first = kriger.json("ask", "s", "--lease", "1s")
    kriger.wait_until(lambda: kriger.json("trials", "s")[0]["state"] == "QUEUED")
    assert kriger.json("ask", "s")["params"] == first["params"]


def test_nan_fails_the_trial_and_leaves_no_best(kriger, asked):
    asked()
    kriger("ask", "s")
    kriger("tell", "s", 1, "loss=nan")
    (trial,) = kriger.json("trials", "s")
    assert (trial["state"], trial["objective"]) == ("FAILED", None)
    for flags in ([], ["--json"], ["--args"]):
        result = kriger("best", "s", *flags, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert "no best trial" in result.stderr


@pytest.mark.parametrize("values", [[], ["los=1"]])
def test_a_slip_in_tell_loses_nothing(kriger, asked, values):
    asked()
    kriger("ask", "s")
    result = kriger("tell", "s", 1, *values, check=False)
    assert result.returncode == 2
    assert "loss" in result.stderr
    assert kriger.json("trials", "s")[0]["state"] == "RUNNING"


def test_create_drops_the_job_and_refuses_a_taken_name(kriger, sweep):
    assert "job is left out" in kriger("create", sweep()).stderr
    assert kriger.json("ask", "s")["command"] == []
    again = kriger("create", "s.yaml", check=False)
    assert again.returncode == 1
    assert "--name" in again.stderr


@pytest.mark.parametrize("name", ["best", "my study", "学习", "[a,b]"])
def test_any_valid_name_works(kriger, sweep, name):
    assert kriger("create", sweep(), "--name", name).stdout == name + "\n"
    assert kriger.json("trials", name) == []
    kriger("delete", name)
    assert kriger.json("studies") == []


def test_a_mistyped_study_gets_a_suggestion(kriger, sweep):
    kriger("create", sweep(), "--name", "digits")
    result = kriger("trials", "digist", check=False)
    assert result.returncode == 1
    assert "did you mean digits?" in result.stderr


def test_trials_lists_every_page(kriger, asked):
    asked(maxTrials=1100, algorithm="RANDOM_SEARCH")
    kriger("ask", "s", "--count", 1000)
    kriger("ask", "s", "--count", 100)
    assert [t["id"] for t in kriger.json("trials", "s")] == list(range(1, 1101))


def test_users_text_cannot_steer_the_terminal(kriger, asked):
    asked()
    kriger("ask", "s")
    told = kriger("tell", "s", 1, "--fail", b"\x1b[2J\xff")
    for text in (told.stderr, kriger("trials", "s").stdout):
        assert "\\x1b[2J\ufffd" in text
        assert "\x1b" not in text
