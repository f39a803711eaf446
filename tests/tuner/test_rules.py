"""The rules of a study, on launched trials."""

import json
import sys
from pathlib import Path

import pytest

from support.sweeps import await_notes, column, config, notes, script, write_sweep

REPORT_X = 'print(f"loss={x}")'
WAITS = """
    note("started")
    wait_for("go")
    print(f"loss={x}")
"""


def categories(*values):
    return [{"parameterName": "c", "type": "CATEGORICAL", "categoricalValues": values}]


def test_a_sweep_keeps_to_its_budget_and_parallelism(kriger):
    body = """
        note("+")
        time.sleep(0.1)
        note("-")
        print(f"loss={(x - 0.3) ** 2}")
    """
    kriger("run", write_sweep(kriger, body, maxTrials=14, maxParallelTrials=3))
    trials = kriger.json("trials", "s")
    assert [t["id"] for t in trials] == notes(kriger, "+") == list(range(1, 15))
    running = peak = 0
    for line in (kriger.folder / "notes").read_text().splitlines():
        running += 1 if line.endswith("+") else -1
        peak = max(peak, running)
    assert peak <= 3
    best = kriger.json("best", "s")
    assert best["objective"] == min(t["objective"] for t in trials)
    assert best["objective"] == (best["params"]["x"] - 0.3) ** 2


@pytest.mark.parametrize(
    "algorithm", ["ALGORITHM_UNSPECIFIED", "GRID_SEARCH", "RANDOM_SEARCH"]
)
def test_a_used_up_space_finishes_the_study(kriger, algorithm):
    values = ["64,16", "a b", "$(x)"]
    path = write_sweep(
        kriger,
        'note(json.dumps(sys.argv[1:])); print("loss=1")',
        params=categories(*values),
        algorithm=algorithm,
        maxTrials=8,
        maxParallelTrials=5,
    )
    assert "used up" in kriger("run", path).stdout
    assert column(kriger, "state") == ["SUCCEEDED"] * 3
    for value in values:
        assert len(notes(kriger, json.dumps([f"--c={value}"]))) == 1


def test_each_kind_of_failure_names_its_cause(kriger):
    body = """
        if trial == 2: print("loss=nan")
        if trial == 3: print("loss=-5"); raise ValueError("bad shape")
        if trial == 4: print("loss=-5"); time.sleep(999)
        if trial == 5: print("val_loss=1")
        if trial == 6: os.kill(os.getpid(), signal.SIGKILL)
        if trial == 1: print("loss=1")
    """
    kriger("run", write_sweep(kriger, body, {"timeout": "5s"}, maxTrials=6))
    assert column(kriger, "state") == ["SUCCEEDED"] + ["FAILED"] * 5
    assert column(kriger, "objective") == [1] + [None] * 5
    causes = ["NaN", "code 1: ValueError: bad shape", "timed out", "val_loss", "KILL"]
    for reason, cause in zip(column(kriger, "reason")[1:], causes, strict=True):
        assert cause in reason
    assert kriger.json("best", "s")["id"] == 1


def test_two_studies_never_share_a_name_or_folders(kriger):
    body = '(folder / "model").write_text("m"); print("loss=1")'
    path = write_sweep(kriger, body, {"outputUri": "runs"}, maxTrials=1)
    kriger("run", path)
    assert "resume s" in kriger("run", path).stderr
    first, second = (column(kriger, "directory", name)[0] for name in ("s", "s-2"))
    kriger("delete", "s")
    kriger("run", path)
    third = column(kriger, "directory")[0]
    assert len({first, second, third}) == 3
    kriger("delete", "s", "--artifacts")
    assert [Path(f, "model").exists() for f in (first, second, third)] == [1, 1, 0]


def test_stopping_a_study_requeues_and_resume_finds_the_checkpoints(kriger):
    body = """
        if (folder / "checkpoint").exists():
            note("resumed")
        else:
            (folder / "checkpoint").touch()
            # An exit with code 0 on TERM must not pass for a result.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            print("loss=9")
            note("started")
            wait_for("go")
        print("loss=1")
    """
    path = write_sweep(kriger, body, {"retries": 0}, maxParallelTrials=2)
    kriger("run", path, "--detach")
    await_notes(kriger, "started", [1, 2])
    params = column(kriger, "params")
    kriger("stop", "s")
    assert column(kriger, "state") == ["QUEUED", "QUEUED"]
    assert list(kriger.processes()) == [kriger.server_pid()]
    kriger.write("go", "")
    kriger("resume", "s")
    assert column(kriger, "objective") == [1, 1, 1]
    assert column(kriger, "params")[:2] == params
    assert notes(kriger, "resumed") == [1, 2]


