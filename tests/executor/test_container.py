"""What is special to trials in containers, on each of the real engines."""

import json
import os
import signal
import stat
import uuid
from pathlib import Path

import pytest

from executor import test_conformance as suite
from executor.sites.container import SITES
from support import cluster
from support.cluster import output_of
from support.jobs import log_of, refusal_of, run_job, write_job
from support.logs import printed
from support.processes import freeze
from support.sweeps import column
from support.waiting import wait_until

pytestmark = pytest.mark.cluster("container")


def on(*engines):
    return pytest.mark.parametrize("site", engines or SITES, indirect=True)


@pytest.fixture
def site(request, open_site):
    return open_site(SITES[request.param])


def new_name():
    return f"{os.environ['KRIGER_TEST_REGISTRY']}/{uuid.uuid4().hex}:1"


def publish(config):
    """Puts an image in the registry, and in none of the engines."""
    name = new_name()
    archive = cluster.make_image(name, json.dumps(config))
    output_of("podman", "load", "--input", archive)
    output_of("podman", "push", name)
    output_of("podman", "rmi", name)
    archive.unlink()
    return name


@on("docker", "apptainer")
@pytest.mark.parametrize(
    "test",
    [
        suite.test_failures_say_why_and_are_not_retried,
        suite.test_preemption_and_a_lost_machine_cost_neither_budget_nor_checkpoints,
        suite.test_a_killed_server_adopts_its_jobs,
        suite.test_what_can_never_run_is_reported_and_costs_no_trial,
        suite.test_replicas_find_each_other_and_fail_together,
    ],
)
def test_the_other_engines_conform(kriger, site, test):
    test(kriger, site)


@on("docker")
def test_a_daemon_that_is_away_fails_no_trial_and_refuses_a_new_study(kriger, site):
    with site.silent():
        job = {"command": "true", "executor": site.spec}
        assert "docker does not work: Cannot connect" in refusal_of(kriger, job)
    suite.test_an_engine_that_does_not_answer_fails_no_trial(kriger, site)


LOOKS_AROUND = """
    import getpass, json, os, pathlib
    home = pathlib.Path.home() / ".cache"
    home.mkdir(exist_ok=True)
    getpass.getuser()
    pathlib.Path("/ml/output/model/weights").write_text("of PAI")
    pathlib.Path("/results/figure").write_text("of outputDir")
    pathlib.Path("beside the code").touch()
    shared = os.statvfs("/dev/shm")
    print(json.dumps({
        "input": pathlib.Path("/ml/input/data/train/rows").read_text(),
        "mounted": pathlib.Path("/corpus/words").read_text(),
        "can_spoil": os.access("/corpus/words", os.W_OK),
        "sees_private": os.path.exists("../private"),
        "shared": shared.f_blocks * shared.f_frsize > 100e6,
        "has_init": os.getppid() > 1,
        **{n: os.getenv(n) for n in ("FROM_IMAGE", "API_KEY", "LEAK", "ftp_proxy")},
    }))
"""


@on()
def test_a_user_who_is_not_root_owns_what_the_image_user_writes(kriger, site):
    user = cluster.User(kriger, 'a, "b":c d')
    config = {"User": "1234:1234", "Env": ["PATH=/usr/bin", "FROM_IMAGE=kept"]}
    image = new_name()
    archive = cluster.make_image(image, json.dumps(config))
    if site.engine == "apptainer":
        image = f"docker-archive:{archive}"
        # Mounting an image takes FUSE, which a machine may keep for root.
        if not os.stat("/dev/fuse").st_mode & stat.S_IWOTH:
            site.spec["engineOptions"] = ["--unsquash"]
    else:
        output_of(*user.prefix, site.engine, "load", "--input", archive, cwd="/")
    kriger.write("code/train.py", LOOKS_AROUND)
    kriger.write("data/rows", "some rows")
    kriger.write("corpus/words", "some words")
    kriger.write("private", "")
    output_of("chown", "-R", user.uid, kriger.folder)
    job = {
        "command": ["python", "train.py"],
        "workingDir": "code",
        "image": image,
        "convention": "pai",
        "inputs": {"train": "data"},
        "outputDir": "/results",
        "secretEnv": ["API_KEY"],
        "executor": {**site.spec, "mounts": ["corpus:/corpus:ro"]},
    }
    variables = {"API_KEY": "hush", "LEAK": "1", "ftp_proxy": "localhost:1"}
    folder = Path(run_job(kriger, job, env=variables)["directory"])
    assert json.loads(printed(log_of(kriger))) == {
        "input": "some rows",
        "mounted": "some words",
        "can_spoil": False,
        # Apptainer shows the machine's /tmp, where the tests' folders are.
        "sees_private": site.engine == "apptainer",
        "shared": True,
        "has_init": True,
        "FROM_IMAGE": "kept",
        "API_KEY": "hush",
        "LEAK": None,
        "ftp_proxy": None,
    }
    assert (folder / "model/weights").read_text() == "of PAI"
    assert (folder / "figure").read_text() == "of outputDir"
    assert (kriger.folder / "code/beside the code").exists()
    written = [*kriger.home.rglob("*"), *kriger.folder.rglob("code/*")]
    assert {path.lstat().st_uid for path in written} == {user.uid}
    assert not list(kriger.home.glob("remote/*/*"))


