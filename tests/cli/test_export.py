"""`kriger export --json` and `kriger import`."""

import json

from support.api import connect
from support.sweeps import X, await_notes, column, create_study, write_sweep

TRAINS = """
    (folder / "model").write_text("weights")
    for step in range(1, 13):
        print(f"epoch={step} loss={x + 1 / step} odd={'nan' if step == 3 else -1e300}")
    sys.stdout.buffer.write(b"caf\\xe9\\n")
    sys.exit(trial == 2)
"""


def export(kriger, study="s"):
    return json.loads(kriger("export", study, "--json", "-").stdout)


def move_to_another_home(kriger, tmp_path_factory):
    kriger("export", "s", "--json", "s.json")
    kriger.stop_studies()
    kriger("shutdown")
    kriger.home = tmp_path_factory.mktemp("other")
    assert kriger("import", "s.json").stdout == "s\n"


def test_a_sweep_comes_back_whole_and_runs_on_only_when_told(kriger, tmp_path_factory):
    kriger(
        "run", write_sweep(kriger, TRAINS, maxTrials=6, enableTrialEarlyStopping=True)
    )
    kriger("update", "s", "--set", "description=édité")
    kriger("discard", "s", 3)
    kriger("confirm", "s", "--top", 1, "--repeats", 1)

    def views():
        api = connect(kriger)
        trials = [
            api.GetTrial(name=f"studies/s/trials/{n}") for n in column(kriger, "id")
        ]
        return trials, kriger.json("best", "s"), kriger("logs", "s", 1).stdout

    before, first = views(), export(kriger)
    assert first["trials"][0]["trial"]["id"] == 1
    assert len(first["earlierConfigs"]) == 1
    move_to_another_home(kriger, tmp_path_factory)
    assert views() == before
    second = export(kriger)
    assert first["study"].pop("uid") != second["study"].pop("uid")
    del first["study"]["directory"]
    first["record"].pop("planId", None)
    assert first == second

    assert "imported without its files" in kriger("fetch", "s", check=False).stderr
    assert "--refresh" in kriger("resume", "s", "--max-trials", 8, check=False).stderr
    for words in (["retry", 1], ["confirm"], ["update", "--set", "maxTrials=9"]):
        refused = kriger(words[0], "s", *words[1:], check=False, timeout=60)
        assert "--refresh" in refused.stderr
    assert views() == before
    kriger("resume", "s", "--max-trials", 8, "--refresh")
    assert column(kriger, "directory")[-1].startswith(str(kriger.home))
    kriger("delete", "s", "--artifacts")
    with open(before[1]["directory"] + "/model") as model:
        assert model.read() == "weights"


def test_the_copy_suggests_what_the_original_would(kriger):
    create_study(kriger, "past", maxTrials=50)
    for x in (0.1, 0.5, 0.9):
        connect(kriger).AddTrial(
            parent="studies/past",
            params={"x": {"doubleValue": x}},
            result={"metrics": {"loss": x}},
        )
    big = {
        "parameterName": "n",
        "type": "INTEGER",
        "minValue": 2**52,
        "maxValue": 2**53,
    }
    create_study(kriger, maxTrials=50, params=[X, big], warmStart=["past"])
    for _ in range(8):
        trial = kriger.json("ask", "s")
        kriger("tell", "s", trial["id"], f"loss={(trial['params']['x'] - 0.3) ** 2}")
    pending = kriger.json("ask", "s")
    exported = kriger("export", "s", "--json", "-").stdout
    kriger("delete", "past")
    kriger("import", "-", "--name", "copy", input=exported)
    for study in ("s", "copy"):
        kriger("tell", study, pending["id"], "loss=1")
    assert kriger.json("ask", "copy")["params"] == kriger.json("ask", "s")["params"]


def test_a_running_study_is_exported_stopped_and_without_secrets(kriger):
    body = """
        pathlib.Path("token").write_text(os.environ["KRIGER_REPORT_TOKEN"])
        note("up")
        wait_for("go")
    """
    kriger("run", write_sweep(kriger, body), "--detach", env={"API_KEY": "hush"})
    await_notes(kriger, "up", [1])
    token = (kriger.folder / "token").read_text()
    kriger("export", "s", "--json", "s.json")
    text = (kriger.folder / "s.json").read_text()
    assert "hush" not in text
    assert token not in text
    kriger("import", "s.json", "--name", "copy")
    assert column(kriger, "state", "copy") == ["QUEUED"]
    assert [s["state"] for s in kriger.json("studies")] == ["ACTIVE", "STOPPED"]
    assert column(kriger, "state") == ["RUNNING"]


def test_a_file_of_several_pieces_survives_reformatting(kriger):
    body = "print(('y' * 99 + '\\n') * 40000); print('loss=1')"
    kriger("run", write_sweep(kriger, body, maxTrials=1))
    text = json.dumps(export(kriger), indent=2).replace("\n", "\r\n")
    kriger("import", kriger.write("s.json", text.encode("utf-16")), "--name", "copy")
    assert kriger("logs", "copy", 1).stdout == kriger("logs", "s", 1).stdout
    assert not list(kriger.home.glob("staging/*"))


def test_a_bad_file_is_refused_by_its_cause_and_leaves_nothing(kriger):
    create_study(kriger)
    for _ in range(2):
        kriger("tell", "s", kriger.json("ask", "s")["id"], "loss=1")
    whole = export(kriger)
    first, second = whole["trials"]

    def with_trial(**changes):
        return whole | {"trials": [first | {"trial": first["trial"] | changes}, second]}

    for content, cause in [
        ("", "is empty"),
        ("x,loss\n1,2\n", "--study NAME"),
        (json.dumps(whole)[:-9], "not a whole file"),
        ({"hyperparameters": {}}, "not written by"),
        (whole | {"formatVersion": 2}, "newer Kriger"),
        (
            whole | {"novelty": 1},
            "edited, or written by a newer Kriger",
        ),
        (with_trial(metrics={"loss": None}), "has a null"),
        (with_trial(objective=None), "has a null"),
        (whole | {"trials": [second]}, "trial 1 is missing"),
        (with_trial(state=77), "trial 1 has no state"),
        (with_trial(state="RUNNING"), "do not fit its state"),
        (with_trial(confirms=9), "confirms no earlier trial"),
        (with_trial(objective="NaN"), "no finite objective"),
        (with_trial(reason='a " null'), "a study named s exists"),
    ]:
        result = kriger("import", kriger.write("bad.json", content), check=False)
        assert (result.returncode != 0, cause in result.stderr) == (True, True), (
            result.stderr
        )
    table = kriger("import", "bad.json", "--study", "s", check=False)
    assert "without --study" in table.stderr
    assert "No such file" in kriger("import", "none.json", check=False).stderr
    assert len(kriger.json("studies")) == 1
    assert not list(kriger.home.glob("staging/*"))
