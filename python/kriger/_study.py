"""A handle on one study."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, SupportsIndex

from kriger import _dataframe, _errors, _following, _protos, _runs, _values
from kriger._configs import Config, config_file, settings, with_absolute_tables
from kriger._connection import Connection
from kriger._estimates import Confirmations, read_confirmations
from kriger._explanation import Explanation, read_explanation
from kriger._leases import Lease
from kriger._protos import Message
from kriger._trial import Trial, TrialState, attempt_of, measurement

if TYPE_CHECKING:
    from pathlib import Path

    import pandas

_MAX_ASKED = 1000
# The server refuses a larger one by name.
_MAX_TABLE_BYTES = 16 << 20


class StudyState(str, enum.Enum):
    """Each is equal to its name: `status.state == "ACTIVE"`."""

    ACTIVE = "ACTIVE"
    STOPPING = "STOPPING"
    STOPPED = "STOPPED"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"

    __str__ = str.__str__


class StudyStatus(NamedTuple):
    state: StudyState
    # Why the study ended or, while it is active, what it waits for.
    reason: str
    # Trials by state, without the discarded ones.
    counts: dict[TrialState, int]


class StudyInfo(NamedTuple):
    description: str
    labels: dict[str, str]
    # On the server: the folder of the trials' folders, and the code's snapshot.
    directory: Path | None
    source_directory: Path | None
    # The snapshot's commit, if it came from git.
    source_commit: str | None


class Study:
    """A Client makes these. Every method asks the server; nothing is cached."""

    def __init__(self, connection: Connection, resource_name: str) -> None:
        self._connection = connection
        self._name = resource_name

    @property
    def name(self) -> str:
        return self._name.removeprefix("studies/")

    def ask(self, *, lease: float | None = None) -> Trial | None:
        """The next trial to run, or None when the study has no more to give.

        Args:
            lease: Seconds after which the trial of a client that has died is
                queued again; 60 by default. It is renewed in the background
                while the returned object lives and has not been ended.
        """
        trials = self.ask_many(1, lease=lease)
        return trials[0] if trials else None

    def ask_many(self, count: int, *, lease: float | None = None) -> list[Trial]:
        """Up to `count` trials in one call, which costs less than asking for each.

        There are fewer when the study has no more to give.

        Args:
            count: From 1 to 1,000.
            lease: As for `ask`.
        """
        if not 1 <= count <= _MAX_ASKED:
            message = f"count must be from 1 to {_MAX_ASKED}, not {count}"
            raise _errors.InvalidArgumentError(message)
        request = _protos.request(
            "SuggestTrials",
            parent=self._name,
            count=count,
            lease=_values.duration("a lease", lease),
        )
        trials = self._connection.send("SuggestTrials", request).trials
        return [self._held(trial) for trial in trials]

    def enqueue(
        self,
        params: Mapping[str, object] | None = None,
        *,
        name: str = "",
        description: str = "",
        source: _runs.Source | None = None,
        inputs: Mapping[str, _runs.Place] | None = None,
    ) -> Trial:
        """Queues a trial with these parameters, ahead of any suggestion.

        Those left out take their defaults, or the middle of their range.

        Args:
            source: Code to run instead of the job's: a path or URI, or a dict
                such as {"git": URL, "ref": "main"}.
            inputs: Paths or URIs by name, which add to the job's or replace them.
        """
        run = {
            "params": params,
            "name": name,
            "description": description,
            "source": source,
            "inputs": inputs,
        }
        response = self._enqueue([run])
        _errors.warn(response.warnings)
        return self._trials_of(response)[0]

    def enqueue_many(self, runs: Iterable[Mapping[str, object]]) -> list[Trial]:
        """Queues up to 1,000 runs, or none. Each has the arguments of `enqueue`."""
        response = self._enqueue(runs)
        _errors.warn(response.warnings)
        return self._trials_of(response)

    def add_trial(
        self,
        params: Mapping[str, object],
        metrics: _values.Metrics,
        step: SupportsIndex | None = None,
        *,
        duration: float | None = None,
    ) -> Trial:
        """Records a result from elsewhere, which took `duration` seconds."""
        request = _protos.request(
            "AddTrial",
            parent=self._name,
            result=measurement(metrics, step),
            duration=_values.duration("duration", duration),
        )
        _values.write_params(params, request.params)
        return Trial(self._connection, self._connection.send("AddTrial", request))

    def import_csv(
        self, path: _runs.Place, *, columns: Mapping[str, str] | None = None
    ) -> list[int]:
        """Records a table of results as trials, all or none, and returns their ids.

        Args:
            columns: The name of a parameter or metric, by its column's title.
        """
        with open(path, "rb") as file:
            content = file.read(_MAX_TABLE_BYTES + 1)
        response = self._connection.call(
            "ImportTrials",
            parent=self._name,
            content=content,
            path=os.fsencode(path),
            columns=columns,
        )
        _errors.warn(response.warnings)
        return list(response.trial_ids)

    def trials(self) -> list[Trial]:
        """Every trial, by ascending id."""
        pages = self._connection.pages("ListTrials", parent=self._name)
        return [trial for page in pages for trial in self._trials_of(page)]

    def to_dataframe(self) -> pandas.DataFrame:
        """A row for each trial, with columns such as params.lr and metrics.loss."""
        return _dataframe.to_dataframe(self.trials())

    def get_trial(self, id: int) -> Trial:
        message = self._connection.call("GetTrial", name=f"{self._name}/trials/{id}")
        return Trial(self._connection, message)

    def best(self) -> Trial | None:
        """The best feasible trial, or None while no trial can win.

        With several objectives, it is the first of `best_trials`.
        """
        return next(iter(self.best_trials()), None)

    def best_trials(self) -> list[Trial]:
        """The Pareto set, best in the first objective first; or the one best trial."""
        best = self._connection.call("ListBestTrials", parent=self._name)
        return self._trials_of(best)

    def confirm(
        self, *ids: int, top: int | None = None, repeats: int | None = None
    ) -> list[Trial]:
        """Queues reruns of these trials, or of the best, with fresh seeds.

        A job runs them, and `wait` waits for that. Otherwise `ask` hands them out.

        Args:
            top: How many of the best; 3 by default.
            repeats: Reruns of each; 5 by default.
        """
        if 0 in (top, repeats):
            raise _errors.InvalidArgumentError("top and repeats must be at least 1")
        response = self._connection.call(
            "ConfirmTrials", parent=self._name, trial_ids=ids, top=top, repeats=repeats
        )
        _errors.warn(response.warnings)
        return self._trials_of(response)

    def confirmations(self) -> Confirmations:
        """The means and intervals of those reruns so far."""
        response = self._connection.call("ListConfirmations", parent=self._name)
        return read_confirmations(response)

    def explain(self, metric: str | None = None) -> Explanation:
        """What the ended trials show about the parameters.

        Args:
            metric: Any that the trials report; by default the first objective.
        """
        return read_explanation(
            self._connection.call("ExplainStudy", name=self._name, metric=metric)
        )

    def status(self) -> StudyStatus:
        return _status_of(self._connection.call("GetStudy", name=self._name))

    def info(self) -> StudyInfo:
        study = self._connection.call("GetStudy", name=self._name)
        return StudyInfo(
            description=study.config.description,
            labels=dict(sorted(study.config.labels.items())),
            directory=_values.optional_path(study.directory),
            source_directory=_values.optional_path(study.source_directory),
            source_commit=study.source_commit or None,
        )

    def wait(
        self, timeout: float | None = None, *, logs: bool = False, check: bool = True
    ) -> StudyStatus:
        """Returns once the study has ended. Interrupting this leaves it running.

        Args:
            timeout: In seconds.
            logs: Whether to print meanwhile what `stream_logs` gives.
            check: Whether to raise JobFailedError.

        Raises:
            JobFailedError: It has failed or was stopped; this says why.
            WaitTimeoutError: It has not ended in time, and goes on.
        """
        follower = _following.Follower(self._connection, self._name, timeout)
        if logs and _following.has_job(follower.study):
            _following.show(follower.all_logs())
        else:
            follower.watch()
        if check:
            follower.check_study()
        return _status_of(follower.study)

    def stream_logs(self) -> Iterator[str]:
        """Yields the lines of each trial's log in turn, until the study has ended."""
        follower = _following.Follower(self._connection, self._name)
        return _following.lines(follower.all_logs())

    def download_model(self, to: _runs.Place, *, overwrite: bool = False) -> Path:
        """`Trial.download_model` of the best trial."""
        trial = self.best()
        if trial is None:
            raise _errors.NotFoundError(f"no trial of {self.name} has succeeded")
        return trial.download_model(to, overwrite=overwrite)

    def stop(self) -> None:
        """Puts running trials back in the queue, and returns once they have ended."""
        self._connection.call("StopStudy", name=self._name)

    def resume(
        self,
        *,
        max_trials: int | None = None,
        max_duration: float | None = None,
        refresh: bool = False,
    ) -> None:
        """Makes the study active again, if it has work left.

        Args:
            max_trials: A new budget.
            max_duration: A new time budget in seconds, counting the time so far.
            refresh: Whether its job takes the code and environment as they are now.
        """
        response = self._connection.call(
            "ResumeStudy",
            name=self._name,
            max_trials=max_trials,
            max_duration=_values.duration("max_duration", max_duration),
            refresh=_values.submitter() if refresh else None,
        )
        _errors.warn(response.warnings)

    def update(
        self,
        config: Config | None = None,
        *,
        overrides: Mapping[str, object] | None = None,
        dry_run: bool = False,
    ) -> list[str]:
        """Changes the space, budget or limits, and returns the changes in words.

        Args:
            config: The study's config, edited: a path or a dict.
            overrides: Values by key, such as {"params.lr.maxValue": 1}.
            dry_run: Whether only to say what would change.
        """
        if isinstance(config, Mapping):
            config = with_absolute_tables(config)
        response = self._connection.call(
            "UpdateStudy",
            name=self._name,
            config_file=None if config is None else config_file(config),
            overrides=settings(with_absolute_tables(overrides or {})),
            validate_only=dry_run,
        )
        _errors.warn(response.warnings)
        return list(response.changes)

    def retry(self, *ids: int, failed: bool = False) -> list[Trial]:
        """Queues these ended trials, or every failed one, to run again."""
        response = self._connection.call(
            "RetryTrials", parent=self._name, trial_ids=ids, failed=failed
        )
        return self._trials_of(response)

    def discard(self, *ids: int) -> list[Trial]:
        """Takes these trials out of the model, the budget and the ranking."""
        response = self._connection.call(
            "DiscardTrials", parent=self._name, trial_ids=ids
        )
        return self._trials_of(response)

    def delete(self, *, artifacts: bool = False) -> None:
        """Stops and deletes the study; with `artifacts`, its trials' folders too."""
        self._connection.call(
            "DeleteStudy", name=self._name, delete_artifacts=artifacts
        )

    def __repr__(self) -> str:
        return f"Study(name={self.name!r})"

    def _held(self, trial: Message) -> Trial:
        granted = trial.lease.seconds + trial.lease.nanos / 1e9
        lease = Lease(self._connection, trial.name, attempt_of(trial), granted)
        return Trial(self._connection, trial, lease)

    def _enqueue(self, runs: Iterable[Mapping[str, object]]) -> Message:
        request = _protos.request("EnqueueTrials", parent=self._name)
        for run in runs:
            _runs.write_run(run, request.runs.add())
        return self._connection.send("EnqueueTrials", request)

    def _trials_of(self, response: Message) -> list[Trial]:
        return [Trial(self._connection, message) for message in response.trials]


def _status_of(study: Message) -> StudyStatus:
    return StudyStatus(
        StudyState(_protos.enum_name(study, "state")),
        study.reason,
        {state: getattr(study.counts, state.name.lower()) for state in TrialState},
    )
