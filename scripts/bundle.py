"""Copies the libraries that a program takes from a conda environment.

Each comes with the licence files of its conda package.
"""

import argparse
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any


def libraries_of(program: Path, environment: Path) -> dict[str, Path]:
    """Their files, by the names under which they are looked for."""
    listing = subprocess.check_output(["ldd", program], text=True)
    found = {n: Path(p).resolve() for n, p in re.findall(r"(\S+) => (/\S+)", listing)}
    return {n: path for n, path in found.items() if path.is_relative_to(environment)}


def packages_by_file(environment: Path) -> dict[Path, dict[str, Any]]:
    records = (json.loads(p.read_text()) for p in environment.glob("conda-meta/*.json"))
    return {
        environment / file: record for record in records for file in record["files"]
    }


def copy_licence(package: dict[str, Any], to: Path) -> None:
    folder = to / package["name"]
    folder.mkdir(parents=True, exist_ok=True)
    texts = Path(package["link"]["source"], "info", "licenses")
    if texts.is_dir():
        shutil.copytree(texts, folder, dirs_exist_ok=True)
    (folder / "PACKAGE").write_text(
        f"{package['name']} {package['version']}, as conda-forge builds it\n"
        f"Licence: {package['license']}\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("environment", "program", "libraries", "licences"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    environment = args.environment.resolve()
    packages = packages_by_file(environment)
    for name, file in libraries_of(args.program, environment).items():
        subprocess.run(["strip", "-o", args.libraries / name, file], check=True)
        copy_licence(packages[file], args.licences)


if __name__ == "__main__":
    main()
