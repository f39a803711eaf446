"""A supervisor away from the server: in an image, a batch job or a worker."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.waiting import wait_until

FOREVER = "echo ready; while :; do sleep 0.01; done"


@pytest.fixture
def as_first_process():
    """What runs a command as process 1, with a user id that has no name."""
    words = ["bwrap", "--unshare-user", "--uid", "54321", "--unshare-pid"]
    words += ["--as-pid-1", "--die-with-parent", "--dev-bind", "/", "/"]
    words += ["--proc", "/proc"]
    if subprocess.run(["env", *words, "true"], check=False).returncode != 0:
        pytest.skip("bubblewrap does not work here")
    return words


def test_the_environment_is_laid_over_the_sites(attempt, kriger):
    show = 'echo "$KEPT|$FULL|$EMPTY|$MIDDLE|${NONE-unset}|${KRIGER_TOKEN-unset}"'
    run = attempt(
        f'{show}; echo "$PATH"',
        environment=[
            "FULL=a:{kriger.inherited}",
            "EMPTY={kriger.inherited}:b",
            "MIDDLE=c:{kriger.inherited}:d",
            "NONE={kriger.inherited}",
            "PATH=/first:{kriger.inherited}",
        ],
        replicas=[{"name": "chief", "environment": ["FULL={kriger.inherited}:r"]}],
        preparations=[
            {
                "folder": kriger.folder / "cache",
                "steps": [
                    {
                        "command": ["sh", "-c", show],
                        "environment": ["FULL=s:{kriger.inherited}"],
                    }
                ],
            }
        ],
    )
    site = {"KEPT": "k", "FULL": "f", "EMPTY": "", "KRIGER_TOKEN": "t", "PATH": None}
    assert run.run(env=site) == "exit_code: 0"
    assert run.printed() == [
        "k|s:a:f|b|c:d|unset|unset",
        "k|a:f:r|b|c:d|unset|unset",
        "/first:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:"
        f"{run.folder}/bin",
    ]


def test_paths_start_from_the_supervisors_folder(attempt, kriger):
    run = attempt("mkdir out; pwd >out/where", output_dir="out")
    assert run.run() == "exit_code: 0"
    assert (kriger.folder / "trial/where").read_text() == f"{kriger.folder}\n"


@pytest.mark.parametrize("engine_mounts_output", [False, True])
def test_mounts_are_links_in_an_image(
    attempt, kriger, as_first_process, engine_mounts_output
):
    trial, ml = kriger.folder / "trial", kriger.folder / "ml"
    kriger.write("data/rows.csv", "rows\n")
    kriger.write("trial/logs/old", "")
    (trial / "tensorboard").symlink_to("logs")  # A lost attempt's.
    mounts = {
        "output/tensorboard": trial / "logs",
        "output/model": trial / "model",
        "output/checkpoints": trial / "saved",
        "output": trial,
        "usercode": "",
        "input/data/train/rows.csv": kriger.folder / "data/rows.csv",
    }
    run = attempt(
        f"""pwd; cd {ml}; cat input/data/train/rows.csv
        cd output; touch beside model/m tensorboard/t checkpoints/c""",
        is_in_image=True,
        folders=[trial / name for name in ("model", "saved", "checkpoints")],
        mounts=[{"source": s, "target": ml / t} for t, s in mounts.items()],
    )
    engine = ["--bind", trial, ml / "output"] if engine_mounts_output else []
    assert run.run(under=[*as_first_process, *engine]) == "exit_code: 0"
    assert run.printed() == [f"{ml}/usercode", "rows"]
    assert sorted(str(path.relative_to(trial)) for path in trial.rglob("*")) == [
        *("beside", "logs", "logs/old", "logs/t", "model", "model/m"),
        *("saved", "saved/c"),
    ]


def test_it_may_be_process_1_and_a_user_without_a_name(attempt, as_first_process):
    run = attempt(
        f"""touch ~/.cache; {sys.executable} -c 'import getpass; getpass.getuser()'
        (setsid sleep 999 &); echo $PPID; {FOREVER}""",
        is_in_image=True,
    )
    site = {"HOME": "/", "USER": None, "LOGNAME": None}
    engine = run.start(under=as_first_process, env=site)
    run.await_line("ready")
    children = Path(f"/proc/{engine.pid}/task/{engine.pid}/children")
    os.kill(int(children.read_text()), signal.SIGTERM)
    assert (
        run.end() == 'cause: LOST signal: 15 detail: "its supervisor received SIGTERM"'
    )
    assert run.printed()[0] == "1"
    assert (run.folder / "home/.cache").exists()


def test_containers_take_turns_at_a_cache(attempt, kriger, as_first_process):
    cache = kriger.folder / "cache"
    step = f"echo ready; until test -e {kriger.folder}/go; do sleep 0.01; done"
    preparation = {
        "activity": "filling",
        "folder": cache,
        "steps": [{"command": ["sh", "-c", f"{step}; echo >>{cache}/fills"]}],
    }
    killed, *others = (attempt("true", preparations=[preparation]) for _ in range(3))
    engine = killed.start(under=as_first_process)
    killed.await_line("ready")
    for other in others:
        other.start(under=as_first_process)
        wait_until(lambda run=other: run.entries("activity"))
        assert other.entries("activity") == [
            "waiting for another trial to finish filling"
        ]
    engine.kill()
    wait_until(lambda: any(other.printed() for other in others))
    kriger.write("go", "")
    assert [other.end() for other in others] == ["exit_code: 0"] * 2
    assert sorted(other.printed() for other in others) == [[], ["ready"]]
    assert (cache / "fills").read_text() == "\n"


def test_a_lease_that_runs_out_cuts_the_grace_period_and_the_upload(attempt, kriger):
    run = attempt(
        "trap '' TERM; sleep 999",
        lease=2,
        upload={"command": ["touch", kriger.folder / "uploaded"]},
    )
    assert run.run().startswith(
        'cause: PREEMPTED signal: 9 detail: "its worker could not renew its lease"'
    )
    assert not (kriger.folder / "uploaded").exists()


def test_a_lease_is_renewed_by_its_note(attempt):
    run = attempt("sleep 4", lease=4)
    supervisor = run.start()
    wait_until(lambda: run.write_note("lease", "") or supervisor.poll() is not None)
    assert run.end() == "exit_code: 0"


def test_an_exit_with_0_on_a_term_for_the_whole_job_is_no_success(attempt):
    # The supervisor gets its own as the command ends.
    run = attempt(f"trap 'kill $PPID; exit 0' TERM; {FOREVER}")
    run.start()
    run.await_line("ready")
    os.kill(wait_until(lambda: run.entries("started_pid"))[0], signal.SIGTERM)
    assert run.end() == (
        'cause: LOST exit_code: 0 detail: "its supervisor received SIGTERM"'
    )


HOG = "tail /dev/zero"


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        (f"exec {HOG}", "cause: OUT_OF_MEMORY signal: 9"),
        (f"({HOG} || :) 2>/dev/null; exit 3", "cause: OUT_OF_MEMORY exit_code: 3"),
        (f"{HOG} || :", "exit_code: 0"),
        ("kill -9 $$", "signal: 9"),
    ],
)
def test_running_out_of_memory(attempt, in_small_group, script, ending):
    assert attempt(script).run(under=in_small_group) == ending


def test_the_kernel_takes_the_trials_processes_first(attempt, in_small_group):
    run = attempt("cat /proc/$$/oom_score_adj; echo ready; sleep 999")
    supervisor = run.start(under=in_small_group)
    wait_until(lambda: run.entries("started_pid"))
    run.await_line("ready")
    own = Path(f"/proc/{supervisor.pid}/oom_score_adj").read_text()
    assert own == Path("/proc/self/oom_score_adj").read_text()
    assert int(run.printed()[0]) == min(int(own) + 1001, 1000)
    run.stop()
    run.end()


def test_a_strangers_lack_of_memory_is_not_the_trials(attempt, kriger, in_small_group):
    stranger = kriger.start(
        [*in_small_group, "sh", "-c", f"echo; read go; exec {HOG}"],
        stdin=subprocess.PIPE,
    )
    stranger.stdout.readline()
    run = attempt("echo ready; until test -e go; do sleep 0.1; done; exit 3")
    # Or the kernel would choose the trial.
    Path(f"/proc/{stranger.pid}/oom_score_adj").write_text("1000")
    run.start(under=in_small_group)
    run.await_line("ready")
    stranger.communicate("go\n")
    assert stranger.returncode == -signal.SIGKILL
    kriger.write("go", "")
    assert run.end() == 'exit_code: 3 detail: "ready"'
