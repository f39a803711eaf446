"""Inputs and outputs, through a real S3 server and a real web server."""

import functools
import http.server
import json
import os
import shutil
import signal
import threading
import uuid

import pytest

from support.api import connect
from support.jobs import last_line, log_of, refusal_of, run_job, write_job
from support.s3 import SECRET
from support.sweeps import column, config


@pytest.fixture(autouse=True)
def no_own_credentials(kriger):
    """Nothing of the developer's own accounts reaches a test."""
    prefixes = ("AWS_", "RCLONE_", "GOOGLE_", "OSS_", "XDG_CONFIG")
    kriger.env = {k: v for k, v in kriger.env.items() if not k.startswith(prefixes)}
    kriger.env["HOME"] = str(kriger.folder)


@pytest.fixture
def place(s3):
    """A fresh BUCKET/PREFIX."""
    return f"bucket/{uuid.uuid4().hex}"


def write_settings(kriger, **settings):
    (kriger.home / "settings.yaml").write_text(json.dumps(settings))


def fetches(kriger):
    return len(list((kriger.home / "cache/inputs").glob("*.ready")))


def test_inputs_and_outputs_round_trip(kriger, s3, place):
    kriger.env |= s3.credentials
    rows = os.urandom(12 << 20)
    kriger.write("data/part 1/rows.bin", rows)
    kriger.write("data/labels.txt", "0.5")
    s3.rclone("copy", kriger.folder / "data", f"s3:{place}/data")
    command = """
        cp "$KRIGER_INPUT_TRAIN/part 1/rows.bin" {trial.modelDir}/weights.bin
        echo loss=$(cat {inputs.labels}) #"""
    inputs = {"train": f"s3://{place}/data", "labels": f"s3://{place}/data/labels.txt"}
    job = {"command": command, "inputs": inputs, "outputUri": f"s3://{place}/out"}
    path = kriger.write("config.yaml", config(job, maxTrials=2, maxParallelTrials=2))

    kriger("run", path)
    kriger("run", path)

    assert column(kriger, "objective") == [0.5, 0.5]
    assert fetches(kriger) == 2
    models = [
        f"{study}/{n}/model/weights.bin" for study in ("s-2", "s") for n in (1, 2)
    ]
    assert [f for f in s3.files(f"s3:{place}/out") if "model" in f] == models
    assert f"s3://{place}/out/s/1/model" in kriger("best", "s").stdout
    s3.rclone("copy", f"s3:{place}/out/s/2/model", kriger.folder / "back")
    assert (kriger.folder / "back/weights.bin").read_bytes() == rows
    public = log_of(kriger) + str(connect(kriger).GetTrial(name="studies/s/trials/1"))
    assert SECRET not in public
    for stored in (*kriger.home.glob("kriger.db*"), *kriger.home.rglob("plan")):
        assert SECRET.encode() not in stored.read_bytes()


def test_a_changed_input_is_fetched_again_for_a_new_study(kriger, s3, place):
    kriger.env |= s3.credentials
    job = {"command": "cat {inputs.a}/x", "inputs": {"a": f"s3://{place}/"}}
    for study in ("old", "newer"):
        s3.rclone("copyto", kriger.write("x", study), f"s3:{place}/x")
        run_job(kriger, job, study)
        assert last_line(kriger, study=study) == study


@pytest.mark.parametrize(
    "uri",
    [
        "gs://{}",
        "oss://bucket.oss.example/{1}",
        "oci://bucket@space/{1}",
        "ubiops-file://{}",
    ],
)
def test_a_remote_that_is_named_like_the_scheme_serves_it(kriger, s3, place, uri):
    uri = uri.format(place, place.partition("/")[2])
    options = "".join(f"{key} = {value}\n" for key, value in s3.remote.items())
    kriger.write(".config/rclone/rclone.conf", f"[{uri.partition(':')[0]}]\n{options}")
    kriger.write("src/train.sh", 'cp "$KRIGER_INPUT_A" "$1"')
    code = shutil.make_archive(kriger.folder / "code", "zip", kriger.folder / "src")
    s3.rclone("copy", code, f"s3:{place}")
    job = {"source": f"{uri}/code.zip", "command": "sh train.sh {trial.modelDir}"}
    job |= {"inputs": {"a": f"{uri}/code.zip"}, "outputUri": f"{uri}/out"}
    run_job(kriger, {**job, "outputLayout": "FLAT"})
    assert s3.files(f"s3:{place}/out") == [".kriger-study", "model/code.zip"]


def test_the_settings_map_a_prefix_to_another_remote(kriger, s3, place):
    kriger.env |= s3.credentials
    write_settings(kriger, uris={"gs://their-bucket": f"s3://{place}"})
    job = {"command": "echo >{trial.dir}/x", "outputUri": "gs://their-bucket/out"}
    run_job(kriger, job)
    assert "out/s/1/x" in s3.files(f"s3:{place}")


