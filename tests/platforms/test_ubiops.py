"""train() functions that were written for UbiOps."""

import itertools
import json
import re
import shutil
from pathlib import Path

import pytest

from support.paths import ROOT
from support.sweeps import X, column

ARGUMENTS = ("training_data", "parameters", "context", "base_directory")


def run(kriger, script=None, space=None, check=True, **job):
    if script is not None:
        kriger.write("any name.py", script)
    job = {"function": "any name.py", **job}
    config = {"name": "s", "job": job, "hyperparameters": space}
    return kriger("run", kriger.write("job.yaml", config), check=check)


def enqueue(kriger, runs):
    """The trials of `runs`, once they have ended."""
    kriger("enqueue", "s", "--file", kriger.write("runs.yaml", json.dumps(runs)))
    kriger("watch", "s")
    return kriger.json("trials", "s")[-len(runs) :]


def metadata(trial):
    assert trial["state"] == "SUCCEEDED", trial["reason"]
    return json.loads(Path(trial["directory"], "metadata.json").read_text())


def only_run(kriger):
    (trial,) = kriger.json("trials", "s")
    return trial


def files(kriger, *flags):
    return kriger("fetch", "s", "--list", *flags).stdout.split()[1::2]


def test_train_gets_whichever_arguments_it_declares(kriger):
    data = kriger.write("data.csv", "1")
    space = {"maxParallelTrials": 2}
    run(kriger, "def train(): pass", space, inputs={"training_data": "data.csv"})
    subsets = [c for n in range(5) for c in itertools.combinations(ARGUMENTS[::-1], n)]
    runs = []
    for number, names in enumerate(subsets):
        body = "return {'metadata': {'got': locals(), 'file': __file__}}"
        kriger.write(f"f{number}.py", f"def train({', '.join(names)}): {body}")
        runs.append({"source": f"f{number}.py", "params": {"n": number}})
    for number, trial in enumerate(enqueue(kriger, runs)):
        saved = metadata(trial)
        if "context" in saved["got"]:
            saved["got"]["context"] = saved["got"]["context"]["id"]
        offered = (
            str(data),
            {"n": number},
            str(trial["id"]),
            str(Path(saved["file"]).parent),
        )
        expected = dict(zip(ARGUMENTS, offered, strict=True))
        assert saved["got"] == {name: expected[name] for name in subsets[number]}


@pytest.mark.parametrize(
    ("signature", "result"),
    [
        ("training_data, parameters, context={}", "[training_data, 'id' in context]"),
        ("parameters, /, *, context, other=None", "[other, 'id' in context]"),
        ("**given", "[given['training_data'], len(given) == 4]"),
    ],
)
def test_defaults_and_unusual_signatures(kriger, signature, result):
    run(kriger, f"def train({signature}): return {{'metadata': {{'a': {result}}}}}")
    assert metadata(only_run(kriger)) == {"a": [None, True]}


def test_parameters_keep_their_json_types_and_stay_off_the_command_line(kriger):
    fixed = {"n": 3, "whole": 1.0, "on": True, "none": None, "text": "010", "l": [{}]}
    script = """
        import os, sys
        def train(parameters):
            bucket = os.environ["SYS_DEFAULT_BUCKET"]
            return {"metadata": {"got": parameters, "rest": [*sys.argv[1:], bucket]}}
        if __name__ == "__main__":
            raise SystemExit("only for trying it out")
    """
    run(kriger, script, fixedParams=fixed)
    saved = metadata(only_run(kriger))
    assert repr(sorted(saved["got"].items())) == repr(sorted(fixed.items()))
    assert saved["rest"] == ["default"]
    (later,) = enqueue(kriger, [{"params": {"n": "other", "new": 1}}])
    assert metadata(later)["got"] == {**fixed, "n": "other", "new": 1}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("folder", [".", "training_package"])
def test_both_layouts_as_a_zip_or_a_folder(kriger, folder, packed):
    script = """
        import os, pickle, helper
        class Model: pass
        def train(base_directory):
            assert os.path.isabs(base_directory)
            pickle.loads(pickle.dumps(Model()))
            with open(os.path.join(base_directory, "extra.txt")) as file:
                return {"metrics": {"sum": helper.ONE + int(file.read())}}
    """
    kriger.write(f"code/{folder}/train.py", script)
    kriger.write(f"code/{folder}/helper.py", "ONE = 1")
    kriger.write(f"code/{folder}/extra.txt", "2")
    shutil.make_archive(kriger.folder / "code", "zip", kriger.folder / "code")
    run(kriger, function="code.zip" if packed else "code")
    assert only_run(kriger)["metrics"] == {"sum": 3}


def test_a_folder_of_data_arrives_as_a_zip_without_its_top_folder(kriger):
    kriger.write("data/images/a.txt", "4")
    script = """
        import shutil
        def train(training_data):
            shutil.unpack_archive(training_data, "./", "zip")
            return {"metrics": {"a": int(open("images/a.txt").read())}}
    """
    run(kriger, script, inputs={"training_data": "data"})
    assert only_run(kriger)["metrics"] == {"a": 4}


WRITES = """
import json, os
import numpy
def train():
    os.makedirs("out/saved")
    for name in ("m.pkl", "plot.png", "out/log.txt", "out/saved/w"):
        with open(name, "w") as file:
            file.write(name)
    place = lambda file: {"file": file, "bucket": "default", "bucket_file": "a/b"}
    return %s
"""


