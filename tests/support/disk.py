"""A disk that a test can fill."""

import contextlib
import subprocess

import pytest


@contextlib.contextmanager
def small_disk(kriger, folder, size):
    """Puts the sandbox's home on a file system of its own, mounted at `folder`."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
    if kriger.run(mount, check=False).returncode != 0:
        pytest.skip("mounting a file system needs root")
    kriger.home = folder / "home"
    try:
        yield
    finally:
        kriger.close()
        subprocess.run(["umount", "--lazy", folder], check=True)