def test_what_cannot_be_read_or_written_is_refused_before_any_trial(kriger, s3, place):
    kriger.env |= s3.credentials
    job = {"command": "true", "inputs": {"train": f"s3://{place}/typo"}}
    assert f"the input train: there is nothing at s3://{place}" in refusal_of(
        kriger, job
    )
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    job = {"command": "true", "outputUri": f"s3://{place}"}
    assert "403" in refusal_of(kriger, job, env=wrong)
    assert not (kriger.home / "trials/s").exists()


def test_a_failed_upload_loses_neither_the_result_nor_the_files(kriger):
    remote = kriger.folder / "remote"
    kriger.env["RCLONE_CONFIG_MINE_TYPE"] = "local"
    command = f"echo >{{trial.modelDir}}/x; rm -r {remote}; echo >{remote}"
    write_settings(kriger, uris={"s3://out": f"mine:{remote}"})
    trial = run_job(kriger, {"command": command, "outputUri": "s3://out"}, check=False)
    assert trial["state"] == "SUCCEEDED"
    assert "upload" in trial["reason"]
    assert os.path.exists(trial["directory"] + "/model/x")


def test_a_supervisor_that_dies_in_the_upload_costs_no_training(kriger):
    kriger.env |= {"RCLONE_CONFIG_MINE_TYPE": "local", "RCLONE_BWLIMIT": "1k"}
    command = """echo $PPID >supervisor
        head -c 9000000 /dev/zero >{trial.dir}/model; echo loss=1 #"""
    job = {"command": command, "outputUri": f"mine:{kriger.folder}/remote"}
    kriger("run", kriger.write("config.yaml", config(job, maxTrials=1)), "--detach")
    kriger.wait_until(lambda: column(kriger, "reason") == ["uploading the outputs"])
    os.kill(int((kriger.folder / "supervisor").read_text()), signal.SIGKILL)
    kriger("watch", "s")
    (trial,) = kriger.json("trials", "s")
    assert (trial["state"], trial["objective"]) == ("SUCCEEDED", 1)
    assert "upload was interrupted" in trial["reason"]
    assert "attempt 2" not in log_of(kriger)


def test_a_bucket_that_is_mapped_to_a_folder_needs_no_cloud(kriger):
    kriger.write("here/train.csv", "rows ")
    write_settings(kriger, uris={"gs://theirs/": str(kriger.folder / "here")})
    script = 'cat "${1#*=}" "$2" "$DATA" "$KRIGER_INPUT_A"; echo "$3"'
    job = {
        "command": ["sh", "-c", script, "sh", "--data=gs://theirs/train.csv"],
        "args": ["/gcs/theirs/train.csv", "gs://theirs-2/x"],
        "env": {"DATA": "gs://theirs/train.csv"},
        "inputs": {"a": "gs://theirs/train.csv"},
        "outputUri": "gs://theirs/out",
    }
    trial = run_job(kriger, job)
    assert last_line(kriger) == "rows " * 4 + "gs://theirs-2/x"
    assert trial["directory"] == str(kriger.folder / "here/out/s/1")


@pytest.fixture
def web(kriger):
    kriger.write("site/sets/rows.csv", "from the web")
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=kriger.folder / "site"
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "inside"), [("rows.csv", ""), ("rows.csv?sig=a/b", ""), ("", "/rows.csv")]
)
def test_an_input_from_the_web(kriger, web, path, inside):
    command = f"cat {{inputs.a}}{inside}; basename {{inputs.a}}{inside}"
    run_job(kriger, {"command": command, "inputs": {"a": f"{web}/sets/{path}"}})
    assert last_line(kriger) == "from the webrows.csv"


def test_a_failed_download_fails_the_study_and_resume_tries_again(kriger, web):
    job = {"command": "cat {inputs.a}", "inputs": {"a": f"{web}/late.csv"}}
    result = kriger("run", write_job(kriger, job), check=False)
    assert result.returncode == 1
    assert "404" in result.stdout + result.stderr
    kriger.write("site/late.csv", "here now")
    kriger("resume", "s")
    assert last_line(kriger) == "here now"


def test_an_input_can_appear_among_the_code(kriger):
    kriger.write("src/train.sh", "cat data/rows")
    kriger.write("elsewhere/rows", "linked")
    job = {"source": "src", "command": "sh train.sh", "inputs": {"a": "elsewhere"}}
    run_job(kriger, {**job, "inputPaths": {"a": "data"}})
    assert last_line(kriger) == "linked"
    assert (kriger.folder / "elsewhere/rows").exists()
