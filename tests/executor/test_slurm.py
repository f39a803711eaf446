"""What is special to trials on Slurm."""

import pytest

from executor import test_conformance as suite
from executor.sites.slurm import FOLDER, SlurmSite
from support import cluster
from support.cluster import output_of
from support.jobs import log_of, refusal_of, run_job, write_job
from support.logs import printed
from support.sweeps import column
from support.waiting import wait_until

pytestmark = pytest.mark.cluster("slurm")

NO_RETRY = "lost 1 time, with no retry left"


@pytest.fixture
def site(open_site):
    return open_site(SlurmSite)


def outcomes(kriger, number=1):
    return [a["outcome"] for a in suite.trial(kriger, number)["attempts"]]


def test_a_user_gets_what_the_job_asks_for_and_slurm_gets_no_secret(kriger, site):
    user = cluster.User(kriger, "100%j of it")
    kriger.write("modules/toolkit/1", "#%Module\nsetenv TOOLKIT loaded\n")
    job = {
        "setup": f"module use '{kriger.folder}/modules'\nmodule load toolkit",
        "command": "echo $TOOLKIT $API_KEY $CUDA_VISIBLE_DEVICES $(id -u)",
        "secretEnv": ["API_KEY"],
        "resources": {"cpus": 2.5, "memory": "300Mi", "gpus": 2},
        "timeout": "1h",
        "executor": {
            **site.spec,
            "account": "lab",
            "gpuType": "toy",
            # The journal alone tells of an ordinary end.
            "pollInterval": "1h",
            "sbatchOptions": ["--nice=7"],
        },
    }
    variables = {
        "API_KEY": "hush",
        "SBATCH_PARTITION": "other",
        "SBATCH_WAIT": "1",
        # As in a shell from salloc.
        "CUDA_VISIBLE_DEVICES": "7",
        "SLURM_JOB_ID": "1",
    }
    run_job(kriger, job, env=variables)
    assert printed(log_of(kriger)) == f"loaded hush 0,1 {user.uid}\n"
    suite.await_no_jobs(site)
    (number,) = site.column("JobID")
    (node,) = site.column("NodeList")
    assert column(kriger, "location") == [f"job {number} on {node}"]
    record = output_of("scontrol", "show", "job", number).split()
    expected = """JobState=COMPLETED Partition=other Account=lab Nice=7 Requeue=0
        CPUs/Task=3 MinMemoryNode=300M TresPerNode=gres:gpu:toy:2 TimeLimit=01:16:00"""
    assert set(expected.split()) <= set(record)
    kept = [path for path in (FOLDER / "state").rglob("*") if path.is_file()]
    assert any(path.name == "environment" for path in kept)
    assert not any(b"hush" in _bytes_of(path) for path in kept)


