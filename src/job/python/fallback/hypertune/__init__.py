"""Stands in for the package cloudml-hypertune where that is not installed."""

import importlib.machinery
import importlib.util
import os
import sys

_own_folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_installed = importlib.machinery.PathFinder.find_spec(
    __name__, [folder for folder in sys.path if os.path.abspath(folder) != _own_folder]
)
if _installed is not None and _installed.origin and _installed.loader is not None:
    sys.modules[__name__] = importlib.util.module_from_spec(_installed)
    _installed.loader.exec_module(sys.modules[__name__])
else:
    from .hypertune import HyperTune as HyperTune
