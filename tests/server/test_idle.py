"""The server waits for events, and polls for none."""

import time

from support.api import connect
from support.logs import next_printed_line, printed
from support.processes import wake_ups
from support.sweeps import await_notes, column, config, write_sweep

STUDY = "studies/s"
FIRST = "studies/s/trials/1"


def await_sleep(kriger):
    """Returns once no thread has woken for a while, but for gRPC's own timers."""

    def sleeps():
        before = wake_ups(kriger.server_pid(), "kriger")
        assert before
        time.sleep(2.5)
        return wake_ups(kriger.server_pid(), "kriger") == before

    kriger.wait_until(sleeps, "the server to sleep", timeout=60)


def test_it_sleeps_beside_a_quiet_trial_and_its_followers(kriger):
    body = """
        print("first", flush=True)
        wait_for("speak")
        print("second", flush=True)
        wait_for("end")
        print("loss=1")
    """
    kriger("run", write_sweep(kriger, body, maxTrials=1), "--detach")
    api = connect(kriger)
    changes = api.WatchStudy(name=STUDY, untilEnded=True)
    kriger.wait_until(lambda: api.GetStudy(name=STUDY)["counts"])
    log = kriger.popen("logs", "s", 1, "-f").stdout
    assert next_printed_line(log) == "first\n"
    await_sleep(kriger)
    kriger.write("speak", "")
    assert next_printed_line(log) == "second\n"
    kriger.write("end", "")
    assert printed(log.read()) == "loss=1\n"
    assert list(changes)[-1]["study"]["state"] == "COMPLETED"


def test_it_sleeps_while_the_log_of_a_queued_trial_is_followed(kriger):
    body = 'note("started"); wait_for("go"); print(f"loss={trial}")'
    kriger("run", write_sweep(kriger, body, maxTrials=2), "--detach")
    await_notes(kriger, "started", [1])
    kriger("enqueue", "s", "x=0.25")
    log = kriger.popen("logs", "s", 2, "-f").stdout
    await_sleep(kriger)
    kriger.write("go", "")
    assert printed(log.read()) == "loss=2\n"


def test_it_sleeps_while_the_last_trial_outlasts_a_stopping_condition(kriger):
    body = """
        if trial == 2:
            wait_for("go")
        print(f"loss={trial}")
    """
    settings = {"maxParallelTrials": 2, "studyStoppingConfig": {"targetValue": 1}}
    kriger("run", write_sweep(kriger, body, **settings), "--detach")
    kriger.wait_until(lambda: column(kriger, "state") == ["SUCCEEDED", "RUNNING"])
    await_sleep(kriger)


def test_a_stream_ends_with_its_client(kriger):
    kriger.env["KRIGER_IDLE_EXIT"] = "3s"
    api = connect(kriger)
    api.CreateStudy(config=config())
    changes = api.WatchStudy(name=STUDY)
    next(changes)
    await_sleep(kriger)
    changes.cancel()
    # A call that is under way would keep the server from exiting.
    kriger.wait_until(lambda: kriger.server_pid() is None)


def test_reports_leave_the_scheduler_asleep(kriger):
    kriger("run", write_sweep(kriger, 'note("started"); wait_for("go")'), "--detach")
    await_notes(kriger, "started", [1])
    api = connect(kriger)
    await_sleep(kriger)
    (before,) = wake_ups(kriger.server_pid(), "kriger-schedule").values()
    for step in range(200):
        api.ReportMetric(name=FIRST, step=step, metrics={"loss": 1})
    (after,) = wake_ups(kriger.server_pid(), "kriger-schedule").values()
    # The first value does concern it: it shows that the script works.
    assert after - before < 10