def test_stopping_one_trial_is_final_and_counts(kriger):
    kriger("run", write_sweep(kriger, WAITS, maxTrials=2), "--detach")
    await_notes(kriger, "started", [1])
    kriger("stop", "s", 1)
    kriger.write("go", "")
    kriger("resume", "s")
    assert column(kriger, "state") == ["CANCELLED", "SUCCEEDED"]


def test_deleting_a_running_study_leaves_no_process(kriger):
    kriger("run", write_sweep(kriger, WAITS, maxParallelTrials=2), "--detach")
    await_notes(kriger, "started", [1, 2])
    kriger("delete", "s")
    kriger.wait_until(lambda: list(kriger.processes()) == [kriger.server_pid()])
    assert kriger.json("studies") == []
    assert not list((kriger.home / "studies").iterdir())


@pytest.mark.parametrize("mend", [["resume", "s"], ["retry", "s", "--failed"]])
def test_a_bug_stops_the_study_at_once_and_does_not_poison_it(kriger, mend):
    path = write_sweep(kriger, "import no_such_module", maxTrials=8)
    result = kriger("run", path, check=False)
    assert result.returncode == 1
    assert "No module named 'no_such_module'" in result.stdout + result.stderr
    assert column(kriger, "state") == ["FAILED"] * 4
    kriger.write("train.py", script(REPORT_X))
    kriger(*mend)
    assert column(kriger, "state") == ["SUCCEEDED"] * 8


def test_quick_crashes_do_not_end_a_study_whose_slow_trial_works(kriger):
    body = """
        if 2 <= trial <= 5:
            note("crashed")
            sys.exit(1)
        wait_for("go")
        print("loss=1")
    """
    kriger(
        "run", write_sweep(kriger, body, maxTrials=7, maxParallelTrials=2), "--detach"
    )
    await_notes(kriger, "crashed", [2, 3, 4, 5])
    kriger.write("go", "")
    kriger("resume", "s")
    assert column(kriger, "state").count("SUCCEEDED") == 3


def test_max_failed_trials_ends_the_study(kriger):
    body = 'print("loss=1" if trial == 1 else "loss=inf")'
    path = write_sweep(kriger, body, maxTrials=9, maxFailedTrials=2)
    assert kriger("run", path, check=False).returncode == 1
    assert column(kriger, "state") == ["SUCCEEDED", "FAILED", "FAILED"]


def test_a_missing_program_is_named(kriger):
    path = kriger.write_study(config({"command": ["no-such-program"]}, maxTrials=50))
    result = kriger("run", path, check=False)
    assert result.returncode == 1
    assert "no-such-program" in column(kriger, "reason")[0]
    assert len(column(kriger, "id")) == 4


def test_resume_warns_of_changed_code_and_refresh_takes_it(kriger):
    body = "print('loss=' + os.environ['LEVEL'])"
    kriger("run", write_sweep(kriger, body, maxTrials=1), env={"LEVEL": "1"})
    new_level = {"env": {"LEVEL": "2"}}
    assert "changed" not in kriger("resume", "s", "--max-trials", 2, **new_level).stderr
    kriger.write("train.py", script(body + "  # edited"))
    assert "changed" in kriger("resume", "s", **new_level).stderr
    kriger("resume", "s", "--refresh", "--max-trials", 3, **new_level)
    assert "changed" not in kriger("resume", "s").stderr
    assert column(kriger, "objective") == [1, 1, 2]


def test_a_discarded_trial_neither_wins_nor_counts(kriger):
    kriger("run", write_sweep(kriger, 'print(f"loss={trial}")', maxTrials=2))
    kriger("discard", "s", 1)
    assert kriger.json("best", "s")["id"] == 2
    kriger("resume", "s")
    assert column(kriger, "id") == [1, 2, 3]
    refused = kriger("retry", "s", 1, check=False)
    assert refused.returncode == 1
    assert "maxTrials" in refused.stderr


def test_an_enqueued_value_arrives_exactly(kriger):
    lr = {"parameterName": "lr", "type": "DOUBLE", "minValue": 1e-5, "maxValue": 10}
    body = 'note(sys.argv[1]); wait_for("go"); print("loss=1")'
    path = write_sweep(
        kriger, body, params=[{**lr, "scaleType": "UNIT_LOG_SCALE"}], maxTrials=2
    )
    kriger("run", path, "--detach")
    kriger.wait_until((kriger.folder / "notes").exists)
    assert kriger("enqueue", "s", "lr=11", check=False).returncode == 2
    kriger("enqueue", "s", "lr=1e-5")
    assert "maxTrials" in kriger("enqueue", "s", "lr=1", check=False).stderr
    kriger.write("go", "")
    kriger("resume", "s")
    assert notes(kriger, "--lr=1e-05") == [2]


