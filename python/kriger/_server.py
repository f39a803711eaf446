"""Starts the server of a home."""

from __future__ import annotations

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from kriger._errors import UnavailableError


def start_server(home: str, timeout: float) -> str:
    """Returns "" once the home's socket answers, whoever started its server.

    If another machine that shares the home runs it, returns its HOST:PORT.
    """
    idle_exit = os.environ.get("KRIGER_IDLE_EXIT") or "10m"
    command = [find_program(), "serve", "--detach", "--idle-exit", idle_exit]
    try:
        result = subprocess.run(
            command,
            env={**os.environ, "KRIGER_HOME": home},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnavailableError(f"cannot start a server for {home}: {error}") from None
    if result.returncode != 0:
        cause = result.stderr.decode(errors="replace").strip()
        cause = cause or f"{command[0]} exited with code {result.returncode}"
        raise UnavailableError(f"cannot start a server for {home}: {cause}")
    return result.stdout.decode(errors="replace").strip()


def find_program() -> str:
    if chosen := os.environ.get("KRIGER_PROGRAM"):
        if program := shutil.which(chosen):
            return program
        raise UnavailableError(f"KRIGER_PROGRAM is {chosen!r}, which is no program")
    for candidate in _candidates():
        if program := shutil.which(candidate):
            return program
    raise UnavailableError(
        "no Kriger server is running, and the `kriger` program that would start one "
        "was not found. Build it with scripts/build, then add build/bin to PATH or "
        "set KRIGER_PROGRAM to it; or set KRIGER_ADDRESS to a server that runs"
    )


def _candidates() -> Iterator[str]:
    # A wheel's own comes first: the package is in PREFIX/lib/pythonX/site-packages.
    for prefix in list(Path(__file__).resolve().parents)[4:5]:
        if (prefix / "lib" / "kriger").is_dir():
            yield str(prefix / "bin" / "kriger")
    yield "kriger"
    yield os.path.join(os.path.dirname(sys.executable), "kriger")
    for package in _source_folders():
        if (package / "pyproject.toml").is_file():
            yield str(package.parent / "build" / "bin" / "kriger")


def _source_folders() -> Iterator[Path]:
    """Where the python/ folder of the checkout may be."""
    yield Path(__file__).resolve().parents[1]
    try:
        # Installers record the folder that a package came from (PEP 610).
        record = importlib.metadata.distribution("kriger").read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        return
    url = urllib.parse.urlsplit(json.loads(record or "{}").get("url", ""))
    if url.scheme == "file":
        yield Path(os.fsdecode(urllib.parse.unquote_to_bytes(url.path)))
