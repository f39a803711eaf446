"""Trials of several processes, which really talk to each other."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.logs import events, printed
from support.paths import ROOT
from support.sweeps import column, write_sweep

# Debian's python3-torch, which scripts/setup installs, is outside .venv.
SYSTEM_PYTHON = "/usr/bin/python3"


def test_the_torch_example_tunes(kriger):
    probe = "import importlib.util as u; exit(not u.find_spec('torch'))"
    if subprocess.run([SYSTEM_PYTHON, "-c", probe], check=False).returncode:
        pytest.skip("needs python3-torch")
    shutil.copytree(ROOT / "configs/distributed", kriger.folder, dirs_exist_ok=True)
    settings = [
        "hyperparameters.maxTrials=4",
        "hyperparameters.seed=1",
        f"job.environment.python={SYSTEM_PYTHON}",
    ]
    flags = (f"--set={setting}" for setting in settings)
    kriger("run", "config.yaml", *flags, env={"GLOO_SOCKET_IFNAME": "lo"})

    assert column(kriger, "state", "distributed") == ["SUCCEEDED"] * 4
    best = kriger.json("best", "distributed")
    assert best["objective"] < 0.2
    assert Path(best["directory"], "model/weights.pt").is_file()
    log = printed(kriger("logs", "distributed", best["id"]).stdout)
    assert re.search(r"(?m)^\[\S+\] replica 1 of 2 has 1024 rows$", log)
    # The replicas have different rows, so only shared gradients make them agree.
    finals = re.findall(r"epoch=10 val_mse=(\S+)", log)
    assert [float(value) for value in finals] == [best["objective"]] * 2


# Everyone but the chief tells the parameter server who it is, and the chief
# reports how many have. All hold their ports until both trials have theirs.
CLUSTER = """
    import socket
    config = json.loads(os.environ["TF_CONFIG"])
    cluster, task = config["cluster"], config["task"]
    role, index = task["type"], task["index"]
    def address(role, index=0):
        host, port = cluster[role][index].split(":")
        assert host == "127.0.0.1"
        return host, int(port)
    if role != "evaluator":
        listener = socket.create_server(address(role, index))
    if role == "ps":
        (folder / "serving").touch()
        names = [listener.accept()[0].makefile().read() for _ in range(3)]
        wait_for(f"chief{trial}")
        with socket.create_connection(address("chief")) as chief:
            chief.sendall(" ".join(sorted(names)).encode())
        signal.pause()
    elif role == "chief":
        open(f"chief{trial}", "w").close()
        heard = listener.accept()[0].makefile().read()
        wait_for(f"chief{3 - trial}")
        print(f"heard from {heard}\\nloss={len(heard.split())}")
    else:
        wait_for(folder / "serving")
        with socket.create_connection(address("ps")) as server:
            server.sendall(f"{role}{index}".encode())
        print("step=99 loss=-1")
"""


def test_pools_find_each_other_through_tf_config(kriger):
    pools = [
        {"role": "WORKER", "count": 2},
        {"role": "PARAMETER_SERVER", "count": 1},
        {"role": "EVALUATOR", "count": 1},
    ]
    job = {"workerPools": pools}
    kriger("run", write_sweep(kriger, CLUSTER, job, maxTrials=2, maxParallelTrials=2))
    assert column(kriger, "objective") == [3, 3]
    assert "heard from evaluator0 worker0 worker1\n" in kriger("logs", "s", 1).stdout


def test_a_workers_reports_are_harmless_on_every_channel(kriger):
    body = """
        import subprocess, hypertune, kriger
        from tensorboard.summary import Writer
        if os.environ["RANK"] == "0":
            wait_for("reported")
            print("loss=1")
        else:
            assert kriger.report({"loss": -1}, step=1) is False
            subprocess.run(["kriger", "report", "loss=-2"], check=True)
            hypertune.HyperTune().report_hyperparameter_tuning_metric("loss", -3)
            writer = Writer(str(folder))
            writer.add_scalar("loss", -4.0, 1)
            writer.close()
            open("reported", "w").close()
    """
    kriger("run", write_sweep(kriger, body, {"replicas": 2}, maxTrials=1))
    assert column(kriger, "metrics") == [{"loss": 1}]
    assert printed(kriger("logs", "s", 1).stdout) == "loss=1\n"


def test_a_workers_crash_fails_the_trial_and_ends_the_chief(kriger):
    body = """
        if os.environ["RANK"] == "1":
            raise ValueError("no shard")
        signal.pause()
    """
    config = write_sweep(kriger, body, {"replicas": 2}, maxTrials=1)
    assert kriger("run", config, check=False).returncode == 1
    (reason,) = column(kriger, "reason")
    assert re.search(r"worker-\d failed: ValueError: no shard", reason)
    log = kriger("logs", "s", 1).stdout
    assert any("was killed by SIGTERM" in event for event in events(log))
