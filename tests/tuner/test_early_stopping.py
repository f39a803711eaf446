"""The stopping rule at work on real scripts, through each channel."""

import pytest

from support.sweeps import column, notes, write_sweep

# Trials 1 to 3 set the standard, and trial 4 is hopeless.
TRAINING = """
    {imports}
    for step in range(1, 7):
        loss = 1 / step + (5 if trial == 4 else 0)
        {report}
        if trial == 4 and step == 3:
            time.sleep(999)
"""
CHANNELS = {
    "log": ("", 'print(f"epoch={step} loss={loss}")'),
    "hypertune": (
        "import hypertune; tuner = hypertune.HyperTune()",
        'tuner.report_hyperparameter_tuning_metric("loss", loss, step)',
    ),
    "rpc": ("import kriger", 'kriger.report({"loss": loss}, step=step)'),
    "command": ("", 'os.system(f"kriger report loss={loss} --step {step}")'),
}
STOPS_THE_LAST = ["SUCCEEDED"] * 3 + ["STOPPED"]


def run(kriger, body, grace="1s", trials=4):
    job = {"gracePeriod": grace}
    settings = {"maxTrials": trials, "enableTrialEarlyStopping": True}
    kriger("run", write_sweep(kriger, body, job, **settings))


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_hopeless_trial_is_stopped_while_it_runs(kriger, channel):
    imports, report = CHANNELS[channel]
    run(kriger, TRAINING.format(imports=imports, report=report))
    assert column(kriger, "state") == STOPS_THE_LAST
    assert "median" in column(kriger, "reason")[3]
    assert column(kriger, "objective")[3] > 5


def test_a_script_that_listens_gets_to_save(kriger):
    body = """
        import kriger
        for step in range(1, 7):
            if kriger.report({"loss": 1 / step + (trial == 4) * 5}, step=step):
                time.sleep(0.5)
                note("saved")
                break
    """
    run(kriger, body, grace="10m")
    assert column(kriger, "state") == STOPS_THE_LAST
    assert notes(kriger, "saved") == [4]


def test_a_script_that_does_not_listen_is_not_waited_for(kriger):
    body = """
        import kriger
        for step in range(1, 7):
            kriger.report({"loss": 1 / step + (trial == 4) * 5}, step=step)
        if trial == 4:
            time.sleep(999)
    """
    run(kriger, body, grace="10m")
    assert column(kriger, "state") == STOPS_THE_LAST


def test_a_script_that_reports_once_finishes_saving(kriger):
    body = """
        print(f"step=100 loss={trial}")
        time.sleep(0.3)
        note("saved")
    """
    run(kriger, body, trials=6)
    assert column(kriger, "state") == ["SUCCEEDED"] * 6
    assert notes(kriger, "saved") == [1, 2, 3, 4, 5, 6]
