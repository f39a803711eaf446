"""`kriger submit`, with the command lines that people wrote for gcloud."""

import json
import shlex
from pathlib import Path

import pytest

from support.packages import OFFLINE_PIP, write_wheel
from support.sweeps import X

TASK = """
import argparse, json, os, sys
import hypertune
parser = argparse.ArgumentParser()
parser.add_argument("--job-dir")
parser.add_argument("--x", type=float, default=0.5)
options = parser.parse_known_args()[0]
print("training", flush=True)
if options.job_dir and json.loads(os.environ["TF_CONFIG"])["task"]["type"] != "worker":
    with open(os.path.join(options.job_dir, "seen.json"), "w") as file:
        json.dump({"argv": sys.argv[1:], "env": dict(os.environ)}, file)
hypertune.HyperTune().report_hyperparameter_tuning_metric("loss", options.x, 1)
"""
TUNING = {"goal": "MINIMIZE", "hyperparameterMetricTag": "loss", "params": [X]}


@pytest.fixture
def submit(kriger):
    kriger.write("trainer/__init__.py", "")
    kriger.write("trainer/task.py", TASK)
    code = "--package-path trainer/ --module-name=trainer.task"

    def run(line, *words, **options):
        return kriger("submit", *shlex.split(f"{code} {line}"), *words, **options)

    return run


def seen(folder):
    return json.loads(Path(folder, "seen.json").read_text())


def test_a_gcloud_command_tunes_with_its_first_words_swapped(kriger, submit):
    job = {"hyperparameters": {**TUNING, "maxTrials": 2}, "args": ["--replaced"]}
    kriger.write("hp.yaml", {"jobId": "beaten", "trainingInput": job})
    kriger.write("settings.yaml", {"uris": {"gs://bucket": "bucket"}})
    result = submit(
        "census_1 --config hp.yaml --job-dir gs://bucket/census --scale-tier basic "
        "--region us-central1 --runtime-version 1.10 --python-version 3.7 "
        "--staging-bucket gs://bucket --project p --verbosity=debug -q --stream-logs "
        "--labels team=vision,version=1.10 -- --epochs 010 --async",
        env={"KRIGER_SETTINGS": kriger.folder / "settings.yaml"},
    )
    assert result.stdout.startswith("Study census_1 COMPLETED")
    (ignored,) = [line for line in result.stderr.splitlines() if "--region" in line]
    assert ignored.endswith(
        "--region, --staging-bucket, --project, --verbosity, --quiet"
    )
    assert result.stderr.count("1.10") == 1
    assert kriger.json("studies")[0]["labels"] == {"team": "vision", "version": "1.10"}
    for trial in kriger.json("trials", "census_1"):
        folder = kriger.folder / "bucket" / "census" / str(trial["id"])
        assert seen(folder)["argv"][:3] == ["--epochs", "010", "--async"]
        assert "--replaced" not in seen(folder)["argv"]
        assert seen(folder)["env"]["CLOUD_ML_JOB_ID"] == "census_1"
        assert trial["objective"] == trial["params"]["x"]


def test_without_a_config_it_runs_once_and_shows_the_log(kriger, submit):
    words = ["a b", "", "null", "[1,2]", '"q" \\ #', "é\u2028", b"\xff"]
    result = submit("plain --job-dir out --", *words)
    assert "training\n" in result.stderr
    assert str(kriger.folder / "out") in result.stdout
    assert seen(kriger.folder / "out")["argv"][:7] == [*words[:-1], "\udcff"]


@pytest.mark.parametrize("form", ["{},{}", "^:^{}:{}"])
def test_packages_are_installed_from_the_current_folder(kriger, form):
    main = write_wheel(kriger.folder / "dist", "main", "import part; print(part.N + 1)")
    part = write_wheel(kriger.folder / "dist", "part", "N = 41")
    packages = form.format(f"dist/{main.name}", f"dist/{part.name}")
    flags = ["--packages", packages, "--module-name", "main"]
    assert "\n42\n" in kriger("submit", "j", *flags, env=OFFLINE_PIP).stderr


def test_async_prints_the_name_and_leaves(kriger, submit):
    assert submit("j --async --").stdout == "j\n"
    assert "1 succeeded" in kriger("watch", "j").stdout


def test_the_machine_flags_make_a_cluster(kriger, submit):
    submit(
        "j --job-dir out --scale-tier custom --master-machine-type n1-standard-4 "
        "--master-accelerator count=1,type=nvidia-tesla-t4 --worker-count 2 "
        "--worker-machine-type n1-standard-4 --use-chief-in-tf-config true"
    )
    cluster = json.loads(seen(kriger.folder / "out")["env"]["TF_CONFIG"])["cluster"]
    assert {role: len(hosts) for role, hosts in cluster.items()} == {
        "chief": 1,
        "worker": 2,
    }


def test_vertexs_flags_name_and_size_the_study(kriger):
    parameter = {"parameterId": "x", "discreteValueSpec": {"values": [1, 2, 3]}}
    container = {"imageUri": "example/trainer", "command": ["sh", "-c", "echo loss=1"]}
    config = {
        "maxTrialCount": 1,
        "studySpec": {"metrics": [{"metricId": "loss"}], "parameters": [parameter]},
        "trialJobSpec": {"workerPoolSpecs": [{"containerSpec": container}]},
    }
    kriger.write("vertex.yaml", config)
    counts = ["--max-trial-count", 2, "--parallel-trial-count=2"]
    flags = "--display-name v --algorithm grid-search --max-failed-trial-count 1"
    result = kriger("submit", "--config", "vertex.yaml", *flags.split(), *counts)
    assert "in 2 trials, 2 at a time" in result.stderr
    assert [trial["params"]["x"] for trial in kriger.json("trials", "v")] == [1, 2]
    space = kriger.json("validate", "vertex.yaml", *counts)["hyperparameters"]
    assert (space["maxTrials"], space["maxParallelTrials"]) == (2, 2)


def test_a_dry_run_takes_the_flags_of_run(kriger, submit):
    kriger.write("space.yaml", TUNING)
    result = submit("j --dry-run --hyperparameters space.yaml --set job.argStyle=HYDRA")
    assert "-m trainer.task x=0." in result.stdout
    assert "in a copy of its code" in result.stderr
    assert kriger.json("studies") == []


def test_an_image_alone_is_refused_with_the_way_out(kriger):
    result = kriger("submit", "j", "--master-image-uri", "example/t:1", check=False)
    assert result.returncode == 2
    assert "job.command" in result.stderr


def test_the_users_machine_types_are_known_without_a_server(kriger):
    (kriger.home / "settings.yaml").write_text("machines: {mine: {cpus: 3}}")
    job = {"command": "true", "resources": {"machineType": "mine"}}
    config = kriger.json("validate", kriger.write("job.yaml", {"job": job}))
    assert config["job"]["resources"]["cpus"] == 3
