"""The trials in Optuna's storages, and their page in optuna-dashboard."""

import datetime
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend

from dashboard.browser import StudyPage
from dashboard.trials import NAMES, Trial, best_position

_UNIT = optuna.distributions.FloatDistribution(0, 1)


def write_journal(folder: Path, trials: list[Trial]) -> str:
    path = str(folder / "optuna.log")
    backend = JournalFileBackend(path)
    study = _create_study(optuna.storages.JournalStorage(backend))
    study.add_trials(
        optuna.trial.create_trial(
            params=dict(zip(NAMES, trial.point, strict=True)),
            distributions=dict.fromkeys(NAMES, _UNIT),
            value=trial.loss,
        )
        for trial in trials
    )
    return path


def write_sqlite(folder: Path, trials: list[Trial]) -> str:
    """`add_trials` would take minutes, so it inserts the rows, and reads them back."""
    path = folder / "optuna.db"
    storage = f"sqlite:///{path}"
    _create_study(storage)
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
    unit = optuna.distributions.distribution_to_json(_UNIT)
    with closing(sqlite3.connect(path)) as database, database:
        for id_, trial in enumerate(trials, 1):
            database.execute(
                "INSERT INTO trials (trial_id, number, study_id, state, datetime_start,"
                " datetime_complete) VALUES (?, ?, 1, 'COMPLETE', ?, ?)",
                (id_, id_ - 1, now, now),
            )
            database.execute(
                "INSERT INTO trial_values (trial_id, objective, value, value_type)"
                " VALUES (?, 0, ?, 'FINITE')",
                (id_, trial.loss),
            )
            database.executemany(
                "INSERT INTO trial_params (trial_id, param_name, param_value,"
                " distribution_json) VALUES (?, ?, ?, ?)",
                [(id_, *pair, unit) for pair in zip(NAMES, trial.point, strict=True)],
            )
    stored = optuna.load_study(study_name=None, storage=storage).get_trials(False)
    read = [([it.params[x] for x in NAMES], it.value) for it in stored]
    assert read == [(trial.point, trial.loss) for trial in trials]
    return storage


def _create_study(storage: str | optuna.storages.BaseStorage) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna.create_study(study_name="large", storage=storage)


@contextmanager
def serving(storage: str, trials: list[Trial]) -> Iterator[StudyPage]:
    """A new optuna-dashboard, once it takes connections."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("optuna-dashboard")
    command = [str(program), storage, "--host=127.0.0.1", f"--port={port}"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as server:
        try:
            while not _takes_connections(port):
                if server.poll() is not None:
                    raise RuntimeError(f"`{' '.join(command)}` has ended")
                time.sleep(0.05)
            # A journal counts its studies from 0, and a database from 1.
            study = int(storage.startswith("sqlite:"))
            yield StudyPage(
                f"http://127.0.0.1:{port}/dashboard/studies/{study}",
                f"""document.querySelectorAll(".scatterlayer .point").length >=
                      {len(trials)} && document.body.textContent.includes(
                      "Best Trial (number={best_position(trials)})")""",
            )
        finally:
            server.kill()


def _takes_connections(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
