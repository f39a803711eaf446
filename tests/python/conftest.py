import os
import sys
from pathlib import Path

import pytest

from kriger import Client


@pytest.fixture
def environment(kriger, monkeypatch):
    """Gives this process the sandbox's variables and folder."""
    for name in os.environ.keys() - kriger.env.keys():
        monkeypatch.delenv(name)
    for name, value in kriger.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(kriger.folder)
    return monkeypatch


@pytest.fixture
def client(environment):
    with Client() as connected:
        yield connected


@pytest.fixture
def config():
    """An ask/tell study that minimizes `loss` over x in [0, 1]."""
    return {
        "hyperparameters": {
            "goal": "MINIMIZE",
            "hyperparameterMetricTag": "loss",
            "maxTrials": 100,
            "seed": 1,
            "params": [
                {"parameterName": "x", "type": "DOUBLE", "minValue": 0, "maxValue": 1}
            ],
        }
    }


@pytest.fixture
def study(client, config):
    return client.create_study(config, name="s")


@pytest.fixture
def python(kriger):
    """Runs a script in a new interpreter, and returns what it printed."""

    def run(script, *args, **options):
        command = ["python", kriger.write("script.py", script), *args]
        return kriger.run(command, **options).stdout

    return run


@pytest.fixture
def old_release():
    """Gives the variables under which an old release of a package is imported."""

    def variables(release):
        folder = Path(sys.prefix, "old", release)
        if not folder.is_dir():
            pytest.skip(f"scripts/setup --tests has not installed {release}")
        return {"PYTHONPATH": folder}

    return variables
