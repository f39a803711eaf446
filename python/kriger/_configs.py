"""Configs, as files or dicts, on their way to the server."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Union

from kriger import _values

Config = Union[Mapping[str, object], str, "os.PathLike[str]"]


def config_file(config: Config) -> dict[str, bytes]:
    """The fields of a ConfigFile."""
    if isinstance(config, Mapping):
        return {"content": _values.to_json(config).encode(errors="surrogateescape")}
    if not isinstance(config, (str, os.PathLike)):
        raise TypeError(f"a config is a dict or a path, not {type(config).__name__}")
    with open(config, "rb") as file:
        return {"content": file.read(), "path": os.fsencode(os.path.abspath(config))}


def settings(overrides: Mapping[str, object] | None) -> list[str]:
    """Each as the KEY=VALUE of `--set`."""
    pairs = (overrides or {}).items()
    return [f"{key}={_values.to_json(value)}" for key, value in pairs]
