"""Runs clang-tidy on a build's sources in parallel, and remembers what passed.

A pass is remembered by content: that of the file and of all it includes, its
flags, the settings and clang-tidy's version. So checkouts share their passes,
which are kept in kriger/clang-tidy under the user's cache folder.

Most of a file's time would go to library headers. Release 22 does not match
within them, and those that most files share are parsed once.
"""

import argparse
import concurrent.futures
import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KEEP_SECONDS = 30 * 24 * 3600
# scripts/setup installs it. Where there is none, any release does, more slowly.
PINNED = "clang-tidy-22"
# Some checks walk all that is precompiled, so a longer list is slower.
SHARED_HEADERS = """
    algorithm functional map memory mutex optional set string vector
    absl/status/statusor.h absl/strings/str_cat.h absl/time/time.h
    kriger/v1/config.pb.h
"""


@dataclasses.dataclass(frozen=True)
class Unit:
    """One compilation: of one source file, or of a batch that includes several."""

    file: Path
    sources: tuple[Path, ...]
    directory: str
    compiler: str
    flags: tuple[str, ...]


def read_units(build: Path) -> list[Unit]:
    """The build's compilations, without those of generated files."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["directory"], entry["file"]).resolve()
        if sources := sources_of(file, build):
            compiler, *words = shlex.split(entry["command"])
            flags = parsing_flags(words)
            units.append(Unit(file, sources, entry["directory"], compiler, flags))
    return units


def sources_of(file: Path, build: Path) -> tuple[Path, ...]:
    """The checkout's source files in a compilation; see cmake/Batches.cmake."""
    if not file.is_relative_to(build):
        return (file,)
    if file.parent.name != "batches":
        return ()
    names = re.findall(r'#include "(.*)"', file.read_text())
    return tuple((file.parent / name).resolve() for name in names)


def parsing_flags(words: list[str]) -> tuple[str, ...]:
    """Drops the input, the output, and what concerns only the compiler."""
    flags = []
    remaining = iter(words)
    for word in remaining:
        if word in ("-c", "-o"):
            next(remaining)
        elif not word.startswith(("-W", "-O", "-fPI", "-pthread")):
            flags.append(word)
    return (*flags, "-w")


def run(command: list[str], directory: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=directory, capture_output=True, errors="replace", check=False
    )


def included_files(unit: Unit) -> list[Path] | None:
    """The source and its headers, or None if it cannot be preprocessed."""
    result = run([unit.compiler, *unit.flags, "-M", str(unit.file)], unit.directory)
    if result.returncode != 0:
        return None
    # A make rule, in which a backslash continues a line or escapes a space.
    words = re.findall(r"(?:\\[ #]|\S)+", result.stdout.replace("\\\n", " "))[1:]
    names = (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words)
    return [Path(unit.directory, name) for name in names]


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


class SharedHeaders:
    """Precompiles SHARED_HEADERS once for each set of flags. Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._compiler = shutil.which(PINNED.replace("-tidy", "++"))
        self._lock = threading.Lock()
        self._made: dict[tuple[str, ...], list[str]] = {}

    def flags_for(self, unit: Unit, files: list[Path]) -> list[str]:
        """No flags for a file that has less to parse without them."""
        if not any(file.name == "config.pb.h" for file in files):
            return []
        # Clang lets a file have include folders and macros beyond the headers'.
        flags = tuple(
            flag
            for flag in unit.flags
            if flag == "-DNDEBUG" or not flag.startswith(("-I", "-D"))
        )
        with self._lock:
            if flags not in self._made:
                self._made[flags] = self._compile(flags, unit.directory)
            return self._made[flags]

    def _compile(self, flags: tuple[str, ...], directory: str) -> list[str]:
        if not self._compiler or not shutil.which(PINNED):
            return []
        header = self._folder / f"{len(self._made)}.h"
        header.write_text("".join(f"#include <{n}>\n" for n in SHARED_HEADERS.split()))
        output = f"{header}.pch"
        options = ["-fpch-instantiate-templates", "-x", "c++-header", "-o", output]
        result = run([self._compiler, *flags, *options, str(header)], directory)
        return ["-include-pch", output] if result.returncode == 0 else []


class Checker:
    def __init__(self, build: Path, root: Path, headers: SharedHeaders) -> None:
        self._program = shutil.which(PINNED) or "clang-tidy"
        self._headers = headers
        self._build = build
        self._root = root
        self._settings = root / ".clang-tidy"
        base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        self._cache = Path(base, "kriger", "clang-tidy")
        self._cache.mkdir(parents=True, exist_ok=True)
        version = subprocess.check_output([self._program, "--version"], text=True)
        self._version = re.sub(r"Host CPU.*", "", version)

    def check(self, unit: Unit) -> tuple[str, str]:
        """Returns "cached", "passed" or "FAILED", and clang-tidy's findings."""
        files = included_files(unit)
        marker = self._marker(unit, files) if files else None
        if marker and marker.exists():
            marker.touch()
            return "cached", ""
        command = [self._program, "--quiet", f"--config-file={self._settings}"]
        command += [str(unit.file), "--", *unit.flags]
        command += self._headers.flags_for(unit, files or [])
        result = run(command, unit.directory)
        if result.returncode != 0 or result.stdout:
            return "FAILED", result.stdout + result.stderr
        if marker:
            marker.touch()
        return "passed", ""

    def forget_unused_passes(self) -> None:
        for marker in self._cache.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if marker.stat().st_mtime < time.time() - KEEP_SECONDS:
                    marker.unlink()

    def _marker(self, unit: Unit, included: list[Path]) -> Path:
        files = [*included, self._settings]
        lines = [self._version, digest(Path(__file__)), *unit.flags]
        lines += [f"{file} {digest(file)}" for file in files]
        text = "\n".join(lines).replace(str(self._build), "BUILD")
        text = text.replace(f"{self._root}/", "ROOT/")
        return self._cache / hashlib.sha256(os.fsencode(text)).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="holds compile_commands.json")
    parser.add_argument("paths", type=Path, nargs="*", help="check only under these")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    build, root = args.build.resolve(), args.root.resolve()

    paths = [path.resolve() for path in args.paths] or [root]
    units = [
        unit
        for unit in read_units(build)
        if any(file.is_relative_to(path) for file in unit.sources for path in paths)
    ]
    if not units:
        parser.error(f"{build} compiles nothing under {', '.join(map(str, paths))}")

    scratch = tempfile.TemporaryDirectory(prefix="kriger-tidy-")
    checker = Checker(build, root, SharedHeaders(Path(scratch.name)))
    outcomes = []
    pool = concurrent.futures.ThreadPoolExecutor(args.jobs)
    try:
        for unit, (outcome, findings) in zip(
            units, pool.map(checker.check, units), strict=True
        ):
            outcomes.append(outcome)
            if outcome != "cached":
                name = os.path.relpath(unit.sources[0], root)
                if len(unit.sources) > 1:
                    name += f" to {unit.sources[-1].name}"
                print(f"[{len(outcomes)}/{len(units)}] {outcome} {name}")
                print(findings, end="", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
        scratch.cleanup()
    checker.forget_unused_passes()
    print(
        f"clang-tidy checked {len(units)} compilations: {outcomes.count('cached')} "
        f"unchanged, {outcomes.count('FAILED')} with findings"
    )
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
