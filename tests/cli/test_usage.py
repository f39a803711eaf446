"""Help, mistakes on the command line, and what works without a server."""

import json
import re

import pytest

from support.paths import ROOT

COMMANDS = [
    "run",
    "submit",
    "fetch",
    "validate",
    "create",
    "ask",
    "tell",
    "enqueue",
    "report",
    "studies",
    "trials",
    "best",
    "dashboard",
    "export",
    "explain",
    "logs",
    "watch",
    "stop",
    "resume",
    "retry",
    "discard",
    "delete",
    "serve",
    "shutdown",
    "update",
    "confirm",
    "import",
    "worker",
    "token",
    "backup",
    "prune",
    "completion",
]


def test_the_help_lists_every_command(kriger):
    listed = re.findall(r"^  (\w+)  ", kriger("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)
    bare = kriger(check=False)
    assert (bare.returncode, bare.stdout) == (2, "")
    assert "Usage:" in bare.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_an_example_and_a_place_in_the_manual(kriger, command):
    text = kriger(command, "--help").stdout
    assert f"kriger {command}" in text.split("Example")[1]
    assert max(map(len, text.splitlines())) <= 80
    assert kriger("help", command).stdout == text
    manual = (ROOT / "docs" / "cli.md").read_text()
    assert f"`{command}" in manual
    for flag in re.findall(r"^  (--[\w-]+)", text, re.MULTILINE):
        assert flag in manual


def test_version(kriger):
    assert re.fullmatch(r"kriger \d+\.\d+\.\d+\n", kriger("--version").stdout)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trails s", "did you mean trials?"),
        ("juggle", "unknown command"),
        ("export s", "--html FILE"),
        ("dashboard s --close", "not both"),
        ("trials s --jsno", "did you mean --json?"),
        ("trials", "STUDY is missing"),
        ("trials s extra", "unexpected argument 'extra'"),
        ("trials s --json --csv", "not both"),
        ("trials s --json=false", "takes no value"),
        ("ask s --count= 3", "unexpected argument '3'"),
        ("trials a/b", "slash"),
        ("best s --json --args", "not both"),
        ("run c.yaml python train.py", "goes after --"),
        ("run c.yaml --", "no command follows"),
        ("run c.yaml --name", "--name needs a value"),
        ("run missing.yaml", "missing.yaml"),
        ("submit", "NAME is missing"),
        ("submit j", "--module-name"),
        ("submit j --epochs 3", "arguments go after --"),
        ("submit j --module_name m", "did you mean --module-name?"),
        ("submit j --async --stream-logs", "not both"),
        ("submit j --labels team", "--labels takes KEY=VALUE"),
        ("submit j --master-accelerator count=1", "takes count=N,type=TYPE"),
        ("submit j --module-name m --scale-tier huge", "--scale-tier: error: "),
        ("submit j --module-name m --worker-count few", "--worker-count: error: "),
        ("submit j --module-name m --max-trial-count x", "--max-trial-count: error: "),
        ("submit a/b --module-name m", "slash"),
        ("enqueue s x=1 --file runs.yaml", "not both"),
        ("enqueue s --file missing.yaml", "missing.yaml"),
        ("enqueue s --input data", "NAME=PATH_OR_URI"),
        ("fetch s --list --to here", "not both"),
        ("fetch s best", "TRIAL must be a whole number"),
        ("studies --label =a", "KEY or KEY=VALUE"),
        ("logs s one", "TRIAL must be a whole number"),
        ("stop s 0", "at least 1"),
        ("ask s --count 1001", "at most 1000"),
        ("ask s --lease soon", "length of time"),
        ("tell s 1 loss", "NAME=VALUE"),
        ("tell s 1 loss=low", "must be a number"),
        ("tell s 1 loss=1 loss=2", "twice"),
        ("report loss=1 --step 1.5", "whole number"),
        ("report", "NAME=VALUE is missing"),
        ("resume s --max-trials 99999999999", "at most"),
        ("retry s", "--failed"),
        ("retry s 1 --failed", "not both"),
        ("discard s", "TRIAL is missing"),
        ("serve --idle-exit 0", "length of time"),
    ],
)
def test_misuse_exits_2_before_any_server_starts(kriger, line, message):
    result = kriger(*line.split(), check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(kriger.home.iterdir())


def test_validate_prints_a_config_that_validates_to_itself(kriger, sweep):
    changes = ["--set", "hyperparameters.maxTrials=7", "--set", "labels.a=b"]
    once = kriger("validate", *changes, sweep()).stdout
    again = kriger.write("again.yaml", once)
    assert kriger("validate", again).stdout == once
    config = json.loads(kriger("validate", again, "--json").stdout)
    assert config["hyperparameters"]["maxTrials"] == 7
    assert config["labels"] == {"a": "b"}
    assert not list(kriger.home.iterdir())


@pytest.mark.parametrize("command", ["run", "validate", "create"])
def test_a_bad_config_gets_its_places_and_creates_nothing(kriger, command):
    kriger.write("bad.yaml", "hyperparameters:\n  maxTrails: 3\n  goal: UP\n")
    result = kriger(command, "bad.yaml", check=False)
    assert result.returncode == 2
    assert re.findall(r"^bad.yaml:(\d):", result.stderr, re.MULTILINE) == ["2", "3"]
    assert not list(kriger.home.iterdir())


def test_output_that_cannot_be_written_is_a_failure(kriger):
    with open("/dev/full", "w") as full:
        result = kriger("--version", stdout=full, check=False)
    assert result.returncode == 1
    assert "standard output" in result.stderr
