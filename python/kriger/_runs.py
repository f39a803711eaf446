"""Runs that a user has chosen, from dicts to the service's messages."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, Union

from kriger import _errors, _values
from kriger._protos import Message

Place = Union[str, "os.PathLike[str]"]
Source = Union[Place, Mapping[str, object]]

# These two read a text as the server's config reader does.
# A URI, rclone's REMOTE:PATH, or git's USER@HOST:PATH.
_REMOTE = re.compile(r":?\w[\w.+@ -]*(,[^:]*)?:")
_REPOSITORY = re.compile(
    r".+\.git/?|(git|ssh)://.+|git@.+:.+|"
    r"https://(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+/?"
)


def write_run(run: Mapping[str, Any], target: Message) -> None:
    """Fills a RunSpec."""
    _check_keys("a run", run, ("name", "description", "params", "source", "inputs"))
    target.name = run.get("name") or ""
    target.description = run.get("description") or ""
    _values.write_params(run.get("params") or {}, target.params)
    if run.get("source") is not None:
        _write_source(run["source"], target.source)
    for name, place in (run.get("inputs") or {}).items():
        target.inputs[name] = _absolute(place)


def _write_source(source: Any, target: Message) -> None:
    if not isinstance(source, Mapping):
        source = {
            "git" if _REPOSITORY.fullmatch(os.fsdecode(source)) else "uri": source
        }
    _check_keys("a source", source, ("uri", "git", "ref", "exclude", "keepFolderName"))
    target.SetInParent()
    if "uri" in source:
        target.uri = _absolute(source["uri"])
    if "git" in source:
        target.git = _absolute(source["git"])
    target.ref = source.get("ref") or ""
    patterns = source.get("exclude") or []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        target.exclude.append(os.fsencode(pattern))
    target.keep_folder_name = bool(source.get("keepFolderName"))


def _absolute(place: Place) -> bytes:
    text = os.fsdecode(place).removeprefix("file://")
    if not text:
        raise _errors.InvalidArgumentError("a path or URI is empty")
    if os.path.exists(text) or not _REMOTE.match(text):
        text = os.path.abspath(os.path.expanduser(text))
    return os.fsencode(text)


def _check_keys(what: str, given: object, known: tuple[str, ...]) -> None:
    if not isinstance(given, Mapping):
        raise TypeError(f"{what} is a dict, not {type(given).__name__}")
    for key in given:
        if key not in known:
            message = f"{what} has no key {key!r}; its keys are {', '.join(known)}"
            raise _errors.InvalidArgumentError(message)
