"""The life of an asked trial: reports, `with`, and leases."""

import concurrent.futures
import fractions
import gc
import math
import threading

import numpy as np
import pytest

from kriger import (
    FailedPreconditionError,
    InvalidArgumentError,
    KrigerWarning,
    report,
)
from support.waiting import wait_until


def test_reports_make_curves_in_order_of_step(study):
    trial = study.ask()
    assert trial.report({"loss": 0.25, "gap": math.inf}, step=198) is False
    trial.report({"loss": 0.5}, step=0)
    trial.report({"loss": -7.5e-05})
    trial.complete()
    assert (trial.state, trial.objective, trial.step) == ("SUCCEEDED", -7.5e-05, 199)
    assert trial.curves() == {
        "gap": {198: math.inf},
        "loss": {0: 0.5, 198: 0.25, 199: -7.5e-05},
    }


def test_values_and_steps_may_be_any_scalar(study):
    values = [np.float32(0.5), np.array([0.5]), np.array(0.5), fractions.Fraction(1, 2)]
    steps = [np.int64(1), 2.0, np.array(3), np.float32(4)]
    trial = study.ask()
    for value, step in zip(values, steps, strict=True):
        trial.report({"loss": value}, step=step)
    assert trial.curves() == {"loss": {1: 0.5, 2: 0.5, 3: 0.5, 4: 0.5}}


@pytest.mark.filterwarnings("error")
def test_values_may_be_tensors(study):
    torch = pytest.importorskip("torch")
    trial = study.ask()
    trial.report({"loss": torch.ones(1, requires_grad=True) / 4}, torch.tensor(3))
    assert trial.curves() == {"loss": {3: 0.25}}


@pytest.mark.parametrize(
    ("metrics", "step", "error", "message"),
    [
        (0.5, None, TypeError, "mapping of names"),
        ({"loss": "0.5"}, None, TypeError, "'loss' must be one number"),
        ({"loss": None}, None, TypeError, "'loss' must be one number"),
        ({"loss": np.zeros(2)}, None, TypeError, "'loss' must be one number"),
        ({1: 0.5}, None, TypeError, "name is a string"),
        ({"loss": 1}, 0.5, TypeError, "whole number"),
        ({"loss": 1}, 2**63, InvalidArgumentError, "64 bits"),
        ({"a\nb": 1}, None, InvalidArgumentError, "cannot name a metric"),
    ],
)
def test_a_bad_report_is_refused_and_the_trial_goes_on(
    study, metrics, step, error, message
):
    trial = study.ask()
    with pytest.raises(error, match=message):
        trial.report(metrics, step)
    trial.complete({"loss": 2})
    assert trial.metrics == {"loss": 2}


def test_a_misspelt_objective_can_be_mended(study):
    trial = study.ask()
    with pytest.raises(InvalidArgumentError, match="loss"):
        trial.complete({"los": 1})
    trial.complete({"loss": 1})
    assert trial.state == "SUCCEEDED"


def test_a_completion_that_fails_the_trial_warns(study):
    trial = study.ask()
    with pytest.warns(KrigerWarning, match="trial 1 failed.*NaN"):
        trial.complete({"loss": math.nan})
    assert (trial.state, trial.objective) == ("FAILED", None)
    with pytest.raises(FailedPreconditionError, match="has ended"):
        trial.report({"loss": 1})


def test_a_hopeless_trial_is_told_to_stop(client, config):
    config["hyperparameters"]["enableTrialEarlyStopping"] = True
    study = client.create_study(config)

    def run(loss):
        with study.ask() as trial:
            any(report({"loss": loss + 1 / step}, step) for step in range(1, 41))
        return trial

    for index in range(8):
        assert run(1 - index / 10).state == "SUCCEEDED"
    hopeless = run(100)
    assert hopeless.state == "STOPPED"
    assert hopeless.step < 40


def test_a_cancelled_trial_is_told_to_stop(study):
    trial = study.ask()
    study.get_trial(trial.id).stop()
    assert trial.report({"loss": 1})
    assert trial.refresh().state == "CANCELLED"