@on("podman", "docker")
def test_the_engine_has_the_limits_and_not_the_secrets(kriger, site):
    job = {
        "command": "echo ready; sleep 999",
        "secretEnv": ["API_KEY"],
        "resources": {"cpus": 0.5, "memory": "200Mi"},
        "executor": {**site.spec, "engineOptions": ["--network=none", "--ipc=host"]},
    }
    job["executor"]["engineOptions"] += site.spec["engineOptions"]
    kriger("run", write_job(kriger, job), "--detach", env={"API_KEY": "hush"})
    suite.await_line(kriger, "ready")
    record = site.ask("inspect", *site.jobs())
    assert "hush" not in record
    host = json.loads(record)[0]["HostConfig"]
    assert (host["NanoCpus"], host["Memory"]) == (5e8, 200 << 20)
    assert host["NetworkMode"] == "none"


@on()
def test_an_images_entry_point_runs_in_its_folder_with_values_as_typed(kriger, site):
    script = 'echo "$PWD $*"; echo loss=1'
    image = publish({"Entrypoint": ["sh", "-c", script, "sh"], "WorkingDir": "/var"})
    job = {"image": image, "args": ["$(c) 'a'"], "executor": site.spec}
    run_job(kriger, job)
    assert printed(log_of(kriger)).splitlines()[0] == "/var $(c) 'a'"


@on("podman")
def test_python_submits_a_job_that_has_only_an_image(kriger, site):
    image = publish({"Entrypoint": ["sh", "-c", "echo from the image"]})
    write_job(kriger, {"image": image, "executor": site.spec})
    script = "import kriger; kriger.Client().submit('config.yaml').wait(logs=True)"
    done = kriger.run(["python", "-c", script])
    assert "from the image" in done.stdout


@on("podman")
@pytest.mark.alone
def test_trials_are_queued_while_their_image_is_pulled_once(kriger, site):
    image = publish({"Env": ["PATH=/usr/bin"], "Labels": {"unique": new_name()}})
    registry = int((cluster.FOLDER / "container/registry.pid").read_text())
    freeze(registry)
    try:
        body = "kriger.report({'loss': x})"
        suite.start(site, body, {"image": image}, maxTrials=3, maxParallelTrials=3)
        reasons = [f"pulling {image}"] * 3
        wait_until(lambda: column(kriger, "reason") == reasons, "the reason")
        assert column(kriger, "state") == ["QUEUED"] * 3
        assert sum(" pull " in words for words in kriger.processes().values()) == 1
    finally:
        os.kill(registry, signal.SIGCONT)
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 3


@on("podman")
def test_containers_and_local_trials_share_the_gpus_across_a_restart(kriger, site):
    devices = [
        {"name": str(n), "containerEdits": {"env": [f"HAS_GPU_{n}=1"]}}
        for n in (2, 5, 7)
    ]
    spec = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
    Path("/etc/cdi").mkdir(exist_ok=True)
    Path("/etc/cdi/test.json").write_text(json.dumps(spec))
    kriger.env["CUDA_VISIBLE_DEVICES"] = "2,5,7"
    command = "echo $CUDA_VISIBLE_DEVICES $(env | grep HAS_GPU | sort); sleep 999"

    def start(name, gpus, executor):
        job = {"command": command, "resources": {"gpus": gpus}, "executor": executor}
        kriger("run", write_job(kriger, job, name), "--detach")

    def seen_by(name):
        wait_until(lambda: column(kriger, "state", name) == ["RUNNING"], name)
        return wait_until(lambda: printed(log_of(kriger, study=name)), name).strip()

    start("first", 1, "local")
    assert seen_by("first") == "2"
    start("boxed", 2, site.spec)
    assert seen_by("boxed") == "0,1 HAS_GPU_5=1 HAS_GPU_7=1"
    kriger.kill_server()
    kriger("stop", "first")
    start("waiting", 2, "local")
    wait_until(lambda: "2 free GPUs" in kriger("studies", "--json").stdout, "a wait")
    kriger("stop", "boxed")
    assert seen_by("waiting") == "2,5"


@on("podman")
def test_what_the_engine_cannot_start_is_named(kriger, site):
    def error_with(**keys):
        job = {"command": "true", "executor": {**site.spec, **keys}}
        result = kriger("run", write_job(kriger, job), check=False)
        assert result.returncode != 0
        return result.stdout + result.stderr

    assert "gone" in error_with(mounts=["gone:/data"])
    assert "needs job.executor.engine: apptainer" in error_with(image="/a.sif")
    assert "unknown flag: --colour" in error_with(engineOptions=["--colour=red"])
    options = [*site.spec["engineOptions"], "--device=/dev/absent"]
    assert "/dev/absent" in error_with(engineOptions=options)
    assert site.jobs() == []
