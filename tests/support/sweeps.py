"""Small studies, and scripts whose progress a test controls through files."""

import textwrap

from support.waiting import wait_until

X = {"parameterName": "x", "type": "DOUBLE", "minValue": 0, "maxValue": 1}

# Gives a script `x`, `trial`, `folder`, `note(text)` and `wait_for(name)`.
_PRELUDE = """
import json, os, pathlib, signal, sys, time
params = json.loads(os.environ["KRIGER_PARAMS"])
x = params.get("x")
trial = int(os.environ["KRIGER_TRIAL_ID"])
folder = pathlib.Path(os.environ["KRIGER_TRIAL_DIR"])
def note(text):
    with open("notes", "a") as notes:
        notes.write(f"{trial} {text}\\n")
def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.02)
"""


def config(job=None, **hyperparameters):
    """The config of the study "s", which minimizes `loss` over `x`."""
    defaults = {"goal": "MINIMIZE", "hyperparameterMetricTag": "loss", "seed": 1}
    block = {**defaults, "maxTrials": 3, "params": [X], **hyperparameters}
    return {"name": "s", "hyperparameters": block, **({"job": job} if job else {})}


def script(body):
    return _PRELUDE + textwrap.dedent(body)


def write_sweep(kriger, body, job=None, **hyperparameters):
    return kriger.write_study(config(job, **hyperparameters), script(body))


def notes(kriger, text):
    """The ids of the trials that have noted `text`, sorted, with repeats."""
    path = kriger.folder / "notes"
    lines = path.read_text().splitlines() if path.exists() else []
    pairs = (line.partition(" ") for line in lines)
    return sorted(int(trial) for trial, _, noted in pairs if noted == text)


def await_notes(kriger, text, trials):
    wait_until(lambda: notes(kriger, text) == trials, f"{trials} to note {text}")


def create_study(kriger, name="s", **hyperparameters):
    """One without a job."""
    kriger(
        "create", kriger.write("ask.yaml", config(**hyperparameters)), "--name", name
    )


def column(kriger, field, study="s"):
    return [trial[field] for trial in kriger.json("trials", study)]
