"""Scripts that were written for a PAI Estimator."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.logs import printed
from support.packages import write_wheel
from support.paths import ROOT
from support.sweeps import X, column

# Saves, as its model, all that it was given.
SPY = """
import json, os, pathlib, sys
env = {name: value for name, value in os.environ.items() if name.startswith("PAI_")}
config = pathlib.Path(env["PAI_CONFIG_DIR"], "hyperparameters.json")
seen = {
    "argv": sys.argv[1:],
    "env": env,
    "file": json.loads(config.read_text()),
    "in_working_dir": os.path.samefile(".", env["PAI_WORKING_DIR"]),
    "folders": sorted(name for name, value in env.items() if os.path.isdir(value)),
}
pathlib.Path(env["PAI_OUTPUT_MODEL"] + "seen.json").write_text(json.dumps(seen))
print("loss=1")
"""
FIXED = {
    "learning_rate": 1e-05,
    "batch-size": 64,
    "opt.decay": 1.0,
    "amp": True,
    "resume": None,
    "layers": [8, "it's", {"a": False}],
    "title": "two words $(x) *",
    "empty": "",
}


def can_mount():
    command = ["bwrap", "--dev-bind", "/", "/", "true"]
    return shutil.which("bwrap") and not subprocess.run(command, check=False).returncode


def run(kriger, script, space=None, check=True, **job):
    kriger.write("src/train.py", script)
    job = {"convention": "pai", "source": "src", "command": "python train.py", **job}
    config = {"name": "s", "job": job, "hyperparameters": space}
    return kriger("run", kriger.write("job.yaml", config), check=check)


def tuning(metric="loss", **keys):
    return {"hyperparameterMetricTag": metric, "maxTrials": 2, "params": [X], **keys}


def seen(kriger, index=0):
    return json.loads(Path(column(kriger, "modelUri")[index], "seen.json").read_text())


def output(kriger):
    return printed(kriger("logs", "s", 1).stdout)


def test_every_value_is_spelled_by_pythons_str(kriger):
    run(kriger, SPY, fixedParams=FIXED)
    got = seen(kriger)
    texts = {name: str(value) for name, value in FIXED.items()}
    assert got["file"] == json.loads(got["env"]["PAI_HPS"]) == texts
    assert {k: v for k, v in got["env"].items() if k.startswith("PAI_HPS_")} == {
        "PAI_HPS_" + re.sub(r"\W", "_", name).upper(): text
        for name, text in texts.items()
    }
    words = shlex.split(got["env"]["PAI_USER_ARGS"])
    assert dict(zip(words[::2], words[1::2], strict=True)) == {
        f"--{name}": text for name, text in texts.items()
    }
    assert got["argv"] == []


@pytest.mark.parametrize(
    "command",
    [
        "python train.py first $PAI_USER_ARGS",
        "true && python train.py first ${PAI_USER_ARGS} | cat",
        ["python", "train.py", "first", "$PAI_USER_ARGS"],
        ["sh", "-c", "python train.py first $PAI_USER_ARGS"],
    ],
)
def test_user_args_keep_each_value_in_one_piece(kriger, command):
    run(kriger, SPY, command=command, fixedParams=FIXED)
    pairs = ((f"--{name}", str(FIXED[name])) for name in sorted(FIXED))
    assert seen(kriger)["argv"] == ["first", *(word for pair in pairs for word in pair)]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("python train.py $PAI_USER_ARGS", "adam"),
        ('eval "python train.py $PAI_USER_ARGS"', "it's $(x) *"),
    ],
)
def test_user_args_work_in_a_launch_script(kriger, line, value):
    kriger.write("src/launch.sh", line)
    run(kriger, SPY, command="sh launch.sh", fixedParams={"lr": 0.1, "opt": value})
    assert seen(kriger)["argv"] == ["--lr", "0.1", "--opt", value]


def test_fixed_values_stand_beside_tuned_ones(kriger):
    space = tuning(params=[X, {"parameterName": "amp", "type": "BOOLEAN"}])
    command = "python train.py $PAI_USER_ARGS"
    run(kriger, SPY, space, command=command, fixedParams={"epochs": 3})
    for index, params in enumerate(column(kriger, "params")):
        x, amp = str(params["x"]), str(params["amp"])
        got = seen(kriger, index)
        assert got["file"] == {"x": x, "amp": amp, "epochs": "3"}
        assert got["argv"] == ["--x", x, "--amp", amp, "--epochs", "3"]


@pytest.mark.parametrize(
    "job",
    [{"fixedParams": {"a-b": 1, "a.b": 2}}, {"inputs": {"a-b": ".", "a_b": "."}}],
)
def test_names_that_share_a_variable_are_pointed_out(kriger, job):
    result = run(kriger, "", check=False, **job)
    assert re.search(r"(warning|error): .*A_B", result.stderr)


def test_channels_and_output_folders(kriger):
    kriger.write("bucket/images/a.txt", "a")
    labels = kriger.write("labels.csv", "b")
    settings = {"uris": {"oss://bucket": str(kriger.folder / "bucket")}}
    (kriger.home / "settings.yaml").write_text(json.dumps(settings))
    script = SPY + (
        'for name in ("CHECKPOINTS", "TENSORBOARD"):\n'
        '    pathlib.Path(env["PAI_OUTPUT_" + name] + name).touch()\n'
        'assert open(env["PAI_INPUT_TRAIN_SET"] + "a.txt").read() == "a"\n'
    )
    inputs = {"train-set": "oss://bucket/images/", "labels": "labels.csv"}
    run(kriger, script, inputs=inputs, outputUri="oss://bucket/out")
    got = seen(kriger)
    assert got["in_working_dir"]
    assert got["env"]["PAI_INPUT_LABELS"] == str(labels)
    assert got["folders"] == [
        *("PAI_CONFIG_DIR", "PAI_INPUT_TRAIN_SET", "PAI_OUTPUT_CHECKPOINTS"),
        *("PAI_OUTPUT_MODEL", "PAI_OUTPUT_TENSORBOARD", "PAI_WORKING_DIR"),
    ]
    listing = kriger("fetch", "s", "--all", "--list").stdout.split()[1::2]
    assert listing == ["checkpoints/CHECKPOINTS", "logs/TENSORBOARD", "model/seen.json"]
    assert (kriger.folder / "bucket/out/s/1/model/seen.json").is_file()


def test_a_retried_run_finds_its_checkpoints(kriger):
    script = """
        import os, pathlib
        checkpoint = pathlib.Path(os.environ["PAI_OUTPUT_CHECKPOINTS"], "epoch")
        if not checkpoint.exists():
            checkpoint.write_text("7")
            raise MemoryError
        print("resumed_at=" + checkpoint.read_text())
    """
    assert run(kriger, script, check=False).returncode == 1
    kriger("retry", "s", "--failed")
    assert column(kriger, "metrics") == [{"resumed_at": 7}]


def test_metric_regexes_read_both_streams_as_python_would(kriger):
    number = r"([-+]?[0-9]*.?[0-9]+(?:[eE][-+]?[0-9]+)?)"
    patterns = {"acc": rf".*accuracy={number}.*", "train-auc": rf".*_0-auc:{number}"}
    lines = ["accuracy=0.5 val_accuracy=2.5e-1 done", "[3]\tvalidation_0-auc:0.75"]
    script = f"import sys; print({lines[0]!r}); print({lines[1]!r}, file=sys.stderr)"
    run(kriger, script, tuning("acc"), metricPatterns=patterns)
    metrics = kriger.json("best", "s")["metrics"]
    for (name, pattern), line in zip(patterns.items(), lines, strict=True):
        assert metrics[name] == float(re.search(pattern, line)[1])
    assert metrics["acc"] == 0.25


def test_requirements_are_installed_unasked_and_once(kriger):
    wheel = write_wheel(kriger.folder / "src", "tiny", "LOSS = 3")
    kriger.write("src/requirements.txt", f"--no-index\n./{wheel.name}\n")
    script = "import tiny; print(f'loss={tiny.LOSS}')"
    result = run(kriger, script, tuning(maxParallelTrials=2))
    assert column(kriger, "objective") == [3, 3]
    assert "installing requirements.txt" in result.stderr
    logs = "".join(kriger("logs", "s", trial).stdout for trial in (1, 2))
    assert logs.count("Successfully installed tiny") == 1


@pytest.mark.skipif(not can_mount(), reason="needs bubblewrap")
def test_hard_coded_paths_work_and_parallel_trials_keep_theirs_apart(kriger):
    kriger.write("images/a.txt", "a")
    kriger.write("labels.csv", "b")
    script = """
        import json, os, shutil
        assert os.getcwd() == os.environ["PAI_WORKING_DIR"] == "/ml/usercode"
        assert os.path.exists("/ml/usercode/train.py")
        assert os.environ["PAI_CONFIG_DIR"] == "/ml/input/config"
        assert os.environ["PAI_INPUT_TRAIN_SET"] == "/ml/input/data/Train-Set/"
        assert os.environ["PAI_INPUT_LABELS"] == "/ml/input/data/labels/labels.csv"
        assert open("/ml/input/data/Train-Set/a.txt").read() == "a"
        assert os.listdir("/ml/input/data/labels") == ["labels.csv"]
        for name in ("model", "checkpoints", "tensorboard"):
            assert os.environ["PAI_OUTPUT_" + name.upper()] == f"/ml/output/{name}/"
            shutil.copy("/ml/input/config/hyperparameters.json", f"/ml/output/{name}")
        print("loss=1")
    """
    inputs = {"Train-Set": "images", "labels": "labels.csv"}
    run(kriger, script, tuning(maxParallelTrials=2), inputs=inputs)
    for trial in kriger.json("trials", "s"):
        for folder in ("model", "checkpoints", "logs"):
            saved = Path(trial["directory"], folder, "hyperparameters.json")
            assert json.loads(saved.read_text()) == {"x": str(trial["params"]["x"])}


@pytest.mark.skipif(not can_mount(), reason="needs bubblewrap")
def test_a_hard_coded_path_may_be_in_the_command_alone(kriger):
    run(kriger, "print('w')", command="python train.py > /ml/output/model/w")
    kriger("fetch", "s", "--to", "out")
    assert (kriger.folder / "out" / "w").read_text() == "w\n"


@pytest.mark.skipif(not can_mount(), reason="needs bubblewrap")
def test_a_source_dir_within_a_repository_is_the_user_code(kriger):
    kriger.write("src/sub/main.py", "import os; print(os.getcwd())")
    run(kriger, "", command="python /ml/usercode/main.py", workingDir="sub")
    assert output(kriger) == "/ml/usercode\n"


def test_instances_become_replicas(kriger):
    script = "import os; print('rank', os.environ['RANK'], os.environ['WORLD_SIZE'])"
    run(kriger, script, replicas=2, resources={"machineType": "ecs.c6.large"})
    assert sorted(re.findall(r"rank (\d) 2", output(kriger))) == ["0", "1"]


def test_the_example(kriger):
    shutil.copytree(ROOT / "configs" / "pai", kriger.folder, dirs_exist_ok=True)
    kriger("run", "config.yaml", "--set", "hyperparameters.seed=1")
    assert column(kriger, "state", "pai") == ["SUCCEEDED"] * 8
    assert kriger.json("best", "pai")["objective"] < 0.4
    kriger("fetch", "pai", "--to", "model")
    _, x, y = json.loads((kriger.folder / "model" / "weights.json").read_text())
    assert x > 0 > y


def test_the_manuals_translations(kriger):
    shutil.copytree(ROOT / "configs" / "pai", kriger.folder, dirs_exist_ok=True)
    manual = (ROOT / "docs" / "migrating" / "pai.md").read_text()
    _, config, notebook = re.findall(r"(?s)```(?:python|yaml)\n(.*?)```", manual)[:3]
    settings = {"uris": {"oss://my-bucket": str(kriger.folder / "data")}}
    (kriger.home / "settings.yaml").write_text(json.dumps(settings))
    kriger("run", kriger.write("job.yaml", config))
    kriger.run(["python", kriger.write("notebook.py", notebook)])
    first, second = (column(kriger, "metrics", name) for name in ("churn", "churn-2"))
    assert first == second
    assert first[0]["test_loss"] < 0.4
    assert (kriger.folder / "model" / "weights.json").is_file()
