"""A study that is slow to choose its next trial holds up no other."""

import contextlib
import fcntl
import signal

from support.sweeps import await_notes, column, config, write_sweep

# The import makes library.py part of the code's fingerprint.
BODY = """
    if False:
        import library
    note("started")
    wait_for("go")
    print("loss=1")
"""


@contextlib.contextmanager
def stalled_study(kriger, job=None):
    """Runs the study "s", and stalls it where it chooses its second trial.

    That step reads the code, and a lease on a file keeps its readers waiting.
    """
    library = kriger.write("library.py", "")
    kriger("run", write_sweep(kriger, BODY, job, maxTrials=2), "--detach")
    await_notes(kriger, "started", [1])
    with library.open() as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # SIGIO would end us.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        kriger.write("go", "")
        kriger.wait_until(lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        yield


def run_other(kriger, *flags, **job):
    other = config({"command": "echo loss=1 #", **job})
    kriger("run", kriger.write("other.yaml", other), "--name", "other", *flags)


def test_other_studies_launch_meanwhile(kriger):
    with stalled_study(kriger):
        run_other(kriger)
        assert column(kriger, "state", "other") == ["SUCCEEDED"] * 3
        assert column(kriger, "state") == ["SUCCEEDED"]
    kriger("watch", "s")
    assert column(kriger, "state") == ["SUCCEEDED"] * 2


def test_its_gpu_is_kept_for_it_and_freed_if_it_is_stopped(kriger):
    kriger.env["CUDA_VISIBLE_DEVICES"] = "0"
    needs = {"resources": {"gpus": 1}}
    with stalled_study(kriger, needs):
        run_other(kriger, "--detach", **needs)
        kriger.wait_until(lambda: "free GPU" in kriger.json("studies")[1]["reason"])
        assert column(kriger, "state", "other") == []
        kriger("stop", "s")
    kriger("watch", "other")
    assert column(kriger, "state", "other") == ["SUCCEEDED"] * 3
    assert column(kriger, "state") == ["SUCCEEDED"]
