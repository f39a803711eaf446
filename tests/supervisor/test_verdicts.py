"""Reports and their verdicts, for trials that cannot call the server."""

import math
import os
import sys

import pytest

from support.paths import PROGRAM, ROOT
from support.waiting import wait_until

FALLBACK = ROOT / "src/job/python/fallback"
PYTHON = """
import sys, kriger
assert hasattr(kriger, "Client") == (sys.argv[1] == "real")
name, value = sys.argv[2].split("=")
print("stop" * kriger.report({name: float(value)}, step=int(sys.argv[4])))
"""
# Each takes NAME=VALUE --step N.
REPORTERS = {
    "program": f"{PROGRAM} report",
    "program's stand-in": "kriger report",
    "package": f"{sys.executable} -S report.py real",
    "package's stand-in": f"{sys.executable} -S report.py stand-in",
}


@pytest.fixture(params=REPORTERS)
def reporting(request, attempt, kriger):
    """Starts a script in which `say NAME=VALUE STEP` prints the verdict."""
    kriger.write("report.py", PYTHON)
    installed = f":{ROOT}/python" if request.param == "package" else ""

    def start(script):
        say = f'say() {{ echo "$2 [$({REPORTERS[request.param]} $1 --step $2)]"; }}'
        run = attempt(
            f"{say}\n{script}",
            answered_metric="loss",
            environment=[
                "KRIGER_TRIAL_NAME=studies/s/trials/1",
                "PYTHONDONTWRITEBYTECODE=1",
                f"PYTHONPATH={FALLBACK}{installed}",
            ],
        )
        run.start()
        return run

    return start


def answer(run, number, verdict):
    reports = wait_until(lambda: run.entries("report")[number - 1 :])
    run.write_note("answer", f"{reports[0].request_id} {verdict}")


def test_a_report_gets_its_own_verdict_and_a_stop_stands(reporting, kriger):
    run = reporting(
        """say loss=3 1; say loss=nan 2
        until test -e go; do sleep 0.01; done; say other=1 3; say loss=1 4"""
    )
    answer(run, 1, "go")
    answer(run, 2, "stop")
    run.await_line("2 [stop]")
    answer(run, 2, "go")
    kriger.write("go", "")
    assert run.end() == "exit_code: 0"
    assert run.printed() == ["1 []", "2 [stop]", "3 [stop]", "4 [stop]"]
    measured = [report.measurement for report in run.entries("report")]
    assert [each.step for each in measured] == [1, 2, 3, 4]
    assert math.isnan(measured[1].metrics["loss"])


def test_the_answer_to_a_later_report_will_do(reporting):
    # A wait in vain would have used up the savings, and the third would not wait.
    run = reporting("say loss=1 1 & say loss=1 1; wait; say loss=1 2")
    answer(run, 2, "go")
    answer(run, 3, "stop")
    assert run.end() == "exit_code: 0"
    assert run.printed() == ["1 []", "1 []", "2 [stop]"]


def test_a_server_that_is_away_is_waited_for_once(reporting):
    ledger = 'cat "$KRIGER_REPORT_FILE.waits" || :; echo'
    run = reporting(
        f"""say other=1 1; test ! -e "$KRIGER_REPORT_FILE.waits"
        say loss=1 2; {ledger}; say loss=1 3; {ledger}"""
    )
    assert run.end() == "exit_code: 0"
    _, first, debt, second, later_debt = run.printed()
    assert (first, second) == ("2 []", "3 []")
    assert float(debt) == float(later_debt)


def test_no_report_is_thinned(attempt):
    line = '{"requestId": "%g", "metrics": {"loss": 1}}'
    run = attempt(f"seq -f '{line}' 3000 >$KRIGER_REPORT_FILE", answered_metric="loss")
    run.run()
    assert len({report.request_id for report in run.entries("report")}) == 3000


@pytest.fixture
def stand_in(kriger):
    link = kriger.folder / "kriger"
    link.symlink_to(PROGRAM.with_name("kriger-supervisor"))
    return link


@pytest.mark.parametrize(
    "words",
    [
        ["a=1", 'b"\\\t/é=-inf', "--step", "4"],
        ["--step=7", "a= 1e-5"],
        ["a=1", "--step", "-1"],
        ["a=1", "--step", "1.5"],
        ["a=1", "a=2"],
        ["a="],
        ["=1"],
        ["a"],
        [os.fsdecode(b"\xff=1")],
    ],
)
def test_the_stand_in_takes_what_the_program_takes(kriger, stand_in, words):
    def outcome(program):
        path = kriger.write("reports", "")
        trial = {"KRIGER_TRIAL_NAME": "studies/s/trials/1", "KRIGER_REPORT_FILE": path}
        result = kriger.run([program, "report", *words], check=False, env=trial)
        complaint = result.stderr.partition("\n")[0].rpartition(": ")[2]
        return result.returncode, complaint[-15:], path.read_text().partition(",")[2]

    assert outcome(stand_in) == outcome(PROGRAM)


def test_the_stand_ins_say_what_they_lack(kriger, stand_in):
    assert kriger.run([stand_in, "report", "a=1"]).stdout == ""
    refusal = kriger.run([stand_in, "trials", "s"], check=False)
    assert refusal.returncode == 2
    assert "has no other command" in refusal.stderr
    script = "import kriger; assert kriger.report({'a': 1}) is False; kriger.Client"
    refusal = kriger.run(
        [sys.executable, "-BSc", script], check=False, env={"PYTHONPATH": FALLBACK}
    )
    assert "kriger.Client needs the kriger package" in refusal.stderr


def test_the_stand_in_gives_way_to_an_editable_installation(kriger):
    script = f"""if True:
        import importlib.machinery, sys
        class Editable:
            def find_spec(name, path, target=None):
                return importlib.machinery.PathFinder.find_spec(name, ["{ROOT}/python"])
        sys.meta_path.append(Editable)
        from kriger import Client"""
    kriger.run([sys.executable, "-BSc", script], env={"PYTHONPATH": FALLBACK})