@pytest.mark.parametrize(
    ("returned", "kept"),
    [
        ("{'artifact': 'm.pkl'}", ["model/m.pkl"]),
        ("{'artifact': os.path.abspath('./m.pkl')}", ["model/m.pkl"]),
        ("{'artifact': 'out/saved'}", ["model/saved/w"]),
        (
            "{'artifact': place('m.pkl'), "
            "'additional_output_files': ['plot.png', place('out/log.txt')]}",
            ["files/log.txt", "files/plot.png", "model/m.pkl"],
        ),
        ("{'artifact': None, 'metadata': {}, 'additional_output_files': []}", []),
        ("None", []),
    ],
)
def test_the_files_that_it_returns_are_kept(kriger, returned, kept):
    run(kriger, WRITES % returned)
    listed = files(kriger, "--all")
    assert [path for path in listed if path.startswith(("model/", "files/"))] == kept
    if kept:
        assert [f"model/{path}" for path in files(kriger)] == kept[-1:]


@pytest.mark.parametrize(
    "metrics",
    [
        "{'loss': 0.25, 'n': 3, 'note': 'text'}",
        "json.dumps({'loss': 0.25, 'n': 3})",
        "{'loss': numpy.float32(0.25), 'n': numpy.int64(3)}",
        "{'loss': [1, 0.5, 0.25], 'n': numpy.array(3)}",
    ],
)
def test_returned_metrics_are_tuned(kriger, metrics):
    space = {"hyperparameterMetricTag": "loss", "maxTrials": 1, "params": [X]}
    described = (
        "json.dumps({'a': [1]})" if "json" in metrics else "{'a': numpy.ones(1)}"
    )
    run(kriger, WRITES % f"{{'metrics': {metrics}, 'metadata': {described}}}", space)
    best = kriger.json("best", "s")
    assert (best["objective"], best["metrics"]) == (0.25, {"loss": 0.25, "n": 3})
    assert metadata(best) == {"a": [1]}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("def fit(): pass", "no function named train"),
        ("def train(data): pass", "takes data"),
        ("def train(): raise KeyError('epochs')", "KeyError: 'epochs'"),
        ("def train(): return 0.5", "not a dictionary"),
        ("def train(): return {'artifact': 'gone.pkl'}", "gone.pkl"),
        ("def train(): return {'metrics': {'loss': float('nan')}}", "(?i)nan"),
        ("def train(): return {'metrics': {'los': 1}}", r"\blos\b"),
    ],
)
def test_a_failure_names_its_cause(kriger, script, cause):
    result = run(kriger, script, {"hyperparameterMetricTag": "loss"}, check=False)
    assert result.returncode == 1
    assert re.search(cause, only_run(kriger)["reason"])


def test_a_zip_without_train_py_is_refused(kriger):
    kriger.write("code/main.py", "def train(): pass")
    kriger.write("code/other.py", "")
    shutil.make_archive(kriger.folder / "code", "zip", kriger.folder / "code")
    result = run(kriger, function="code.zip", check=False)
    assert result.returncode == 2
    assert "train.py" in result.stderr
    assert kriger.json("studies") == []


def test_runs_keep_the_code_and_data_that_they_were_given(kriger):
    script = """
        def train(training_data):
            return {"metrics": {"code": %d, "data": int(open(training_data).read())}}
    """
    kriger.write("bucket/one", "1")
    kriger.write("bucket/two", "2")
    kriger.write("v2/train.py", script % 2)
    settings = {"uris": {"ubiops-file://default": str(kriger.folder / "bucket")}}
    (kriger.home / "settings.yaml").write_text(json.dumps(settings))
    run(kriger, script % 1, inputs={"training_data": "ubiops-file://default/one"})
    kriger.write("any name.py", "edited since")
    runs = [
        {"name": "same"},
        {"name": "code", "source": "v2"},
        {"name": "data", "training_data": "ubiops-file://default/two"},
        {"name": "both", "training_code": "v2/train.py", "training_data": "bucket/two"},
    ]
    assert {trial["name"]: trial["metrics"] for trial in enqueue(kriger, runs)} == {
        "same": {"code": 1, "data": 1},
        "code": {"code": 2, "data": 1},
        "data": {"code": 1, "data": 2},
        "both": {"code": 2, "data": 2},
    }


def test_the_example(kriger):
    shutil.copytree(ROOT / "configs" / "ubiops", kriger.folder, dirs_exist_ok=True)
    for line in re.findall(
        r"#   kriger (.*)", (kriger.folder / "config.yaml").read_text()
    ):
        table = kriger(*line.split()).stdout
    assert re.search(r"NAME .* val_mse .* degree +train_mse", table)
    line, cubic, quintic = column(kriger, "objective", "ubiops")
    assert line > 0.1 > max(cubic, quintic)
    kriger("fetch", "ubiops", 3, "--to", "model")
    assert len(json.loads((kriger.folder / "model/weights.json").read_text())) == 6


def test_the_manuals_translations(kriger):
    shutil.copytree(ROOT / "configs" / "ubiops", kriger.folder, dirs_exist_ok=True)
    manual = (ROOT / "docs" / "migrating" / "ubiops.md").read_text()
    blocks = re.findall(r"(?s)```(?:python|yaml|sh)\n(.*?)```", manual)
    _, config, commands, notebook = blocks[:4]
    kriger.write("experiment.yaml", config)
    kriger.run(["sh", "-ec", commands])
    kriger.run(["python", kriger.write("notebook.py", notebook)])
    first, second = (column(kriger, "metrics", name) for name in ("curve", "curve-2"))
    assert first == second
    assert first[1]["val_mse"] < first[0]["val_mse"]
    assert (kriger.folder / "model" / "weights.json").is_file()
