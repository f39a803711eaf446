"""Stands in for the package kriger where that is not installed. It only reports.

Its other modules are the real package's.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import os
import sys
from typing import Any


def report(metrics: Any, step: Any = None) -> bool:
    """Records metrics of this trial, and returns whether it should stop.

    Args:
        metrics: Numbers by name. NumPy and PyTorch scalars will do.
        step: The epoch or iteration. By default, the one after the last.
    """
    path = os.environ.get("KRIGER_REPORT_FILE")
    if not path:
        return False
    values, number = metric_values(metrics), step_value(step)
    return bool(values and _report_file_at(path).report(values, number))


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"kriger.{name} needs the kriger package, which is not installed here: "
        "a trial without it has only kriger.report"
    )


def _find_installed() -> importlib.machinery.ModuleSpec | None:
    own_folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = [os.path.abspath(folder) for folder in sys.path]
    # Only later ones, so that two stand-ins never give way to each other.
    if own_folder in folders:
        folders = folders[folders.index(own_folder) :]
    later = [folder for folder in folders if folder != own_folder]
    # An editable installation may have a finder of its own.
    for finder in sys.meta_path:
        if finder is importlib.machinery.PathFinder:
            spec = finder.find_spec(__name__, later)
        elif hasattr(finder, "find_spec"):
            spec = finder.find_spec(__name__, None)
        else:
            continue
        if spec is not None and spec.origin not in (None, __file__):
            return spec
    return None


_installed = _find_installed()
if _installed is not None and _installed.loader is not None:
    sys.modules[__name__] = importlib.util.module_from_spec(_installed)
    _installed.loader.exec_module(sys.modules[__name__])
else:
    from ._errors import InvalidArgumentError as InvalidArgumentError
    from ._errors import KrigerError as KrigerError
    from ._measurements import metric_values, step_value
    from ._report_file import ReportFile

    _report_file_at = functools.lru_cache(maxsize=1)(ReportFile)
