"""Fixtures for every Python test."""

import pytest

from support.s3 import WEED, s3_server
from support.sandbox import Sandbox


@pytest.fixture
def kriger(tmp_path, tmp_path_factory):
    """The `kriger` program with a home of its own, run in `tmp_path`."""
    sandbox = Sandbox(home=tmp_path_factory.mktemp("home"), folder=tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    if not WEED.exists():
        pytest.skip("SeaweedFS is missing: scripts/setup needs micromamba for it")
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server
