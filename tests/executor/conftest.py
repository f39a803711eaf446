"""Gives tests their sites, and leaves out those whose engine is not running.

`scripts/cluster` starts the engines, and names them in KRIGER_TEST_CLUSTER.
"""

import contextlib
import fcntl
import os
from pathlib import Path

import pytest

from executor.sites.choice import site_class


def _engines_of(item):
    return {name for mark in item.iter_markers("cluster") for name in mark.args}


def _arrange(items):
    """Under `--dist loadgroup`, which starts groups first, each engine's `alone` tests
    run in a row while the other workers are busy with the quicker engines."""
    order = ["container", "slurm", "kubernetes"]
    items.sort(key=lambda item: max(map(order.index, _engines_of(item)), default=-1))
    for item in items:
        if item.get_closest_marker("alone") and _engines_of(item):
            item.add_marker(pytest.mark.xdist_group(min(_engines_of(item))))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    running = set(os.environ.get("KRIGER_TEST_CLUSTER", "").split(","))
    left_out = [item for item in items if not _engines_of(item) <= running]
    if left_out:
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if _engines_of(item) <= running]
    _arrange(items)


@pytest.fixture(autouse=True)
def _turn_at_engines(request):
    """A test marked `alone` has its engines to itself."""
    is_alone = request.node.get_closest_marker("alone")
    with contextlib.ExitStack() as held:
        for engine in sorted(_engines_of(request.node)):
            path = Path(os.environ["KRIGER_TEST_CLUSTER_DIR"], engine)
            turn = held.enter_context(open(f"{path}.turn", "w"))
            # Whoever waits holds the gate, or the others would never all leave.
            with open(f"{path}.gate", "w") as gate:
                fcntl.flock(gate, fcntl.LOCK_EX)
                fcntl.flock(turn, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


@pytest.fixture
def open_site(kriger):
    """`open_site(SlurmSite)` makes a site, which is closed when the test ends."""
    sites = []

    def make(site_class, *args, **options):
        sites.append(site_class(kriger, *args, **options))
        return sites[-1]

    yield make
    try:
        kriger.stop_studies()
    finally:
        for site in reversed(sites):
            site.close()


@pytest.fixture
def site(request, open_site):
    """For tests that `on` has given their executors."""
    return open_site(site_class(request.param))