def test_a_replaced_attempt_cannot_spoil_the_next(study):
    old = study.ask()
    study.get_trial(old.id).release()
    new = study.ask()
    assert new.id == old.id
    assert old.refresh().report({"loss": 9})
    with pytest.raises(FailedPreconditionError):
        old.complete({"loss": 9})
    new.complete({"loss": 1})
    assert new.curves() == {"loss": {1: 1}}


def test_with_completes_and_then_report_does_nothing(study):
    with study.ask() as trial:
        report({"loss": 3}, step=1)
    assert report({"loss": 4}, step=2) is False
    assert (trial.state, trial.curves()) == ("SUCCEEDED", {"loss": {1: 3}})


def test_with_leaves_alone_a_trial_that_the_block_ended(study):
    with study.ask() as trial:
        trial.fail("too big")
    assert (trial.refresh().state, trial.reason) == ("FAILED", "too big")


def test_with_fails_on_an_exception_whatever_its_text(study):
    with pytest.raises(MemoryError), study.ask() as trial:
        raise MemoryError("no room \udcff" + "!" * 10**7)
    assert trial.state == "FAILED"
    assert trial.reason.startswith("MemoryError: no room ?!")


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, SystemExit])
def test_with_releases_on_an_interruption(study, interruption):
    with pytest.raises(interruption), study.ask() as trial:
        raise interruption
    assert trial.state == "QUEUED"
    assert study.ask().params == trial.params


def test_with_warns_when_nothing_was_reported(study):
    with pytest.warns(KrigerWarning, match="without reporting") as caught, study.ask():
        pass
    assert caught[0].filename == __file__


def test_with_keeps_the_blocks_exception_when_the_study_is_gone(study):
    with pytest.raises(ZeroDivisionError), study.ask():
        study.delete()
        raise ZeroDivisionError


def test_a_loop_whose_study_is_stopped_ends_and_keeps_its_result(study, kriger):
    while trial := study.ask():
        with trial:
            kriger("stop", "s")
            report({"loss": 1})
    assert [each.state for each in study.trials()] == ["SUCCEEDED"]


def test_with_warns_when_the_trial_has_gone_to_another_client(study):
    with pytest.warns(KrigerWarning, match="trial 1 was not completed"), study.ask():
        study.get_trial(1).release()
        taken = study.ask()
    assert taken.refresh().state == "RUNNING"


def test_nested_blocks_report_to_the_innermost(study):
    with study.ask() as outer:
        with study.ask() as inner:
            report({"loss": 1})
        report({"loss": 2})
    assert (inner.objective, outer.objective) == (1, 2)


def test_each_thread_reports_to_its_own_trial(study):
    all_open = threading.Barrier(6)

    def work(_):
        with study.ask() as trial:
            all_open.wait()
            report({"loss": trial.id})
        return trial.params["x"]

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(work, range(6)))) == 6
    assert [trial.objective for trial in study.trials()] == [1, 2, 3, 4, 5, 6]


def test_another_thread_reports_to_the_only_open_trial(study):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()  # The thread starts outside the blocks.
        with study.ask() as trial:
            pool.submit(report, {"loss": 5}).result()
            with study.ask() as second:
                with pytest.raises(FailedPreconditionError, match="cannot tell"):
                    pool.submit(report, {"loss": 6}).result()
                second.release()
    assert trial.objective == 5


def test_a_lease_is_renewed_only_while_its_trial_is_held(study):
    held = study.ask(lease=5)
    gc.disable()  # Dropping the last reference must be enough.
    try:
        dropped = study.ask(lease=6).id
        wait_until(lambda: study.get_trial(dropped).state == "QUEUED")
    finally:
        gc.enable()
    assert held.refresh().state == "RUNNING"


def test_the_trial_of_a_dead_client_is_asked_again(study, python):
    script = """
        import os, kriger
        trial = kriger.Client().get_study("s").ask(lease=1)
        print(trial.params, flush=True)
        os.kill(os.getpid(), 9)
    """
    params = python(script, check=False)
    wait_until(lambda: study.get_trial(1).state == "QUEUED")
    assert f"{study.ask().params}\n" == params


@pytest.mark.parametrize("lease", [0, -1, math.nan, math.inf])
def test_a_lease_must_be_a_time(study, lease):
    with pytest.raises(InvalidArgumentError, match="lease"):
        study.ask(lease=lease)
