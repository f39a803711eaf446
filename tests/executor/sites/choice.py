"""Chooses the sites of a test that takes the fixture `site`."""

import importlib

import pytest

_ALWAYS = ["local", "worker"]
_WITH_ENGINES = ["container", "slurm", "kubernetes"]


def site_class(executor):
    module = importlib.import_module(f"executor.sites.{executor}")
    return getattr(module, f"{executor.title()}Site")


def on(*executors):
    """Runs a test on these executors, or on all."""
    params = [
        pytest.param(name, marks=() if name in _ALWAYS else pytest.mark.cluster(name))
        for name in executors or _ALWAYS + _WITH_ENGINES
    ]
    return pytest.mark.parametrize("site", params, indirect=True)
