"""Makes a virtual environment on top of this Python's, and installs into it.

Usage: build_environment.py FOLDER, in the folder of requirements.txt.

Like the other programs here, it runs under the job's Python: 3.7 or later.
"""

from __future__ import annotations

import importlib.util
import os
import shlex
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path


def base_package_folders() -> list[str]:
    """Also those that the base has from a base of its own."""
    known = {*site.getsitepackages(), site.getusersitepackages()}
    return [
        folder
        for folder in sys.path
        if folder in known or folder.endswith(("site-packages", "dist-packages"))
    ]


def layer_over_base(python: Path) -> None:
    # system_site_packages would skip a base that is itself a virtual environment.
    query = "import sysconfig; print(sysconfig.get_path('purelib'))"
    own = os.fsdecode(subprocess.check_output([str(python), "-c", query])).rstrip("\n")
    lines = (f"import site; site.addsitedir({f!a})\n" for f in base_package_folders())
    Path(own, "zz_base.pth").write_text("".join(lines))


def is_python_script(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            first, second = file.readline(500), file.readline(500)
    except OSError:
        return False
    # Installers write the second form when the interpreter's path is long.
    return first.startswith(b"#!") and (
        b"python" in first or second.startswith(b"'''exec'")
    )


def wrap_base_scripts(python: Path) -> None:
    """Run as they are, tools such as torchrun would not see what is installed."""
    scripts = Path(sysconfig.get_path("scripts"))
    for script in scripts.iterdir() if scripts.is_dir() else ():
        wrapper = python.with_name(script.name)
        if not os.path.lexists(wrapper) and is_python_script(script):
            words = f"{shlex.quote(str(python))} {shlex.quote(str(script))}"
            wrapper.write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
            wrapper.chmod(0o755)


def main() -> int:
    folder = Path(sys.argv[1])
    python = folder / "bin" / "python"
    # They would send the packages elsewhere, or make pip think that it has them.
    for name in ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX"):
        os.environ.pop(name, None)
    os.environ["PIP_USER"] = "0"
    has_pip = importlib.util.find_spec("pip") is not None
    venv.create(str(folder), symlinks=True, with_pip=not has_pip)
    layer_over_base(python)
    flags = ["--no-input", "--disable-pip-version-check", "--progress-bar=off"]
    status = subprocess.call(
        [str(python), "-m", "pip", "install", *flags, "-r", "requirements.txt"]
    )
    wrap_base_scripts(python)
    return status


if __name__ == "__main__":
    sys.exit(main())
