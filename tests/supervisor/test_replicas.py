"""Replicas with a supervisor each, which share a folder or have notes relayed."""

import os
import signal
import sys
import threading

import pytest

from support.waiting import wait_until

FOREVER = "echo ready; while :; do sleep 0.01; done"


def until(name):
    return f"until test -e {name}; do sleep 0.01; done"


class Trial:
    """Scripts by replica name, the chief's first."""

    def __init__(self, attempt, spread, scripts, **fields):
        addresses = " ".join(
            f"{{kriger.host.{i}}}:{{kriger.port.{i}}}" for i in range(len(scripts))
        )
        replicas = [
            {
                "name": name,
                "command": ["sh", "-ec", script],
                "environment": [f"ALL={addresses}"],
                "is_server": name == "ps",
            }
            for name, script in scripts.items()
        ]
        fields |= {"spread": spread, "replicas": replicas}
        self.chief = attempt("", **fields)
        self.is_apart = spread == "APART"
        self.runs = [self.chief] + [
            attempt("", log_path=self.chief.log_path, **fields)
            if self.is_apart
            else self.chief
            for _ in replicas[1:]
        ]

    def start(self, *replicas, **options):
        return [
            self.runs[i].start("--replica", i, "--host", f"127.0.0.{i + 1}", **options)
            for i in replicas or range(len(self.runs))
        ]

    def relay_notes(self):
        for i, writer in enumerate(self.runs):
            note = writer.folder / f"notes/replica-{i}"
            for reader in self.runs:
                if reader is not writer and note.exists():
                    reader.write_note(note.name, note.read_text())

    def end(self):
        """The chief's Exit, once all have theirs."""
        return [run.end() for run in self.runs][0]  # noqa: RUF015


@pytest.fixture
def make_trial(attempt):
    trials = []
    done = threading.Event()

    def relay():
        while not done.wait(0.05):
            for trial in trials:
                trial.relay_notes()

    def make(spread, scripts, **fields):
        trials.append(Trial(attempt, spread, scripts, **fields))
        return trials[-1]

    thread = threading.Thread(target=relay)
    thread.start()
    yield make
    done.set()
    thread.join()


@pytest.fixture(params=["SHARED_FILES", "APART"])
def spread_trial(request, make_trial):
    return lambda scripts, **fields: make_trial(request.param, scripts, **fields)


def test_replicas_wait_for_each_other_and_reach_each_other(spread_trial, kriger):
    kriger.write(
        "meet.py",
        """
        import os, socket, sys, time
        host, port = os.environ["ALL"].split()[1].split(":")
        if sys.argv[1] == "listen":
            print(socket.create_server((host, int(port))).accept()[0].recv(9).decode())
        else:
            while (peer := socket.socket()).connect_ex((host, int(port))):
                time.sleep(0.01)
            peer.send(host.encode())
        """,
    )
    trial = spread_trial(
        {
            "chief": f"{sys.executable} -S meet.py call; kriger report a=1",
            "worker-0": f"{sys.executable} -S meet.py listen; kriger report a=2",
            "worker-1": "echo a=3",
        }
    )
    trial.start(0)
    wait_until(lambda: trial.chief.entries("activity"))
    trial.start(2)
    wait_until(lambda: len(trial.chief.entries("activity")) == 2)
    assert trial.chief.entries("activity") == [
        "waiting for worker-0 and worker-1",
        "waiting for worker-0",
    ]
    assert not trial.chief.printed()
    trial.start(1)
    assert trial.end() == "exit_code: 0"
    assert sorted(trial.chief.printed()) == ["[worker-0] 127.0.0.2", "[worker-1] a=3"]
    assert "] worker-0 exited with code 0" in trial.chief.log()
    (report,) = trial.chief.entries("report")
    assert report.measurement.metrics == {"a": 1}


def test_a_stop_ends_the_wait_which_no_time_out_does(spread_trial):
    trial = spread_trial(dict.fromkeys(["chief", "a", "b"], "echo ran"), timeout=0.001)
    supervisors = trial.start(0, 1)
    wait_until(lambda: "waiting for b" in trial.chief.entries("activity"))
    trial.chief.stop()
    assert trial.chief.end() == "cause: STOPPED"
    assert [supervisor.wait(120) for supervisor in supervisors] == [0, 0]
    assert not trial.chief.printed()


def test_a_replica_that_ends_while_it_waits_ends_the_wait(spread_trial):
    trial = spread_trial(dict.fromkeys(["chief", "a", "b"], "echo ran"))
    _, second = trial.start(0, 1)
    wait_until(lambda: "waiting for b" in trial.chief.entries("activity"))
    second.terminate()
    assert (
        trial.chief.end() == 'cause: LOST detail: "a: its supervisor received SIGTERM"'
    )


@pytest.mark.parametrize("chief", [FOREVER, f"{until('failed')}; sleep 0.2; exit 1"])
def test_the_replica_that_fails_first_is_blamed(spread_trial, chief):
    # It is gone once its parent has reaped it.
    mark = "(while kill -0 $$; do sleep 0.01; done; touch failed) 2>/dev/null &"
    trial = spread_trial(
        {
            "chief": chief,
            "worker-0": "true",
            "worker-1": f"{mark} echo 'KeyError: 1' >&2; exit 3",
        }
    )
    trial.start()
    assert trial.end() == 'exit_code: 3 detail: "worker-1 failed: KeyError: 1"'


