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


def with_absolute_tables(keys: Mapping[str, object]) -> dict[str, object]:
    """Anchors the tables in `warmStart` here, as an edit is sent without a folder."""
    anchored = dict(keys)
    for key, value in keys.items():
        if isinstance(value, Mapping):
            anchored[key] = with_absolute_tables(value)
        elif str(key).endswith(("warmStart", "warm_start")):
            anchored[key] = _absolute_if_table(value)
    return anchored


def _absolute_if_table(source: object) -> object:
    if isinstance(source, (list, tuple)):
        return [_absolute_if_table(item) for item in source]
    if not isinstance(source, (str, os.PathLike)):
        return source
    path = os.fsdecode(source)
    is_table = "/" in path or path.lower().endswith((".csv", ".tsv"))
    if not is_table or "://" in path:
        return source
    return os.path.abspath(os.path.expanduser(path))
