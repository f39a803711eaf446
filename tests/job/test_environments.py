"""Environments are built once, with a real pip, and shared."""

import json
import os
import shutil
import sys

import pytest

from support.jobs import last_line, log_of, refusal_of, run_job, write_job
from support.logs import printed
from support.packages import OFFLINE_PIP, write_wheel
from support.sweeps import column, config

SHOW = ["python", "-c", "import gift; print(f'loss={gift.VALUE}')"]
needs_conda = pytest.mark.skipif(
    not shutil.which("micromamba"), reason="micromamba is not installed"
)


@pytest.fixture(autouse=True)
def offline(kriger):
    kriger.env |= OFFLINE_PIP


def offer_gift(kriger, value, version="1.0"):
    return write_wheel(kriger.folder / "wheels", "gift", f"VALUE = {value}", version)


def installs(kriger, study):
    logs = (log_of(kriger, id_, study) for id_ in column(kriger, "id", study))
    return sum(log.count("Successfully installed") for log in logs)


def bare_environment(kriger):
    folder = kriger.folder / "bare"
    kriger.run([sys.executable, "-m", "venv", "--without-pip", folder])
    return folder


def test_parallel_trials_and_later_studies_share_one_install(kriger):
    offer_gift(kriger, 1)
    kriger.write("requirements.txt", "--find-links wheels\ngift  # ours\nnumpy\n")
    job = {"command": SHOW, "environment": {"requirements": "requirements.txt"}}
    path = kriger.write("config.yaml", config(job, maxParallelTrials=3))

    kriger("run", path)
    kriger("run", path, "--name", "again")
    offer_gift(kriger, 2)
    kriger("run", path, "--name", "changed")

    studies = ("s", "again", "changed")
    assert [installs(kriger, study) for study in studies] == [1, 0, 1]
    assert [column(kriger, "objective", s) for s in studies] == [
        [n] * 3 for n in (1, 1, 2)
    ]
    assert kriger.run([sys.executable, *SHOW[1:]], check=False).returncode == 1


def test_a_failed_install_fails_the_study_once_and_costs_no_trial(kriger):
    kriger.write("src/requirements.txt", "no-such-gift==1\n")
    environment = {"requirements": "requirements.txt"}
    job = {"source": "src", "command": SHOW, "environment": environment}
    path = kriger.write("config.yaml", config(job, maxParallelTrials=3))
    complaint = "No matching distribution found for no-such-gift"

    result = kriger("run", path, check=False)

    assert result.returncode == 1
    assert complaint in result.stdout
    assert set(column(kriger, "state")) == {"QUEUED"}
    logs = [printed(log_of(kriger, id_)) for id_ in column(kriger, "id")]
    assert sum(complaint in log for log in logs) == 1

    kriger.write("src/requirements.txt", f"{offer_gift(kriger, 5)}\n")
    kriger("resume", "s", "--refresh")
    assert column(kriger, "objective") == [5, 5, 5]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_may_include_constrain_and_continue(kriger, encoding):
    offer_gift(kriger, 1, "1.0")
    offer_gift(kriger, 2, "2.0")
    kriger.write("pins/old.txt", "gift<2")
    kriger.write("pins/base.txt", "-f ../wheels\n--constraint=old.txt\ngift \\\n  >=1")
    kriger.write("requirements.txt", "-r pins/base.txt # all\r\n\r\n".encode(encoding))
    run_job(
        kriger, {"command": SHOW, "environment": {"requirements": "requirements.txt"}}
    )
    assert last_line(kriger) == "loss=1"


def test_a_project_is_installed_from_a_copy(kriger):
    kriger.env["PIP_NO_BUILD_ISOLATION"] = "0"  # As pip reads it: no isolation.
    kriger.write("src/gift/__init__.py", "VALUE = 3")
    kriger.write(
        "src/pyproject.toml",
        """
        [build-system]
        requires = ["flit_core"]
        build-backend = "flit_core.buildapi"
        [project]
        name = "gift"
        version = "1"
        description = "A number"
        """,
    )
    environment = {"requirements": "src/pyproject.toml"}
    run_job(kriger, {"command": SHOW, "environment": environment})
    assert last_line(kriger) == "loss=3"
    assert sorted(os.listdir(kriger.folder / "src")) == ["gift", "pyproject.toml"]


