"""Calls a UbiOps train() function, and keeps what it returns.

Usage: run_function.py [--training-data=PATH] FILE
"""

from __future__ import annotations

import contextlib
import importlib.util
import inspect
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


def load_train(file: Path) -> Any:
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [str(file.parent), *(p for p in sys.path if p != own_folder)]
    # Under its own name, pickle and multiprocessing can find it again.
    name = "train" if file.stem in sys.modules else file.stem
    if file.parent.name == "training_package":
        sys.path.append(str(file.parent.parent))
        name = "training_package.train"
        importlib.import_module("training_package")
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        sys.exit(f"{file.name} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    train = getattr(module, "train", None)
    if not callable(train):
        sys.exit(f"{file.name} has no function named train")
    return train


def call(train: Any, offered: dict[str, Any]) -> Any:
    """Passes whichever of the offered arguments the function declares."""
    positional, keywords = [], {}
    declared = inspect.signature(train).parameters
    for name, parameter in declared.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords.update({k: v for k, v in offered.items() if k not in declared})
            continue
        if parameter.kind is parameter.VAR_POSITIONAL:
            continue
        value = offered.get(name)
        if value is None and parameter.default is not parameter.empty:
            value = parameter.default
        elif name not in offered:
            sys.exit(f"train() takes {name}, which is none of {', '.join(offered)}")
        if parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(value)
        else:
            keywords[name] = value
    return train(*positional, **keywords)


def plain(value: Any) -> Any:
    """As JSON can hold it: NumPy's and PyTorch's values become numbers and lists."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, (str, int, float)):
        return value
    for method in ("tolist", "numpy", "__float__"):
        if hasattr(value, method):
            return plain(getattr(value, method)())
    return str(value)


def decoded(value: Any) -> Any:
    """UbiOps' own examples return their metrics as JSON text."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return plain(value)


def measurements(name: str, value: Any) -> Iterator[tuple[str, int | None, float]]:
    """A nested name is joined with dots, and a list is a curve."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from measurements(f"{name}.{key}" if name else key, item)
        return
    points = enumerate(value, 1) if isinstance(value, list) else [(None, value)]
    for step, item in points:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            yield name, step, float(item)


def report(metrics: Any) -> None:
    by_step: dict[int | None, dict[str, str]] = {}
    for name, step, number in measurements("", metrics):
        # As text, since JSON has no NaN.
        by_step.setdefault(step, {})[name] = repr(number)
    with open(os.environ.get("KRIGER_REPORT_FILE") or os.devnull, "a") as file:
        for step, values in by_step.items():
            line = {"requestId": uuid.uuid4().hex, "step": step, "metrics": values}
            print(json.dumps(line), file=file)


def paths_of(returned: Any) -> list[Path]:
    """A file is given as a path, or as {"file": path, "bucket": ...}."""
    if isinstance(returned, (list, tuple)):
        return [path for item in returned for path in paths_of(item)]
    if isinstance(returned, Mapping):
        returned = returned["file"]
    return [Path(os.path.abspath(returned))] if returned else []


def keep(path: Path, folder: Path, taken: set[Path]) -> None:
    if path == folder or path in folder.parents or folder in path.parents:
        return
    target, number = folder / path.name, 1
    while target in taken:
        number += 1
        target = folder / f"{path.stem}-{number}{path.suffix}"
    taken.add(target)
    folder.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(path, target)
    else:
        shutil.copy2(path, target)


def keep_files(result: Mapping[str, Any], trial: Path, base: Path) -> list[str]:
    """Returns what was missing."""
    missing, kept = [], []
    taken: set[Path] = set()
    for key, folder in (("artifact", "model"), ("additional_output_files", "files")):
        for path in paths_of(result.get(key)):
            if path.exists():
                keep(path, trial / folder, taken)
                kept.append(path)
            else:
                missing.append(f"train() returned the {key} {path}, which is not there")
    # Or the trial's folder would get them twice, with the rest of its work.
    for path in kept:
        if base.resolve() not in path.resolve().parents or path.is_symlink():
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.exists():
            path.unlink()
    return missing


def main() -> None:
    words = sys.argv[1:]
    data = None
    if words[0].startswith("--training-data="):
        data = words.pop(0).partition("=")[2]
    file = Path(words[0]).absolute()
    sys.argv[:] = words
    trial = Path(os.environ["KRIGER_TRIAL_DIR"])
    offered = {
        "training_data": data,
        "parameters": json.loads(os.environ["KRIGER_PARAMS"]),
        "context": {"id": os.environ["KRIGER_TRIAL_ID"], "request_mode": "batch"},
        "base_directory": str(file.parent),
    }
    result = call(load_train(file), offered)
    if result is None:
        return
    if not isinstance(result, Mapping):
        sys.exit(f"train() returned a {type(result).__name__}, not a dictionary")
    report(decoded(result.get("metrics")))
    missing = keep_files(result, trial, file.parent)
    for key in ("metadata", "metrics"):
        if result.get(key):
            text = json.dumps(decoded(result[key]), indent=2)
            (trial / f"{key}.json").write_text(text + "\n")
    if missing:
        sys.exit("\n".join(missing))


if __name__ == "__main__":
    main()
