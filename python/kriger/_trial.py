"""One trial, as it was when the server last described it."""

from __future__ import annotations

import contextlib
import enum
import functools
import os
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any, SupportsIndex

from kriger import _errors, _following, _fork, _measurements, _protos, _report, _values
from kriger._artifacts import Artifact, Listing
from kriger._connection import Connection
from kriger._estimates import Estimate, read_estimate
from kriger._leases import Lease
from kriger._outbox import REPORT_SECONDS, Outbox
from kriger._protos import Message
from kriger._runs import Place

if TYPE_CHECKING:
    from pathlib import Path

    from kriger._study import Study

_MAX_REASON_CHARACTERS = 2000


class TrialState(str, enum.Enum):
    """Each is equal to its name: `trial.state == "FAILED"`."""

    QUEUED = "QUEUED"
    RUNNING = "RUNNING"
    SUCCEEDED = "SUCCEEDED"
    STOPPED = "STOPPED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"

    __str__ = str.__str__


class Trial:
    """A set of parameters and what came of it. A Study makes these.

    Its properties are a snapshot, which `refresh` and the calls that end the
    trial bring up to date.

    `with trial:` makes it the one that `kriger.report` speaks for. Unless the
    block has ended the trial, leaving it completes the trial; an exception
    fails it; KeyboardInterrupt and SystemExit release it.
    """

    def __init__(
        self, connection: Connection, message: Message, lease: Lease | None = None
    ) -> None:
        self._connection = connection
        self._message = message
        self._lease = lease
        # Calls name their attempt, so that a late one cannot spoil a rerun.
        self._attempt = attempt_of(message)
        self._outbox = _fork.PerProcess(Outbox)
        self._ended_here = False
        self._entered_by: int | None = None

    @property
    def id(self) -> int:
        """From 1, and never reused within the study."""
        return int(self._message.id)

    @property
    def study(self) -> Study:
        from kriger._study import Study

        return Study(self._connection, self._message.name.rpartition("/trials/")[0])

    @property
    def state(self) -> TrialState:
        return TrialState(_protos.enum_name(self._message, "state"))

    @functools.cached_property
    def params(self) -> dict[str, Any]:
        """Typed values by name. Inactive conditional parameters are absent."""
        return _values.read_params(self._message.params)

    @property
    def objective(self) -> float | None:
        """None for a failed trial, and before the first report."""
        message = self._message
        return message.objective if message.HasField("objective") else None

    @property
    def metrics(self) -> dict[str, float]:
        """Final values by name; while the trial runs, the values so far."""
        return dict(sorted(self._message.metrics.items()))

    @property
    def step(self) -> int | None:
        """The highest step at which the objective was reported."""
        return self._message.step if self._message.HasField("step") else None

    @property
    def reason(self) -> str:
        """Why it failed, stopped or waits, or what it does before its command."""
        return str(self._message.reason)

    @property
    def seed(self) -> int:
        """For random number generators: 0 to 2**31 - 1."""
        return int(self._message.seed)

    @property
    def discarded(self) -> bool:
        return bool(self._message.discarded)

    @property
    def violations(self) -> list[str]:
        """The metricConstraints that it breaks, in words; empty if it is feasible."""
        return list(self._message.violations)

    @property
    def confirms(self) -> int | None:
        """For a rerun by `Study.confirm`: the id of the trial that it repeats."""
        return int(self._message.confirms) or None

    @property
    def estimate(self) -> Estimate | None:
        """For a best trial, when noise is evident: the model's view of its value."""
        message = self._message
        return read_estimate(message.estimate) if message.HasField("estimate") else None

    @property
    def directory(self) -> Path | None:
        """The private folder, on the server, of a trial that Kriger launched."""
        return _values.optional_path(self._message.directory)

    @property
    def name(self) -> str:
        """The name under which it was enqueued, or ""."""
        return str(self._message.display_name)

    @property
    def description(self) -> str:
        return str(self._message.description)

    @property
    def source(self) -> str | None:
        """The path or URI of the code with which it was enqueued, if any."""
        return os.fsdecode(self._message.source.git or self._message.source.uri) or None

    @property
    def inputs(self) -> dict[str, str]:
        """The inputs with which it was enqueued, without the job's."""
        inputs = sorted(self._message.inputs.items())
        return {name: os.fsdecode(place) for name, place in inputs}

    @property
    def source_commit(self) -> str | None:
        """The commit of the code that it ran, if that came from git."""
        return self._message.source_commit or None

    @property
    def output_uri(self) -> str | None:
        """Where its folder was uploaded to, if it was."""
        return os.fsdecode(self._message.output_uri) or None

    @property
    def model_uri(self) -> str | None:
        """The path or URI of its model, once an attempt has ended."""
        return os.fsdecode(self._message.model_uri) or None

    def report(
        self, metrics: _values.Metrics, step: SupportsIndex | None = None
    ) -> bool:
        """Records metrics, and returns whether the trial should stop.

        It should when it is hopeless, was cancelled, or is no longer this
        client's. While the server is away, reports wait in memory.
        """
        if self._ended_here:
            raise _errors.FailedPreconditionError(
                f"trial {self.id} has ended, and takes no more reports"
            )
        request = self._request("ReportMetric", **measurement(metrics, step))
        if not request.metrics:
            return False
        try:
            answer = self._outbox.get().post(request, self._send_report_briefly)
        except (_errors.FailedPreconditionError, _errors.NotFoundError):
            return True
        return answer is not None and bool(answer.should_stop)

    def complete(
        self,
        metrics: _values.Metrics | None = None,
        step: SupportsIndex | None = None,
        *,
        duration: float | None = None,
    ) -> None:
        """Ends the trial with what it has reported, and with `metrics` if given.

        Without a finite objective it fails, with a warning.

        Args:
            duration: The seconds that it cost, for a time-aware search. By
                default, the time since it was asked for.
        """
        result = None if metrics is None else measurement(metrics, step)
        cost = _values.duration("duration", duration)
        self._end("CompleteTrial", result=result, duration=cost)
        _errors.warn(self._complaints())

    def fail(self, reason: str | BaseException = "") -> None:
        """Ends the trial as FAILED. The optimizer learns to avoid its like."""
        if isinstance(reason, BaseException):
            reason = f"{type(reason).__name__}: {reason}".removesuffix(": ")
        text = reason[:_MAX_REASON_CHARACTERS].encode(errors="replace").decode()
        self._end("CompleteTrial", failure=text)

    def release(self) -> None:
        """Puts the trial back in the queue, for the next `ask`."""
        self._end("ReleaseTrial")

    def stop(self) -> None:
        """Cancels the trial for good, and returns once it has ended."""
        self._ended_as(self._connection.call("StopTrial", name=self._message.name))

    def refresh(self) -> Trial:
        """Brings the properties up to date, and returns this trial."""
        self._message = self._connection.call("GetTrial", name=self._message.name)
        return self

    def curves(self) -> dict[str, dict[int, float]]:
        """Fetches each metric's values by ascending step."""
        curves = self.refresh()._message.curves
        return {curve.metric: dict(zip(curve.steps, curve.values)) for curve in curves}

    def wait(
        self, timeout: float | None = None, *, logs: bool = False, check: bool = True
    ) -> Trial:
        """As `Study.wait`, for this trial, which it refreshes and returns."""
        follower = self._follower(timeout)
        if logs and _following.has_job(follower.study):
            follow = not _following.has_ended(self.refresh()._message)
            _following.show(follower.log(self._message, follow=follow))
        follower.watch(until=lambda: _following.has_ended(follower.trials[self.id]))
        self._message = follower.trials[self.id]
        if check:
            follower.check_trial(self._message)
        return self

    def logs(self) -> str:
        """The output of all its attempts so far."""
        return "".join(self._follower().log(self._message, follow=False))

    def stream_logs(self) -> Iterator[str]:
        """Yields the lines of that output, until the trial or its study has ended."""
        return _following.lines(self._follower().log(self._message, follow=True))

    def artifacts(self) -> list[Artifact]:
        """The files in its folder."""
        return Listing(self._connection, self._message.name, False).artifacts

    def download_artifacts(
        self, to: Place, *paths: str, overwrite: bool = False
    ) -> Path:
        """As `download_model`, for its whole folder or these files and folders."""
        listing = Listing(self._connection, self._message.name, False)
        if paths:
            listing.select(paths)
        return listing.download(to, overwrite)

    def download_model(self, to: Place, *, overwrite: bool = False) -> Path:
        """Copies its model into the folder `to`, and returns that.

        The model is its folder "model" if that has files, or else all its files.

        Raises:
            FileExistsError: A file there has other contents. Nothing is written.
            NotFoundError: The trial has no files.
        """
        listing = Listing(self._connection, self._message.name, True)
        return listing.download(to, overwrite)

    def __enter__(self) -> Trial:
        self._entered_by = os.getpid()
        _report.enter(self)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        _report.leave(self)
        # A child that was forked inside the block leaves it too, as it exits.
        if self._ended_here or self._entered_by != os.getpid():
            return
        try:
            _errors.warn(self._leave(error))
        finally:
            self._lease = None

    def __reduce__(self) -> tuple[object, ...]:
        data = self._message.SerializeToString()
        state = {"_attempt": self._attempt, "_ended_here": self._ended_here}
        return _unpickle, (self._connection, data, self._lease), state

    def __repr__(self) -> str:
        return (
            f"Trial(id={self.id}, state={self.state.name}, params={self.params}, "
            f"objective={self.objective})"
        )

    def _follower(self, timeout: float | None = None) -> _following.Follower:
        study = self._message.name.rpartition("/trials/")[0]
        return _following.Follower(self._connection, study, timeout)

    def _leave(self, error: BaseException | None) -> list[str]:
        """Ends the trial as the block did, and returns warnings."""
        if error is None:
            try:
                self._end("CompleteTrial")
            except _errors.FailedPreconditionError as refusal:
                return [f"trial {self.id} was not completed: {refusal}"]
            return self._complaints()
        # The block's own exception matters more than one of ours. If this gets
        # no answer, the lease runs out and the trial is queued again.
        with contextlib.suppress(_errors.KrigerError):
            if isinstance(error, Exception):
                self.fail(error)
            else:
                self._ended_as(self._send_briefly("ReleaseTrial"))
        return []

    def _complaints(self) -> list[str]:
        failed = self._message.state == self._message.FAILED
        return [f"trial {self.id} failed: {self.reason}"] if failed else []

    def _request(self, method: str, **fields: object) -> Message:
        name = self._message.name
        return _protos.request(method, name=name, attempt=self._attempt, **fields)

    def _send_briefly(self, method: str, request: Message = None) -> Message:
        request = self._request(method) if request is None else request
        return self._connection.send(
            method, request, timeout=REPORT_SECONDS, patience=0
        )

    def _send_report_briefly(self, request: Message) -> Message:
        return self._send_briefly("ReportMetric", request)

    def _end(self, method: str, **fields: object) -> None:
        send = self._connection.send
        self._outbox.get().flush(lambda report: send("ReportMetric", report))
        self._ended_as(send(method, self._request(method, **fields)))

    def _ended_as(self, message: Message) -> None:
        self._message = message
        self._ended_here = True
        self._lease = None


def attempt_of(trial: Message) -> int:
    return int(trial.attempts[-1].number) if trial.attempts else 0


def measurement(
    metrics: _values.Metrics, step: SupportsIndex | None
) -> dict[str, object]:
    """The fields of a Measurement."""
    fields: dict[str, object] = {"metrics": _measurements.metric_values(metrics)}
    if step is not None:
        fields["step"] = _measurements.step_value(step)
    return fields


def _unpickle(connection: Connection, data: bytes, lease: Lease | None) -> Trial:
    message = _protos.methods()["GetTrial"].response.FromString(data)
    return Trial(connection, message, lease)