def _bytes_of(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


@pytest.mark.alone
def test_replicas_that_differ_get_their_own_resources_across_nodes(kriger, site):
    command = "echo $SLURMD_NODENAME $SLURM_CPUS_PER_TASK gpus=$CUDA_VISIBLE_DEVICES"
    job = {
        "command": command,
        "resources": {"cpus": 15, "gpus": 2},
        "workerPools": [{"count": 2, "resources": {"cpus": 3}}],
        "executor": site.spec,
    }
    run_job(kriger, job)
    assert sorted(printed(log_of(kriger)).splitlines()) == [
        "[worker-0] n2 3 gpus=",
        "[worker-1] n2 3 gpus=",
        "n1 15 gpus=0,1",
    ]
    suite.await_no_jobs(site)
    assert site.column("State") == ["COMPLETED"] * 2


def test_replicas_on_two_nodes_find_each_other(kriger, site):
    site.spec["sbatchOptions"] = ["--ntasks-per-node=1"]
    suite.test_replicas_find_each_other_and_fail_together(kriger, site)
    assert site.column("NodeList") == ["n[1-2]"] * 2


@pytest.mark.parametrize("replicas", [1, 2])
def test_a_script_that_saves_and_exits_when_cancelled_has_not_succeeded(
    kriger, site, replicas
):
    body = """
        def save(*_):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(1)  # srun must leave it the time.
            (folder / f"saved-{os.environ.get('RANK', 0)}").touch()
            os._exit(0)
        signal.signal(signal.SIGTERM, save)
        kriger.report({"loss": 1})
        (folder / f"ready-{os.environ.get('RANK', 0)}").touch()
        time.sleep(999)
    """
    suite.start(site, body, {"retries": 0, "replicas": replicas})
    marks = kriger.home / "trials/s/1"
    wait_until(lambda: len(list(marks.glob("ready-*"))) == replicas, "the replicas")
    (number,) = site.column("JobID")
    output_of("scancel", number)
    kriger("watch", "s", check=False)
    assert outcomes(kriger) == [f"{NO_RETRY}: job {number} was cancelled in Slurm"]
    assert len(list(marks.glob("saved-*"))) == replicas


def test_a_replica_that_hangs_does_not_keep_the_allocation(kriger, site):
    body = """
        if os.environ["RANK"] == "0":
            while not (folder / "frozen").exists():
                time.sleep(0.05)
            kriger.report({"loss": 1})
        else:
            os.kill(os.getppid(), signal.SIGSTOP)
            (folder / "frozen").touch()
    """
    kriger("run", suite.write(site, body, {"replicas": 2}))
    assert outcomes(kriger) == ["succeeded"]
    suite.await_no_jobs(site)
    assert site.column("State") == ["CANCELLED"]


def test_what_slurm_would_never_run_is_reported(kriger, site):
    job = {"command": "true", "executor": site.spec}
    refusal = refusal_of(kriger, {**job, "resources": {"gpus": 3}})
    assert "Requested node configuration is not available" in refusal

    # sbatch takes this one, and leaves it pending.
    executor = {**site.spec, "partition": "short", "timeLimit": "1h"}
    result = kriger(
        "run", write_job(kriger, {**job, "executor": executor}), check=False
    )
    assert result.returncode == 1
    assert "never start the job: PartitionTimeLimit" in result.stdout + result.stderr
    suite.await_no_jobs(site)

    # No node has this machine's memory, which is only an upper bound.
    job["resources"] = {"machineType": "n1-highmem-8"}
    result = kriger("run", write_job(kriger, job, "nominal"))
    assert "trials get the partition's defaults" in result.stderr


def test_a_home_that_the_nodes_lack_is_named_at_once(kriger, site):
    kriger.home = FOLDER / "login-only" / kriger.home.name
    job = {"command": "true", "executor": site.spec}
    result = kriger("run", write_job(kriger, job), check=False)
    assert result.returncode == 1
    assert "KRIGER_HOME must be on a file system" in result.stdout + result.stderr
    assert site.column("State") == ["FAILED"]


GATED = """
    print("ready")
    while trial == 1 and not (folder / "go").exists():
        time.sleep(0.05)
    kriger.report({"loss": trial})
"""


@pytest.mark.alone
def test_a_submission_whose_answer_is_lost_is_not_repeated(kriger, site):
    suite.start(site, GATED, maxTrials=2)
    suite.await_line(kriger, "ready")

    def sbatch():
        found = kriger.run(["pgrep", "-f", f"^sbatch .*{kriger.home}/"], check=False)
        return found.stdout

    # The request waits in the socket of the stopped controller.
    with site.silent():
        (suite.folder_of(kriger) / "go").touch()
        wait_until(sbatch, "the second submission")
        wait_until(lambda: not sbatch(), "sbatch to give up")
        assert column(kriger, "state") == ["SUCCEEDED", "QUEUED"]
    kriger("watch", "s")
    assert outcomes(kriger, 2) == ["succeeded"]
    assert len(site.column("JobID")) == 2


@pytest.mark.alone
def test_a_job_that_slurm_has_forgotten_is_judged_by_its_journal(kriger, site):
    suite.start(
        site,
        GATED + "    time.sleep(999 * (trial - 1))",
        {"retries": 0},
        maxTrials=2,
        maxParallelTrials=2,
    )
    wait_until(lambda: column(kriger, "state") == ["RUNNING"] * 2, "both trials")
    folder = suite.folder_of(kriger)
    kriger.kill_server()
    (folder / "go").touch()
    wait_until(lambda: len(site.jobs()) == 1, "the first to end")
    site.lose()
    suite.await_no_jobs(site)
    site.forget_all_jobs()
    assert site.column("JobID") == []
    kriger("watch", "s", check=False)
    assert outcomes(kriger, 1) == ["succeeded"]
    assert outcomes(kriger, 2) == [f"{NO_RETRY}: its job has vanished from Slurm"]


@pytest.mark.cluster("container")
@pytest.mark.parametrize("engine", ["apptainer", "podman", "docker"])
def test_replicas_run_in_containers_on_the_nodes(kriger, site, engine):
    image = str(cluster.FOLDER / "image/rootfs")
    job = {
        "command": "echo $FROM_IMAGE $SLURM_JOB_ID $(which busybox) $RANK",
        "image": image if engine == "apptainer" else cluster.IMAGE,
        "replicas": 2,
        "executor": {**site.spec, "engine": engine},
    }
    run_job(kriger, job)
    (number,) = site.column("JobID")
    start = ("" if engine == "apptainer" else "yes ") + f"{number} /usr/bin/busybox"
    lines = printed(log_of(kriger)).splitlines()
    assert set(lines) == {f"{start} 0", f"[worker-0] {start} 1"}
    suite.await_no_jobs(site)
    assert site.column("State") == ["COMPLETED"]
