"""`kriger.minimize`, in a script as a notebook's cell would have it."""

import json
import sys
import textwrap

import pytest

from support.sweeps import column


@pytest.fixture
def cell(kriger):
    """Runs code, and gives what it passes to `show`."""

    def run(code, **options):
        prelude = "import json, kriger\nshow = lambda *v: print(json.dumps(v))\n"
        result = kriger.run(
            [sys.executable, "-c", prelude + textwrap.dedent(code)], **options
        )
        return json.loads(result.stdout) if result.returncode == 0 else result.stderr

    return run


@pytest.mark.parametrize("signature", ["lr: (lr", "p: (p['lr']", "**p: (p['lr']"])
def test_it_starts_a_server_and_finds_the_minimum(kriger, cell, signature):
    lr, loss, count = cell(f"""
        f = lambda {signature} - 0.01) ** 2
        space = {{"lr": kriger.Double(1e-4, 0.1, log=True)}}
        best = kriger.minimize(f, space, trials=20, seed=1)
        show(best.params["lr"], best.objective, len(best.study.trials()))
    """)
    assert (lr, count) == (pytest.approx(0.01, rel=0.1), 20)
    assert loss == kriger.json("best", "study")["objective"] == (lr - 0.01) ** 2


def test_every_kind_of_parameter_reaches_the_function_as_given(cell):
    seen, best, columns = cell("""
        import math
        objects = [math.sin, None, (1, 2), lambda: 1, lambda: 2]
        space = {
            "f": kriger.Categorical(objects, default=None),
            "n": kriger.Integer(2, 8, step=2, when={"f": [math.sin, (1, 2)]}),
            "b": kriger.Discrete([64, 16], log=True),
            "amp": kriger.Boolean(default=True),
            "opt": ["007", "true"],
        }
        seen = []
        def score(f, b, amp, opt, n=0):
            seen.append([getattr(f, "__name__", f), n, b, amp, opt])
            return {"score": n + b, "other": 1}
        best = kriger.maximize(score, space, 40, seed=1, verbose=False)
        columns = list(best.study.to_dataframe())
        show(seen, best.params["f"] in (math.sin, (1, 2)), columns)
    """)
    assert (seen[0][0], seen[0][3], best) == (None, True, True)
    for f, n, b, amp, opt in seen:
        assert n in ((2, 4, 6, 8) if f in ("sin", [1, 2]) else (0,))
        assert (repr(b), type(amp), opt) in [
            (x, bool, y) for x in ("16", "64") for y in ("007", "true")
        ]
    assert {"params.n", "metrics.other", "objective", "end_time"} <= set(columns)


def test_failures_teach_it_but_a_bug_is_raised_and_forgotten(kriger, cell):
    call = "kriger.minimize(f, {'x': kriger.Double(0, 1)}, %d, name='s', seed=1)"
    assert "NameError" in cell("f = lambda x: typo\n" + call % 10, check=False)
    assert column(kriger, "discarded") == [True] * 3
    mended = "f = lambda x: 1 - x if x < 0.7 else 1 / 0\n"
    for budget in (10, 25):
        (x,) = cell(f"{mended}show({call % budget}.params['x'])")
    assert x == pytest.approx(0.7, abs=0.05)
    assert len(column(kriger, "id")) == 28
    assert "ZeroDivisionError: division by zero" in column(kriger, "reason")


def test_an_interrupted_trial_runs_again_and_reports_can_stop_one(kriger, cell):
    code = """
        def f(x):
            if INTERRUPTS:
                raise KeyboardInterrupt
            for step in range(1, 21):
                if kriger.report({"loss": x + 1 / step}, step):
                    return
        rule = {"algorithm": "RANDOM_SEARCH", "earlyStopping": {"rule": "MEDIAN"}}
        space = {"x": kriger.Double(0, 9)}
        best = kriger.minimize(f, space, 12, name="s", seed=1, hyperparameters=rule)
        show(best.step)
    """
    assert "KeyboardInterrupt" in cell(code.replace("INTERRUPTS", "1"), check=False)
    assert column(kriger, "state") == ["QUEUED"]
    assert cell(code.replace("INTERRUPTS", "0")) == [20]
    assert set(column(kriger, "state")) == {"SUCCEEDED", "STOPPED"}


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("{'x': (0, 1)}", "x must be a list, or a kriger.Double"),
        ("{}", "no parameters"),
        ("{'x': kriger.Double(0, 1, log=True)}", "minValue"),
        ("{'x': kriger.Boolean(when={'y': 1})}", "y, which is not in the space"),
        ("{'x': kriger.Double(1, 2)}", "can win"),
    ],
)
def test_mistakes_are_named(cell, space, cause):
    assert cause in cell(
        f"kriger.minimize(lambda x: float('nan'), {space}, 2)", check=False
    )


def test_a_dataframe_has_typed_columns_even_without_trials(cell):
    empty, rows, types = cell("""
        params = [dict(parameterName="n", type="INTEGER", minValue=0, maxValue=9)]
        block = dict(hyperparameterMetricTag="loss", maxTrials=5, params=params)
        study = kriger.Client().create_study({"hyperparameters": block})
        empty = study.to_dataframe()
        study.add_trial({"n": 3}, {"loss": 0.5}, step=2)
        study.enqueue({"n": 4})
        frame = study.to_dataframe()
        some = frame[["state", "objective", "step", "params.n"]]
        kinds = [frame[c].dtype.kind for c in ("objective", "params.n", "end_time")]
        show(len(empty), json.loads(some.to_json(orient="index")), kinds)
    """)
    assert (empty, types) == (0, ["f", "i", "M"])
    assert rows == {
        "1": {"state": "SUCCEEDED", "objective": 0.5, "step": 2, "params.n": 3},
        "2": {"state": "QUEUED", "objective": None, "step": None, "params.n": 4},
    }
