"""Runs jobs that have no search space."""

from pathlib import Path

from support.logs import printed


def write_job(kriger, job, name="s", **config):
    return kriger.write("config.yaml", {"name": name, "job": job, **config})


def run_job(kriger, job, name="s", **options):
    """Runs the job to its end, and returns its one trial."""
    kriger("run", write_job(kriger, job, name), **options)
    (trial,) = kriger.json("trials", name)
    return trial


def refusal_of(kriger, job, **options):
    """What `run` says of a job that it must refuse without making a study."""
    result = kriger("run", write_job(kriger, job), check=False, **options)
    assert result.returncode != 0
    assert kriger.json("studies") == []
    return result.stderr


def log_of(kriger, trial=1, study="s"):
    return kriger("logs", study, trial).stdout


def last_line(kriger, trial=1, study="s"):
    """The last that the trial's command, or what came before it, has printed."""
    return printed(log_of(kriger, trial, study)).splitlines()[-1]


def files_in(folder):
    folder = Path(folder)
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())