def test_a_job_with_no_space_runs_once_and_takes_any_parameters(kriger):
    path = kriger.write_study({"name": "s"}, script("note(json.dumps(params))"))
    kriger("run", path)
    kriger("enqueue", "s", "layers=[64, 16]", "name=a", "n=3")
    kriger("resume", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 2
    assert notes(kriger, '{"layers": [64, 16], "n": 3, "name": "a"}') == [2]


def test_a_trial_has_the_submitters_folder_and_secrets_that_stay_private(kriger):
    secret = "s3cret-value"
    kriger("studies", env={"ONLY_IN_SERVER": "1"})
    code = f"""import os
assert os.environ["API_KEY"][::-1] == "{secret[::-1]}"
assert "ONLY_IN_SERVER" not in os.environ and "KRIGER_TOKEN" not in os.environ
assert os.path.basename(os.getcwd()) == "elsewhere"
print("loss=1")"""
    folder = kriger.write("elsewhere/train.py", code).parent
    path = kriger.write_study(config({"secretEnv": ["API_KEY"]}, maxTrials=1))
    run = ["run", path, "--", sys.executable, "train.py"]
    assert "API_KEY" in kriger(*run, cwd=folder, check=False).stderr
    assert kriger.json("studies") == []
    kriger(*run, cwd=folder, env={"API_KEY": secret, "KRIGER_TOKEN": "t"})
    kriger("shutdown")
    holders = [
        file
        for file in kriger.home.rglob("*")
        if file.is_file() and secret.encode() in file.read_bytes()
    ]
    assert [(f.name, f.stat().st_mode & 0o777) for f in holders] == [
        ("environment", 0o600)
    ]


def test_studies_share_the_gpus(kriger):
    body = """
        gpu = pathlib.Path("gpu-" + os.environ["CUDA_VISIBLE_DEVICES"])
        gpu.mkdir()
        note("started")
        wait_for("go")
        gpu.rmdir()
        print("loss=1")
    """
    path = write_sweep(kriger, body, {"resources": {"gpus": 1}}, maxParallelTrials=3)
    for _ in range(2):
        kriger("run", path, "--detach", env={"CUDA_VISIBLE_DEVICES": "0,1"})
    kriger.wait_until(lambda: len(notes(kriger, "started")) == 2)
    kriger.wait_until(lambda: all("GPU" in s["reason"] for s in kriger.json("studies")))
    kriger.write("go", "")
    for name in ("s", "s-2"):
        kriger("resume", name)
        assert column(kriger, "state", name) == ["SUCCEEDED"] * 3


def test_a_study_that_needs_two_gpus_is_not_starved(kriger):
    body = """
        note(os.environ["CUDA_VISIBLE_DEVICES"])
        wait_for("go")
        time.sleep(0.1 if trial == 1 else 0.3)
        print("loss=1")
    """
    path = write_sweep(kriger, body, maxTrials=4, maxParallelTrials=2)
    gpus = {"env": {"CUDA_VISIBLE_DEVICES": "0,1"}}
    kriger("run", path, "--detach", "--gpus", 1, **gpus)
    kriger.wait_until(lambda: notes(kriger, "0") and notes(kriger, "1"))
    kriger("run", path, "--detach", "--gpus", 2, **gpus)
    kriger.write("go", "")
    for name in ("s", "s-2"):
        kriger("resume", name)
    assert (kriger.folder / "notes").read_text().splitlines()[2] == "1 0,1"


def test_resume_reruns_crashes_once_then_moves_on(kriger):
    body = 'assert trial > 4 and os.path.exists("data"); print("loss=1")'
    kriger("run", write_sweep(kriger, body, maxTrials=6), check=False)
    kriger.write("data", "")
    assert "rerunning the 4" in kriger("resume", "s", check=False).stderr
    kriger("resume", "s")
    assert column(kriger, "attempts") == [2, 2, 2, 2, 1, 1]


def test_refresh_follows_a_moved_project(kriger):
    kriger.write("old/train.py", 'print("loss=1")')
    study = config({"command": [sys.executable, "train.py"]}, maxTrials=1)
    kriger("run", kriger.write("old/config.yaml", study))
    moved = (kriger.folder / "old").rename(kriger.folder / "new")
    assert "is gone" in kriger("resume", "s").stderr
    kriger("resume", "s", "--refresh", "--max-trials", 2, cwd=moved)
    assert column(kriger, "state") == ["SUCCEEDED"] * 2


def test_a_job_with_no_objective_has_no_value(kriger):
    assert (
        "Value" not in kriger("run", kriger.write_study({"name": "s"}, "pass")).stdout
    )
