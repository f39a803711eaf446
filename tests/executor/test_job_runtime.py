"""Environments, remote storage and the settings, where trials run elsewhere."""

import json
import uuid

import pytest

from executor.sites.choice import on
from support.jobs import last_line, refusal_of, run_job
from support.packages import write_wheel
from support.s3 import SECRET


@on("worker", "container", "slurm", "kubernetes")
def test_packages_are_installed_where_the_trial_runs(kriger, site):
    wheel = write_wheel(kriger.folder / "wheels", "greeting", "WORD = 'hello'")
    kriger.env["ONLY_THE_SUBMITTERS"] = "1"
    script = (
        "import greeting, os; print(greeting.WORD, os.getenv('ONLY_THE_SUBMITTERS'))"
    )
    job = {
        "command": ["python", "-c", script],
        "environment": {"packages": [str(wheel)]},
        "env": {"PIP_NO_INDEX": "1"},
        "executor": site.spec,
    }
    assert run_job(kriger, job)["state"] == "SUCCEEDED"
    inherited = "1" if site.spec["type"] == "slurm" else "None"
    assert last_line(kriger) == f"hello {inherited}"


@on("worker", "container")
def test_transfers_take_the_submitters_rclone_and_credentials(kriger, site, s3):
    place = f"bucket/{uuid.uuid4().hex}"
    s3.rclone("copyto", kriger.write("rows", "1,2"), f"s3:{place}/rows")
    remote = "".join(f"{key} = {value}\n" for key, value in s3.remote.items())
    kriger.env["RCLONE_CONFIG"] = str(
        kriger.write("keys/rclone.conf", "[s3]\n" + remote)
    )
    kriger.write("code/empty", "")
    job = {
        "command": "cp {inputs.rows} {trial.modelDir}/copy; env",
        "source": "code",
        "inputs": {"rows": f"s3://{place}/rows"},
        "outputUri": f"s3://{place}/out",
        "executor": site.spec,
    }
    assert run_job(kriger, job)["reason"] == ""
    assert s3.rclone("cat", f"s3:{place}/out/s/1/model/copy").stdout == "1,2"
    assert SECRET not in kriger("logs", "s", 1).stdout


@on("worker")
def test_the_settings_give_the_keys_that_a_job_leaves_out(kriger, site):
    data = kriger.write("data/rows", "1,2").parent
    executors = {"worker": {"sharedPaths": [str(kriger.folder)]}}
    (kriger.home / "settings.yaml").write_text(json.dumps({"executors": executors}))
    job = {"command": "echo $PWD {inputs.a}", "inputs": {"a": "data"}}
    run_job(kriger, {**job, "executor": site.spec})
    assert last_line(kriger) == f"{kriger.folder} {data}"


def test_a_mapped_folder_that_is_not_sent_is_warned_of(kriger):
    bucket = kriger.write("bucket/rows", "").parent
    kriger.home.mkdir(exist_ok=True)
    (kriger.home / "settings.yaml").write_text(
        json.dumps({"uris": {"gs://b": str(bucket)}})
    )
    job = {"command": ["cat", "gs://b/rows"], "executor": "worker"}
    result = kriger("run", kriger.write("config.yaml", {"job": job}), "--dry-run")
    assert f"gs://b stands for {bucket}, which is not sent to trials" in result.stderr


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"image": "trainer:1"}, "runs no container: use --executor container"),
        ({"image": "trainer:1", "executor": "slurm"}, "set job.executor.engine"),
        (
            {
                "command": "true",
                "environment": {"conda": "torch"},
                "executor": "worker",
            },
            "the conda environment torch cannot be looked up",
        ),
    ],
)
def test_a_job_that_does_not_suit_its_executor_is_refused(kriger, job, cause):
    assert cause in refusal_of(kriger, job)


def test_a_whole_home_folder_is_never_sent(kriger):
    job = {"command": "true", "executor": "worker"}
    refusal = refusal_of(kriger, job, env={"HOME": kriger.folder})
    assert f"all of {kriger.folder} would be sent" in refusal
