"""Runs a file as OCI's jobs do.

Usage: run_entrypoint.py [--function=NAME] [--path=FOLDER]... FILE [ARGUMENT]...
"""

from __future__ import annotations

import importlib.util
import os
import runpy
import shutil
import sys
from pathlib import Path


def parse_arguments(words: list[str]) -> tuple[list[str], dict[str, str | None]]:
    """`--key value` is a keyword, a lone `--key` is None, the rest positional."""
    positional: list[str] = []
    keywords: dict[str, str | None] = {}
    open_key = None
    for word in words:
        if word.startswith("--"):
            open_key = word[2:]
            keywords[open_key] = None
        elif open_key is not None:
            keywords[open_key], open_key = word, None
        else:
            positional.append(word)
    return positional, keywords


def call_function(file: Path, name: str, words: list[str]) -> None:
    # Under its own name, pickle and multiprocessing can find it again.
    module_name = "entry_point" if file.stem in sys.modules else file.stem
    spec = importlib.util.spec_from_file_location(module_name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    function = getattr(module, name, None)
    if not callable(function):
        sys.exit(f"{file.name} has no function named {name}")
    positional, keywords = parse_arguments(words)
    function(*positional, **keywords)


def run_program(file: Path, words: list[str]) -> None:
    """The file need not be executable, nor name its interpreter."""
    with file.open("rb") as content:
        first_line = content.readline(1000)
    if first_line.startswith(b"\x7fELF"):
        file.chmod(file.stat().st_mode | 0o100)
        interpreter = []
    elif first_line.startswith(b"#!"):
        interpreter = os.fsdecode(first_line[2:]).strip().split(None, 1)
    else:
        interpreter = [shutil.which("bash") or "sh"]
    command = [*interpreter, str(file), *words]
    os.execvp(command[0], command)


def main() -> None:
    words = sys.argv[1:]
    function = None
    folders = [os.getcwd()]
    if words[0].startswith("--function="):
        function = words.pop(0).partition("=")[2]
    while words[0].startswith("--path="):
        folders.append(os.path.abspath(words.pop(0).partition("=")[2]))
    file = Path(words[0]).absolute()
    if not file.is_file():
        sys.exit(f"there is no entry point {words[0]} in {os.getcwd()}")
    if file.suffix != ".py":
        run_program(file, words[1:])
    # Installed packages win over the job's own, as they do on OCI.
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [*(p for p in sys.path if p != own_folder), *folders]
    sys.path.append(str(file.parent))
    sys.argv[:] = words
    if function:
        call_function(file, function, words[1:])
    else:
        runpy.run_path(str(file), run_name="__main__")


if __name__ == "__main__":
    main()
