"""Runs Vertex AI's job files."""

import json
import shutil

from support.paths import ROOT


def test_the_example_tunes_children_that_share_a_name(kriger):
    shutil.copytree(
        ROOT / "configs" / "vertex",
        kriger.folder,
        ignore=shutil.ignore_patterns("runs"),
        dirs_exist_ok=True,
    )

    kriger(
        *("run", "config.yaml", "--set", "job.source=src"),
        *("--max-trial-count", "12", "--parallel-trial-count", "2"),
        *("--set", "hyperparameters.seed=1"),
        env={"KRIGER_SETTINGS": "settings.yaml"},
    )

    trials = kriger.json("trials", "wave")
    assert [t["state"] in ("SUCCEEDED", "STOPPED") for t in trials] == [True] * 12
    for params in (trial["params"] for trial in trials):
        rate = f"learning_rate_{params['optimizer']}"
        assert set(params) == {"optimizer", "bumps", rate}
    best = kriger.json("best", "wave")
    assert best["objective"] < 0.2
    weights = kriger.folder / f"runs/wave/{best['id']}/model/weights.json"
    # The tuned --bumps has won over the one in args.
    assert len(json.loads(weights.read_text())) == best["params"]["bumps"]
    assert "--learning_rate=" in kriger("best", "wave", "--args").stdout


def test_a_custom_job_runs_its_pools_once(kriger):
    kriger.write(
        "task.py",
        """
        import json, os, sys, time
        folder = os.environ["AIP_MODEL_DIR"]
        task = json.loads(os.environ["CLUSTER_SPEC"])["task"]["type"]
        with open(task, "w") as file:
            json.dump([*sys.argv[1:], os.environ["ROLE"]], file)
        os.rename(task, os.path.join(folder, task))
        while task == "workerpool0" and len(os.listdir(folder)) < 2:
            time.sleep(0.05)
        """,
    )

    def pool(role):
        container = {
            "imageUri": "example/trainer",
            "command": ["python", "task.py"],
            "args": ["--as=$(ROLE)", "$(AIP_MODEL_DIR)"],
            "env": [{"name": "ROLE", "value": role}],
        }
        return {"replicaCount": 1, "containerSpec": container}

    job = {
        "workerPoolSpecs": [pool("chief"), {}, {}, pool("evaluator")],
        "baseOutputDirectory": {"outputUriPrefix": "out"},
    }
    kriger("run", kriger.write("job.yaml", job))

    model = kriger.folder / "out" / "model"
    assert {path.name: json.loads(path.read_text()) for path in model.iterdir()} == {
        "workerpool0": ["--as=chief", f"{model}/", "chief"],
        "workerpool3": ["--as=evaluator", f"{model}/", "evaluator"],
    }