def test_the_scripts_of_the_base_see_what_is_installed(kriger):
    kriger.write("test_gift.py", "import gift\ndef test_gift(): assert gift.VALUE == 4")
    environment = {"packages": [str(offer_gift(kriger, 4))]}
    run_job(kriger, {"command": ["pytest", "test_gift.py"], "environment": environment})
    assert "1 passed" in last_line(kriger)


def test_the_settings_map_a_platforms_runtime(kriger):
    bare = bare_environment(kriger)
    command = ["python", "-c", "import sys; print(sys.prefix)"]
    job = {"command": command, "image": "example/trainer:2"}

    unmapped = kriger("run", write_job(kriger, job, "unmapped"))
    settings = {"example/*": {"python": "/nowhere"}, "example/trainer:*": str(bare)}
    (kriger.home / "settings.yaml").write_text(json.dumps({"environments": settings}))
    mapped = kriger("run", write_job(kriger, job, "mapped"))

    assert "no environment is mapped for 'example/trainer:2'" in unmapped.stderr
    assert last_line(kriger, study="unmapped") == sys.prefix
    assert "no environment is mapped" not in mapped.stderr
    assert last_line(kriger, study="mapped") == str(bare)


@pytest.mark.parametrize("is_installed", [False, True])
def test_hypertune_is_there_unasked_and_the_real_one_wins(kriger, is_installed):
    kriger.write(
        "src/task.py",
        """
        import hypertune
        print("site-packages" in hypertune.__file__)
        hypertune.HyperTune().report_hyperparameter_tuning_metric("loss", 0.25, 7)
        """,
    )
    job = {"source": "src", "command": ["python", "-m", "task"]}
    if not is_installed:
        job["environment"] = {"python": str(bare_environment(kriger))}
    kriger("run", kriger.write("config.yaml", config(job, maxTrials=1)))
    assert last_line(kriger) == str(is_installed)
    assert column(kriger, "objective") == [0.25]


def test_python_means_python3_where_there_is_no_other(kriger):
    folder = kriger.folder / "bin"
    folder.mkdir()
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    run_job(kriger, {"command": ["python", "-c", "print(3)"]}, env={"PATH": folder})
    assert last_line(kriger) == "3"


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"requirements": "missing.txt"}, "missing.txt"),
        ({"requirements": "loop.txt"}, "loop.txt includes itself"),
        ({"packages": ["./missing.whl"]}, "missing.whl"),
        ({"python": "/nowhere"}, "/nowhere is neither a Python program"),
        ({"conda": "missing.yml"}, "missing.yml"),
    ],
)
def test_an_environment_that_cannot_be_had_is_refused(kriger, environment, words):
    kriger.write("loop.txt", "-r loop.txt")
    assert words in refusal_of(kriger, {"command": "true", "environment": environment})


@pytest.fixture
def conda_root(kriger):
    root = kriger.folder / "conda"
    kriger.env |= {"HOME": kriger.folder, "MAMBA_ROOT_PREFIX": root}
    kriger.env |= {"MAMBA_OFFLINE": "true", "MAMBA_EXE": None, "CONDA_EXE": None}
    return root


@needs_conda
def test_a_conda_environment_by_name_is_activated(kriger, conda_root):
    kriger.run(["micromamba", "create", "--yes", "--name", "mine"])
    kriger.write("conda/envs/mine/etc/conda/activate.d/a.sh", "export GREETING=hello")
    tool = kriger.write("conda/envs/mine/bin/tool", '#!/bin/sh\necho "$GREETING"')
    tool.chmod(0o755)

    job = {"command": ["tool"], "environment": {"conda": "mien"}}
    assert "mine" in refusal_of(kriger, job)
    run_job(kriger, {**job, "environment": {"conda": "mine"}})
    assert last_line(kriger) == "hello"


@needs_conda
def test_a_conda_environment_is_made_from_a_file(kriger, conda_root):
    kriger.write("environment.yml", "name: mine\nchannels: []\ndependencies: []\n")
    command = 'ls -d "$CONDA_PREFIX/conda-meta"'
    run_job(kriger, {"command": command, "environment": {"conda": "environment.yml"}})
    assert last_line(kriger).startswith(str(kriger.home / "cache"))
