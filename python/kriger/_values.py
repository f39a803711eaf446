"""Python's values, NumPy's and PyTorch's included, to and from the service's."""

from __future__ import annotations

import datetime
import enum
import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsFloat

from kriger import _errors
from kriger._measurements import INT64
from kriger._protos import Message

if TYPE_CHECKING:
    from pathlib import Path

Metrics = Mapping[str, SupportsFloat]


def to_json(value: object) -> str:
    return json.dumps(_plain(value), indent=2, ensure_ascii=False)


def _plain(value: Any) -> Any:
    """`value` in the types that JSON has."""
    if isinstance(value, enum.Enum):
        return _plain(value.value)
    if hasattr(value, "tolist"):
        return _plain_array(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}s"
    raise TypeError(f"{value!r:.80} is not a number, string, path, list or mapping")


def _plain_array(array: Any) -> Any:
    listed = array.tolist()
    dtype = getattr(array, "dtype", None)
    if getattr(dtype, "kind", None) != "f":
        return _plain(listed)
    if isinstance(listed, list):
        return [_plain_array(row) for row in array]
    # float32(0.1) means 0.1, not 0.10000000149, which may be out of bounds.
    return float(str(array[()]))


def write_params(params: Mapping[str, object], target: Message) -> None:
    """Fills a map of ParameterValue."""
    for name, given in params.items():
        value = _plain(given)
        if isinstance(value, bool):
            target[name].bool_value = value
        elif isinstance(value, int) and value in INT64:
            target[name].int_value = value
        elif isinstance(value, (int, float)):
            target[name].double_value = float(value)
        elif isinstance(value, str):
            target[name].string_value = value
        else:
            target[name].json_value = json.dumps(value)


def read_params(source: Message) -> dict[str, Any]:
    """Reads a map of ParameterValue, which has no order, by ascending name."""
    return {name: read_value(source[name]) for name in sorted(source)}


def read_value(message: Message) -> Any:
    """Reads a ParameterValue."""
    kind = message.WhichOneof("kind")
    value = getattr(message, kind)
    return json.loads(value) if kind == "json_value" else value


def optional_path(path: bytes) -> Path | None:
    from pathlib import Path

    return Path(os.fsdecode(path)) if path else None


def submitter() -> dict[str, object]:
    """The fields of a Submitter for this process."""
    folder = os.getcwdb()
    # os.chdir leaves PWD as it was.
    environment = {**os.environb, b"PWD": folder}
    return {
        "working_dir": folder,
        "environment": [name + b"=" + value for name, value in environment.items()],
    }


def duration(name: str, seconds: float | None) -> dict[str, int] | None:
    """The fields of a Duration."""
    if seconds is None:
        return None
    if not 0 < seconds < math.inf:
        raise _errors.InvalidArgumentError(
            f"{name} is a number of seconds above 0, not {seconds}"
        )
    whole, nanos = divmod(max(round(seconds * 1e9), 1), 10**9)
    return {"seconds": whole, "nanos": nanos}
