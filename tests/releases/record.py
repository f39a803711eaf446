"""Stores what this build writes, for every later release to open.

As root, once for each release that changes a format:

    PYTHONPATH=tests .venv/bin/python -m releases.record
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from releases.views import views_of
from support.paths import PROGRAM
from support.sandbox import Sandbox
from support.sweeps import X, config

TRAIN = """
    for epoch in 1 2 3 4; do
      echo "epoch=$epoch loss=$1$epoch odd=nan"
    done
    echo weights >"$KRIGER_TRIAL_DIR/model"
    [ "$KRIGER_TRIAL_ID" != 2 ]
"""
OPTIMIZER = {"parameterName": "opt", "type": "CATEGORICAL"}
MOMENTUM = X | {"parameterName": "momentum", "when": {"parent": "opt", "values": "sgd"}}


def run_a_sweep(kriger):
    kriger.write("code/train.sh", TRAIN)
    job = {"source": "code", "command": ["sh", "train.sh", "{x}"]}
    study = config(job, maxTrials=5, enableTrialEarlyStopping=True)
    kriger("run", kriger.write("sweep.yaml", study), "--name", "sweep")
    kriger("update", "sweep", "--set", "description=édité")
    kriger("discard", "sweep", 3)
    kriger("confirm", "sweep", "--top", 1, "--repeats", 2)


def ask_and_tell(kriger):
    study = config(
        goal=None,
        hyperparameterMetricTag=None,
        metrics=[{"metricId": name, "goal": "MINIMIZE"} for name in ("loss", "ms")],
        metricConstraints=[{"metricId": "ms", "maxValue": 9}],
        params=[X, OPTIMIZER | {"categoricalValues": ["adam", "sgd"]}, MOMENTUM],
        parameterConstraints=["x < 0.9"],
        warmStart=["sweep"],
        maxTrials=20,
    )
    kriger("create", kriger.write("asked.yaml", study), "--name", "asked")
    for _ in range(8):
        trial = kriger.json("ask", "asked")
        x = trial["params"]["x"]
        kriger("tell", "asked", trial["id"], f"loss={x}", f"ms={10 - 9 * x}")
    kriger("enqueue", "asked", "x=0.25", "opt=adam")


def record(kriger, folder):
    run_a_sweep(kriger)
    ask_and_tell(kriger)
    token = kriger("token", "create", "reader", "--role", "read").stdout.strip()
    folder.mkdir(exist_ok=True)
    studies = {name: views_of(kriger, name) for name in ("sweep", "asked")}
    for name in studies:
        kriger("export", name, "--json", folder / f"{name}.json")
    expected = {"token": token, "studies": studies}
    (folder / "expected.json").write_text(json.dumps(expected, sort_keys=True) + "\n")
    kriger("shutdown")
    (kriger.home / "server.log").unlink()
    with tarfile.open(folder / "home.tar.xz", "w:xz") as archive:
        archive.add(kriger.home, ".")


def main():
    if sys.argv[1:] != ["apart"]:
        # The files then name neither this host nor its folders.
        again = [sys.executable, "-m", "releases.record", "apart"]
        os.execvp("unshare", ["unshare", "--mount", "--uts", *again])
    subprocess.run(["hostname", "tuner"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/srv"], check=True)
    for part in ("bin", "lib"):
        shutil.copytree(PROGRAM.parents[1] / part, f"/srv/{part}")
    kriger = Sandbox("/srv/home", "/srv")
    kriger.program = "/srv/bin/kriger"
    kriger.env = {"PATH": "/srv/bin:/usr/bin", "KRIGER_HOME": "/srv/home"}
    record(kriger, Path(__file__).parent / kriger("--version").stdout.split()[1])


if __name__ == "__main__":
    main()
