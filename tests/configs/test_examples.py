"""Runs every example in configs/ as its comments say to, on a copy."""

import importlib.util
import shutil
from pathlib import Path

import pytest

from support.paths import ROOT


def copy_example(kriger, name):
    without_runs = shutil.ignore_patterns("runs")
    source = ROOT / "configs" / name
    shutil.copytree(source, kriger.folder, ignore=without_runs, dirs_exist_ok=True)


def only_study(kriger):
    (study,) = kriger.json("studies")
    return kriger.json("trials", study["name"]), kriger.json("best", study["name"])


def test_every_example_is_tested_and_listed():
    names = {path.name for path in (ROOT / "configs").iterdir() if path.is_dir()}
    # tests/platforms runs the platforms' examples, and tests/executor `anywhere`.
    names_here = {"ask-tell", "digits", "distributed", "pytorch-regression"}
    names_here.add("trade-offs")
    platforms = {"ai-platform", "oci", "pai", "ubiops", "vertex"}
    assert names == names_here | platforms | {"anywhere"}
    index = (ROOT / "configs" / "README.md").read_text()
    assert all(f"[{name}]" in index for name in names)


def test_digits(kriger):
    copy_example(kriger, "digits")
    settings = ["hyperparameters.maxTrials=6", "hyperparameters.seed=1"]
    kriger("run", "config.yaml", *(f"--set={setting}" for setting in settings))
    trials, best = only_study(kriger)
    assert [t["state"] in ("SUCCEEDED", "STOPPED") for t in trials] == [True] * 6
    assert best["objective"] > 0.9


def test_ask_tell(kriger):
    copy_example(kriger, "ask-tell")
    lines = kriger.run(["python", "tune.py"]).stdout.splitlines()
    trials, best = only_study(kriger)
    assert [trial["state"] for trial in trials] == ["SUCCEEDED"] * 25
    assert best["objective"] > 0.96
    assert lines[-1].startswith(f"best: Trial(id={best['id']},")
    assert kriger.run(["python", "tune.py"]).stdout.splitlines() == lines[-1:]


def test_trade_offs(kriger):
    copy_example(kriger, "trade-offs")
    for name in ("pareto", "limited", "timed", "warm"):
        kriger("run", f"{name}.yaml", "--max-trial-count=3")
    kriger("fetch", "pareto", "1")
    kriger("update", "pareto", "--set=params.frequency.maxValue=40")
    kriger("import", "past.csv", "--study", "pareto")
    counts = {study["name"]: study["counts"] for study in kriger.json("studies")}
    assert [count["failed"] for count in counts.values()] == [0] * 4
    assert counts["pareto"]["succeeded"] > 10
    assert kriger.json("best", "warm")["objective"] > 0.8


def test_pytorch_regression_gets_its_flags(kriger):
    copy_example(kriger, "pytorch-regression")
    command = kriger("run", "config.yaml", "--dry-run", "--", "python", "train.py")
    for flag in ("lr=", "momentum=", "hidden-layer-size=", f"job-dir={kriger.folder}"):
        assert f"--{flag}" in command.stdout


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
def test_pytorch_regression(kriger):
    copy_example(kriger, "pytorch-regression")
    kriger("run", "config.yaml", "--", "python", "train.py", timeout=None)
    trials, best = only_study(kriger)
    assert len(trials) == 10
    assert best["objective"] < 0.1
    assert Path(best["directory"]).is_relative_to(kriger.folder / "runs")
    assert Path(best["directory"], "model.pt").is_file()
