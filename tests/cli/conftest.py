"""Studies that the command line's tests share."""

import pytest

# Holds while the file `hold` exists, and crashes while `bug` does.
SCRIPT = """
import argparse, os, time
parser = argparse.ArgumentParser()
parser.add_argument("--x", type=float)
x = parser.parse_known_args()[0].x
print("starting", flush=True)
if os.path.exists("bug"):
    raise KeyError("the script has a bug")
while os.path.exists("hold"):
    time.sleep(0.02)
print(f"loss={(x - 0.3) ** 2!r}")
"""


def space(**changes):
    return {
        "goal": "MINIMIZE",
        "hyperparameterMetricTag": "loss",
        "maxTrials": 3,
        "seed": 1,
        "params": [
            {"parameterName": "x", "type": "DOUBLE", "minValue": 0, "maxValue": 1}
        ],
        **changes,
    }


@pytest.fixture
def sweep(kriger):
    """Writes s.yaml, a study with a job. `held` trials wait for `sweep.release()`."""

    def write(held=False, job=None, **changes):
        if held:
            kriger.write("hold", "")
        config = {"hyperparameters": space(**changes), "job": job or {}}
        return kriger.write_study(config, SCRIPT, name="s.yaml")

    def await_running(count=1):
        def running():
            listing = kriger("trials", "s", "--json", check=False)
            return listing.stdout.count('"RUNNING"') == count

        kriger.wait_until(running, f"{count} running trials")

    write.release = lambda: (kriger.folder / "hold").unlink()
    write.await_running = await_running
    write.state = lambda: kriger.json("studies")[0]["state"]
    return write


@pytest.fixture
def asked(kriger):
    """Creates the ask/tell study s."""

    def create(**changes):
        return kriger(
            "create", kriger.write("s.yaml", {"hyperparameters": space(**changes)})
        )

    return create
