"""The trial's side of reporting through files, which docs/metrics.md describes.

src/os/report_file.cc does the same, and shares the files. The stand-in for this
package has this module too: it must run on Python 3.7.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import time

_LONGEST_WAIT = 3.0
_LONGEST_PAUSE = 0.05
# Waiting is paid for with this share of the time that passes, of which so many
# seconds can be saved up.
_SHARE = 0.03
_SAVINGS = 60.0
_STOP = b"stop"


class ReportFile:
    def __init__(self, path: str) -> None:
        self._path = path
        # It holds "stop", or the time at which all waiting so far is paid for. It
        # is a file because all the trial's processes share it.
        self._ledger = path + ".waits"
        self._torn = False
        self._warned = False

    def report(
        self, metrics: dict[str, float], step: int | None, request_id: str = ""
    ) -> bool | None:
        """Whether the trial should stop, or None if the report was not recorded."""
        offset = self._append(_line(request_id or os.urandom(16).hex(), metrics, step))
        if offset is None:
            return None
        answers = os.environ.get("KRIGER_REPORT_ANSWER_FILE")
        if not answers:
            return False
        entry = _read(self._ledger)
        if entry == _STOP:
            return True
        start = paid_at = _now()
        with contextlib.suppress(ValueError):
            paid_at = max(start, float(entry))
        waits = (
            paid_at <= start + _SAVINGS
            and os.environ.get("KRIGER_REPORT_ANSWER_METRIC") in metrics
        )
        stop = self._await(answers, offset, start + _LONGEST_WAIT if waits else start)
        if stop or waits:
            paid_at += (_now() - start) / _SHARE
            _replace(self._ledger, _STOP if stop else repr(paid_at).encode())
        return stop

    def _append(self, line: bytes) -> int | None:
        """Gives an offset at or before the line's."""
        data = b"\n" + line if self._torn else line
        try:
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                offset = os.fstat(file).st_size
                # One write, so that the lines of several processes do not mix.
                self._torn = os.write(file, data) < len(data)
            finally:
                os.close(file)
        except OSError as error:
            if not self._warned:
                self._warned = True
                log(f"a report reached neither the server nor its file: {error}")
            return None
        return None if self._torn else offset

    def _await(self, answers: str, offset: int, deadline: float) -> bool:
        """Only the latest report is answered, so any from `offset` on will do."""
        checked_id = b""
        pause = 0.001
        while True:
            request_id, stop = _read_answer(answers)
            if stop or _now() >= deadline:
                return stop
            if request_id != checked_id:
                checked_id = request_id
                if b'"%s"' % request_id in _read(self._path, offset):
                    return False
            time.sleep(pause)
            pause = min(pause * 1.25, _LONGEST_PAUSE)


def log(message: str) -> None:
    # Not a warning, which a script's filters could turn into an exception.
    import logging

    logging.getLogger("kriger").warning("kriger: %s", message)


def _now() -> float:
    # The same for all processes and languages.
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _line(request_id: str, metrics: dict[str, float], step: int | None) -> bytes:
    record: dict[str, object] = {"requestId": request_id}
    if step is not None:
        record["step"] = step
    record["metrics"] = {
        name: value if math.isfinite(value) else str(value)
        for name, value in metrics.items()
    }
    return json.dumps(record).encode() + b"\n"


def _read_answer(path: str) -> tuple[bytes, bool]:
    # Until the folder is opened, NFS may go on showing the former file.
    with contextlib.suppress(OSError):
        os.close(os.open(os.path.dirname(path), os.O_RDONLY))
    words = _read(path).split()
    return (words[0], words[-1] == _STOP) if len(words) > 1 else (b"", False)


def _read(path: str, offset: int = 0) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read()
    except OSError:
        return b""


def _replace(path: str, contents: bytes) -> None:
    draft = f"{path}.{os.urandom(4).hex()}"
    with contextlib.suppress(OSError):
        with open(draft, "wb") as file:
            file.write(contents)
        os.replace(draft, path)
