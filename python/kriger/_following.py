"""Waits for studies and trials, and streams their logs."""

from __future__ import annotations

import codecs
import math
import time
from collections.abc import Callable, Iterable, Iterator

from kriger import _errors, _protos
from kriger._connection import Connection
from kriger._protos import Message

_TAIL_BYTES = 16 << 10
_TAIL_LINES = 20
_EVENT_MARK = "[kriger "


def has_ended(study_or_trial: Message) -> bool:
    state = _protos.enum_name(study_or_trial, "state")
    return state not in ("QUEUED", "RUNNING", "ACTIVE", "STOPPING")


def has_job(study: Message) -> bool:
    job = study.config.job
    named = job.command or job.shell_command or job.function or job.image
    return bool(named) or bool(job.HasField("entrypoint"))


def lines(texts: Iterable[str]) -> Iterator[str]:
    """Without their line ends."""
    unfinished: list[str] = []
    for text in texts:
        *ends, rest = text.split("\n")
        for end in ends:
            yield "".join([*unfinished, end]).removesuffix("\r")
            unfinished.clear()
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last


def show(texts: Iterable[str]) -> None:
    for text in texts:
        print(text, end="", flush=True)


class Follower:
    """Keeps up with one study. Past its timeout, it raises WaitTimeoutError."""

    def __init__(
        self, connection: Connection, name: str, timeout: float | None = None
    ) -> None:
        if timeout is not None and not timeout >= 0:
            message = f"a timeout is a number of seconds from 0, not {timeout}"
            raise _errors.InvalidArgumentError(message)
        self._connection = connection
        self._timeout = math.inf if timeout is None else timeout
        self._deadline = time.monotonic() + self._timeout
        self.study = connection.call("GetStudy", name=name)
        self.trials: dict[int, Message] = {}

    def watch(self, until: Callable[[], bool] = lambda: False) -> None:
        """Updates `study` and `trials` until the study ends, or `until()`."""
        request = _protos.request("WatchStudy", name=self.study.name, until_ended=True)
        # The first look is never cut short, so that a timeout of 0 sees an end.
        for deadline in (math.inf, self._deadline):
            for change in self._stream("WatchStudy", request, deadline):
                if change.study.uid != self.study.uid:
                    raise _errors.NotFoundError(f"{self._title} was deleted")
                self.study = change.study
                self.trials.update((trial.id, trial) for trial in change.trials)
                if change.more:
                    continue
                if has_ended(self.study) or until():
                    return
                if deadline != self._deadline:
                    break

    def log(self, trial: Message, *, follow: bool, offset: int = 0) -> Iterator[str]:
        request = _protos.request(
            "StreamLogs", name=trial.name, follow=follow, offset=offset
        )
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        deadline = self._deadline if follow else math.inf
        for piece in self._stream("StreamLogs", request, deadline):
            request.offset = piece.next_offset
            yield decoder.decode(piece.data)
        yield decoder.decode(b"", final=True)

    def all_logs(self) -> Iterator[str]:
        """Each trial's log to its end, in turn, until the study has ended."""
        shown: set[int] = set()

        def waiting() -> list[Message]:
            trials = (self.trials[key] for key in sorted(self.trials.keys() - shown))
            return [trial for trial in trials if trial.attempts]

        while True:
            self.watch(until=lambda: bool(waiting()))
            for trial in waiting():
                shown.add(trial.id)
                if len(self.trials) > 1 or self.study.config.hyperparameters.params:
                    yield f"[kriger] {_title_of(trial)}\n"
                last = "\n"
                for text in self.log(trial, follow=not has_ended(trial)):
                    last = text or last
                    yield text
                if not last.endswith("\n"):
                    yield "\n"
            if has_ended(self.study):
                return

    def check_study(self) -> None:
        """Raises JobFailedError unless the ended study has done its work."""
        study, counts = self.study, self.study.counts
        only_cancelled = counts.cancelled and not counts.succeeded + counts.stopped
        if study.state == study.COMPLETED and not only_cancelled:
            return
        text = _outcome(self._title, study)
        ended = [t for t in self.trials.values() if t.state in (t.FAILED, t.CANCELLED)]
        # A reason of several lines has quoted the output that matters.
        if ended and study.state != study.STOPPED and "\n" not in study.reason:
            text += "\n" + self._failure(max(ended, key=end_time))
        raise _errors.JobFailedError(text)

    def check_trial(self, trial: Message) -> None:
        """Raises JobFailedError unless the trial has a result."""
        if not has_ended(trial):
            outcome = _outcome(self._title, self.study)
            raise _errors.JobFailedError(f"{_title_of(trial)} has not ended: {outcome}")
        if trial.state in (trial.FAILED, trial.CANCELLED):
            raise _errors.JobFailedError(self._failure(trial))

    @property
    def _title(self) -> str:
        return f"study {self.study.config.name}"

    def _failure(self, trial: Message) -> str:
        tail = []
        if has_job(self.study):
            log = lines(self.log(trial, follow=False, offset=-_TAIL_BYTES))
            tail = [line for line in log if not line.startswith(_EVENT_MARK)]
        # Only the last state of a progress bar.
        quoted = ["  | " + line.rpartition("\r")[2] for line in tail[-_TAIL_LINES:]]
        return "\n".join([_outcome(_title_of(trial), trial), *quoted])

    def _stream(
        self, method: str, request: Message, deadline: float
    ) -> Iterator[Message]:
        try:
            yield from self._connection.stream(method, request, deadline)
        except TimeoutError:
            message = f"waited {self._timeout:g} s for {self._title}, which goes on"
            raise _errors.WaitTimeoutError(message) from None


def end_time(trial: Message) -> int:
    return int(trial.end_time.seconds * 10**9 + trial.end_time.nanos)


def _title_of(trial: Message) -> str:
    name = trial.display_name
    return f"trial {trial.id} ({name})" if name else f"trial {trial.id}"


def _outcome(title: str, study_or_trial: Message) -> str:
    state = _protos.enum_name(study_or_trial, "state")
    return f"{title} {state}: {study_or_trial.reason}".removesuffix(": ")
