"""Runs packages that were written for AI Platform."""

import json
import os
import shutil
import textwrap
import venv
from pathlib import Path

import pytest

from support.packages import OFFLINE_PIP, write_wheel
from support.paths import ROOT

# Says what it was given, in its --job-dir.
TASK = """
    import argparse, json, os, sys
    parser = argparse.ArgumentParser()
    parser.add_argument("--job-dir")
    folder = parser.parse_known_args()[0].job_dir
    config = json.loads(os.environ["TF_CONFIG"])
    name = "{type}-{index}.json".format(**config["task"])
    with open(os.path.join(folder, name), "w") as file:
        json.dump({"args": sys.argv[1:], "config": config, "file": __file__}, file)
"""


@pytest.fixture
def package(kriger):
    kriger.write("trainer/__init__.py", "")
    kriger.write("trainer/task.py", TASK)
    return ["--package-path", "trainer", "--module-name", "trainer.task"]


def test_the_example_imports_hypertune_without_listing_it(kriger, tmp_path_factory):
    shutil.copytree(
        ROOT / "configs" / "ai-platform",
        kriger.folder,
        ignore=shutil.ignore_patterns("runs"),
        dirs_exist_ok=True,
    )
    bare = tmp_path_factory.mktemp("bare")
    venv.create(bare, symlinks=True)
    kriger.env["PATH"] = f"{bare / 'bin'}{os.pathsep}{kriger.env['PATH']}"
    assert kriger.run(["python", "-c", "import hypertune"], check=False).returncode

    kriger(
        *("submit", "rings", "--config", "config.yaml", "--package-path", "trainer"),
        *("--module-name", "trainer.task", "--job-dir", "runs"),
        *("--region", "us-central1", "--", "--epochs", "20"),
    )

    trials = kriger.json("trials", "rings")
    assert [(t["state"], t["step"]) for t in trials] == [("SUCCEEDED", 20)] * 12
    best = kriger.json("best", "rings")
    assert best["objective"] > 0.9
    model = json.loads(Path(kriger.folder, f"runs/{best['id']}/model.json").read_text())
    assert model["degree"] == best["params"]["degree"]


def test_local_code_and_a_mapped_bucket_replace_the_clouds(kriger, package):
    kriger.write(
        "config.yaml",
        """
        trainingInput:
          packageUris: [gs://bucket/trainer-0.1.tar.gz]
          jobDir: gs://bucket/out
          args: [--data, gs://bucket/train.csv]
          region: europe-west1
        """,
    )
    kriger.write("settings.yaml", {"uris": {"gs://bucket": "bucket"}})
    env = {"KRIGER_SETTINGS": "settings.yaml"}

    result = kriger("submit", "s", "--config", "config.yaml", *package, env=env)

    assert result.stderr.count("region") == 1
    assert "packageUris are not installed" in result.stderr
    bucket = kriger.folder / "bucket"
    seen = json.loads((bucket / "out" / "master-0.json").read_text())
    assert seen["args"] == ["--data", f"{bucket}/train.csv", f"--job-dir={bucket}/out"]
    assert not Path(seen["file"]).is_relative_to(kriger.folder / "trainer")


def test_without_local_code_the_files_package_is_installed(kriger):
    wheel = write_wheel(kriger.folder / "bucket", "packed", textwrap.dedent(TASK))
    job = {"packageUris": f"gs://bucket/{wheel.name}", "pythonModule": "packed"}
    config = kriger.write("config.yaml", {"trainingInput": {**job, "jobDir": "out"}})
    kriger.write("settings.yaml", {"uris": {"gs://bucket": "bucket"}})
    kriger.write("packed.py", "raise SystemExit('a stray local module ran')")

    kriger("run", config, env={**OFFLINE_PIP, "KRIGER_SETTINGS": "settings.yaml"})

    seen = json.loads((kriger.folder / "out" / "master-0.json").read_text())
    assert seen["file"].endswith("site-packages/packed.py")


def test_a_custom_tier_is_one_process_for_each_replica(kriger, package):
    # The chief waits, since its end would stop the others.
    wait = """
    import time
    while config["task"]["type"] == "chief" and len(os.listdir(folder)) < 4:
        time.sleep(0.05)
    """
    kriger.write("trainer/task.py", TASK + wait)

    kriger(
        *("submit", "s", *package, "--job-dir", "out", "--runtime-version", "2.11"),
        *("--scale-tier", "custom", "--master-machine-type", "n1-standard-4"),
        *("--worker-count", "2", "--parameter-server-count", "1"),
    )

    names = sorted(path.stem for path in (kriger.folder / "out").iterdir())
    assert names == ["chief-0", "ps-0", "worker-0", "worker-1"]
    seen = json.loads((kriger.folder / "out" / "chief-0.json").read_text())
    sizes = {role: len(hosts) for role, hosts in seen["config"]["cluster"].items()}
    assert sizes == {"chief": 1, "worker": 2, "ps": 1}