def test_a_lost_replica_outweighs_the_failure_that_it_causes(spread_trial):
    trial = spread_trial(
        {
            "chief": f"{until('gone')}; exit 1",
            "worker-0": f"trap 'touch gone; sleep 0.3; exit 0' TERM; {FOREVER}",
        }
    )
    _, worker = trial.start()
    trial.chief.await_line("[worker-0] ready")
    worker.terminate()
    assert trial.end() == (
        'cause: LOST exit_code: 0 detail: "worker-0: its supervisor received SIGTERM"'
    )


def test_a_replica_that_runs_out_of_memory_gives_the_cause(
    spread_trial, in_small_group
):
    trial = spread_trial({"chief": FOREVER, "worker-0": "exec tail /dev/zero"})
    trial.start(0)
    trial.start(1, under=in_small_group)
    assert trial.end() == 'cause: OUT_OF_MEMORY signal: 9 detail: "worker-0 failed"'


def test_after_the_chief_servers_end_at_once_and_workers_finish(spread_trial, kriger):
    trial = spread_trial(
        {
            "chief": until("serving"),
            "ps": f"trap 'touch ended; exit 1' TERM; touch serving; {FOREVER}",
            "worker-0": f"{until('ended')}; sleep 0.7; touch shard; echo saved; exit 1",
        },
        upload={"command": ["sh", "-c", f"ls {kriger.folder}/shard"]},
    )
    trial.start()
    assert trial.end() == "exit_code: 0"
    assert trial.chief.printed()[-2:] == ["[worker-0] saved", f"{kriger.folder}/shard"]


def test_a_worker_that_never_ends_is_ended(spread_trial):
    trial = spread_trial(
        {"chief": until("deaf"), "worker-0": "trap '' TERM; touch deaf; sleep 999"},
        grace_period=0.1,
    )
    trial.start()
    assert trial.end() == "exit_code: 0"
    assert "worker-0 was killed by SIGKILL" in trial.chief.log()


def test_a_time_out_reaches_all(spread_trial):
    trial = spread_trial({"chief": FOREVER, "worker-0": FOREVER}, timeout=0.5)
    trial.start()
    assert trial.end() == "cause: TIMED_OUT signal: 15"
    assert "worker-0 was killed by SIGTERM" in trial.chief.log()


def test_with_shared_files_the_chief_makes_them_for_all(make_trial, kriger):
    kriger.write("snapshot/code", "code\n")
    work, cache = kriger.folder / "trial/.work", kriger.folder / "cache"
    trial = make_trial(
        "SHARED_FILES",
        {
            "chief": "true",
            "worker-0": f"cat code {cache}/made; mkdir out; : >out/shard",
        },
        preparations=[{"folder": cache, "files": [{"path": "made", "content": "m"}]}],
        workspace={
            "snapshot": kriger.folder / "snapshot",
            "folder": work,
            "kept_folder": kriger.folder / "trial/.kept",
        },
        working_dir=work,
        output_dir="out",
    )
    trial.start(1)
    wait_until((trial.chief.folder / "notes/replica-1").exists)
    assert not cache.exists()
    assert not work.exists()
    (duplicate,) = trial.start(1)
    assert duplicate.wait(120) == 0
    trial.start(0)
    assert trial.end() == "exit_code: 0"
    assert trial.chief.printed() == ["[worker-0] code", "[worker-0] m"]
    assert (kriger.folder / "trial/shard").exists()


@pytest.mark.parametrize("killed", [0, 1])
def test_with_shared_files_a_sudden_death_is_noticed(make_trial, killed):
    script = "echo $$; exec sleep 999"
    trial = make_trial("SHARED_FILES", {"chief": script, "worker-0": script})
    supervisors = trial.start()
    wait_until(lambda: len(trial.chief.printed()) == 2)
    supervisors[killed].kill()
    assert supervisors[1 - killed].wait(120) == 0
    os.kill(int(sorted(trial.chief.printed())[killed].split()[-1]), signal.SIGKILL)
    if killed:
        assert trial.end() == (
            'cause: LOST detail: "worker-0: its supervisor has vanished"'
        )


def test_a_replica_does_not_outlive_its_attempt(make_trial):
    trial = make_trial("SHARED_FILES", {"chief": "true", "worker-0": "true"})
    (worker,) = trial.start(1)
    wait_until((trial.chief.folder / "notes/replica-1").exists)
    trial.chief.folder.rename(trial.chief.folder.with_name("removed"))
    # Nobody hears of its end but its engine.
    assert worker.wait(120) == 1
    assert "cannot write" in worker.stderr.read()


def test_apart_each_prepares_and_is_blamed_for_it(make_trial, kriger):
    step = {"command": ["sh", "-c", "echo no wheel; exit 1"]}
    cache = {"activity": "installing", "folder": kriger.folder / "c", "steps": [step]}
    trial = make_trial("APART", {"chief": "true", "a": "true"}, preparations=[cache])
    trial.start(1)
    assert trial.runs[1].end().startswith("cause: NOT_PREPARED")
    kriger.write("c/file", "")
    kriger.write("c.ready", "")
    trial.start(0)
    assert trial.end() == (
        r'cause: NOT_PREPARED detail: "a: installing failed: sh exited with code 1:\n'
        'no wheel"'
    )
    assert trial.chief.printed() == ["[a] no wheel"]
