"""Fixtures for every Python test."""

import pytest

from support.sandbox import Sandbox


@pytest.fixture
def kriger(tmp_path, tmp_path_factory):
    """The `kriger` program with a home of its own, run in `tmp_path`."""
    sandbox = Sandbox(home=tmp_path_factory.mktemp("home"), folder=tmp_path)
    yield sandbox
    sandbox.close()
