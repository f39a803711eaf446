"""Google's own VizierServiceClient, on a channel to Kriger."""

import math
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud.aiplatform_v1.services.vizier_service import (
    VizierServiceClient,
    transports,
)
from google.cloud.aiplatform_v1.types import study as types

from support.api import connect
from support.sweeps import column, create_study, write_sweep

PARENT = "projects/lab/locations/here"
STATE = types.Trial.State
LOSS = {"metric_id": "loss", "goal": "MINIMIZE"}
X = {"parameter_id": "x", "double_value_spec": {"min_value": 0, "max_value": 1}}


def client_of(address):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return VizierServiceClient(
        transport=transports.VizierServiceGrpcTransport(
            channel=grpc.insecure_channel(address, options),
            credentials=AnonymousCredentials(),
        )
    )


@pytest.fixture
def vizier(kriger):
    kriger("studies")
    return client_of(f"unix:{kriger.home}/kriger.sock")


def create(vizier, display_name="s", **spec):
    spec = {"metrics": [LOSS], "parameters": [X], **spec}
    study = {"display_name": display_name, "study_spec": spec}
    return vizier.create_study(parent=PARENT, study=study).name


def suggest(vizier, study, count=1, client="c"):
    request = {"parent": study, "suggestion_count": count, "client_id": client}
    return list(vizier.suggest_trials(request).result().trials)


def measurement(step=0, **metrics):
    listed = [{"metric_id": name, "value": value} for name, value in metrics.items()]
    return {"step_count": step, "metrics": listed}


def complete(vizier, trial, **metrics):
    last = measurement(**metrics) if metrics else None
    return vizier.complete_trial({"name": trial.name, "final_measurement": last})


def measure(vizier, trial, step, **metrics):
    request = {"trial_name": trial.name, "measurement": measurement(step, **metrics)}
    return vizier.add_trial_measurement(request)


def params(trial):
    return {parameter.parameter_id: parameter.value for parameter in trial.parameters}


def values(measured):
    return {metric.metric_id: metric.value for metric in measured.metrics}


def test_the_usual_loop_finds_the_minimum(kriger, vizier):
    # Vizier has no seeds. With a budget, the last trials surely polish.
    study = create(vizier, "My study / 1", study_stopping_config={"max_num_trials": 15})
    for _ in range(15):
        (trial,) = suggest(vizier, study)
        done = complete(vizier, trial, loss=(params(trial)["x"] - 0.3) ** 2)
        assert (trial.state, done.state) == (STATE.ACTIVE, STATE.SUCCEEDED)
    (best,) = vizier.list_optimal_trials(parent=study).optimal_trials
    assert params(best)["x"] == pytest.approx(0.3, abs=0.02)
    shown = kriger.json("best", "My-study-1")
    assert (best.id, values(best.final_measurement)) == (
        str(shown["id"]),
        shown["metrics"],
    )
    pager = vizier.list_trials({"parent": study, "page_size": 4})
    assert [int(trial.id) for trial in pager] == list(range(1, 16))


def conditional(name, values, **domain):
    return {
        "parent_categorical_values": {"values": values},
        "parameter_spec": {"parameter_id": name, **domain},
    }


RICH = {
    "metrics": [
        LOSS,
        {"metric_id": "gain", "goal": "MAXIMIZE"},
        {
            "metric_id": "ms",
            "goal": "MINIMIZE",
            "safety_config": {"safety_threshold": 20},
        },
    ],
    "parameters": [
        {
            "parameter_id": "opt",
            "categorical_value_spec": {
                "values": ["adam", "007", "null"],
                "default_value": "007",
            },
            "conditional_parameter_specs": [
                conditional(
                    "lr",
                    ["adam"],
                    scale_type="UNIT_LOG_SCALE",
                    double_value_spec={"min_value": 1e-5, "max_value": 0.01},
                ),
                conditional(
                    "lr",
                    ["007"],
                    scale_type="UNIT_LINEAR_SCALE",
                    double_value_spec={"min_value": 0.1, "max_value": 1},
                ),
            ],
        },
        {
            "parameter_id": "n",
            "scale_type": "UNIT_LINEAR_SCALE",
            "integer_value_spec": {"min_value": -3, "max_value": 0, "default_value": 0},
        },
        {
            "parameter_id": "b",
            "scale_type": "UNIT_LINEAR_SCALE",
            "discrete_value_spec": {"values": [0.5, 16]},
        },
    ],
    "algorithm": "RANDOM_SEARCH",
    "measurement_selection_type": "BEST_MEASUREMENT",
    "median_automated_stopping_spec": {},
    "study_stopping_config": {"max_num_trials": 40},
}


def test_a_rich_spec_reads_back_and_shapes_the_trials(vizier):
    study = create(vizier, **RICH)
    assert vizier.get_study(name=study).study_spec == types.StudySpec(RICH)
    ranges = {"adam": (1e-5, 0.01), "007": (0.1, 1)}
    trials = suggest(vizier, study, 30)
    for given in map(params, trials):
        assert given["n"] in range(-3, 1)
        assert ("lr" in given) == (given["opt"] in ranges)
        low, high = ranges.get(given["opt"], (0, 0))
        assert low <= given.get("lr", 0) <= high
    for trial, (loss, gain, ms) in zip(
        trials, [(1, 1, 5), (2, 2, 5), (3, 1, 5), (0, 9, 21)], strict=False
    ):
        complete(vizier, trial, loss=loss, gain=gain, ms=ms)
    assert [t.id for t in vizier.list_optimal_trials(parent=study).optimal_trials] == [
        "1",
        "2",
    ]

    chosen = {"opt": "007", "lr": 0.5, "n": -1, "b": 16}
    listed = [types.Trial.Parameter(parameter_id=k, value=v) for k, v in chosen.items()]
    made = vizier.create_trial(parent=study, trial=types.Trial(parameters=listed))
    assert (made.state, params(made)) == (STATE.REQUESTED, chosen)
    assert suggest(vizier, study, client="other")[0].name == made.name


def test_a_client_gets_its_pending_trials_back_even_after_a_crash(kriger, vizier):
    study = create(vizier)
    with ThreadPoolExecutor(4) as pool:
        shared = pool.map(lambda _: suggest(vizier, study, 2), range(4))
    assert [[trial.id for trial in trials] for trials in shared] == [["1", "2"]] * 4
    kriger.kill_server()
    kriger("studies")
    vizier = client_of(f"unix:{kriger.home}/kriger.sock")
    assert [t.id for t in suggest(vizier, study, client="other")] == ["3"]
    first, *_ = trials = suggest(vizier, study, 3)
    assert [(t.id, t.client_id) for t in trials] == [("1", "c"), ("2", "c"), ("4", "c")]
    complete(vizier, first, loss=1)
    assert suggest(vizier, study)[0].id == "2"


def test_measurements_and_early_stopping(kriger, vizier):
    study = create(vizier, median_automated_stopping_spec={})

    def run(level):
        (trial,) = suggest(vizier, study)
        for step in range(20):
            measure(vizier, trial, step, loss=level + 1 / (1 + step))
            check = vizier.check_trial_early_stopping_state({"trial_name": trial.name})
            assert check.metadata.trial == trial.name
            if check.result().should_stop:
                assert vizier.stop_trial({"name": trial.name}).state == STATE.STOPPING
                break
        return complete(vizier, trial)

    for level in (0.4, 0.3, 0.2, 0.1):
        good = run(level)
    assert [m.step_count for m in good.measurements] == list(range(20))
    assert values(good.final_measurement) == {"loss": 0.1 + 1 / 20}
    bad = run(5)
    assert (bad.state, len(bad.measurements) < 20) == (STATE.SUCCEEDED, True)
    assert column(kriger, "state")[-1] == "STOPPED"


def test_a_final_measurement_from_an_earlier_step_is_the_result(kriger, vizier):
    (trial,) = suggest(vizier, create(vizier))
    measure(vizier, trial, 10, loss=5)
    measure(vizier, trial, 20, loss=4)
    final = {"step_count": 10, "metrics": [{"metric_id": "loss", "value": 1}]}
    ended = vizier.complete_trial({"name": trial.name, "final_measurement": final})
    assert values(ended.final_measurement) == {"loss": 1}
    assert column(kriger, "objective") == [1]


def test_trials_that_fail_stop_or_are_deleted(vizier):
    study = create(vizier)
    broken, silent, diverged, stopped, deleted = suggest(vizier, study, 5)
    failure = {
        "name": broken.name,
        "trial_infeasible": True,
        "infeasible_reason": "no room",
    }
    assert vizier.complete_trial(failure).infeasible_reason == "no room"
    assert complete(vizier, silent).state == STATE.INFEASIBLE
    assert complete(vizier, diverged, loss=math.nan).state == STATE.INFEASIBLE
    vizier.stop_trial({"name": stopped.name})
    assert values(complete(vizier, stopped, loss=2).final_measurement) == {"loss": 2}
    with pytest.raises(exceptions.FailedPrecondition, match="already ended"):
        complete(vizier, broken, loss=1)
    vizier.delete_trial(name=deleted.name)
    with pytest.raises(exceptions.NotFound):
        vizier.get_trial(name=deleted.name)
    past = types.Trial(
        parameters=[types.Trial.Parameter(parameter_id="x", value=0.5)],
        final_measurement=measurement(7, loss=1),
    )
    assert (
        vizier.create_trial(parent=study, trial=past).final_measurement.step_count == 7
    )
    assert [t.id for t in vizier.list_trials(parent=study)] == ["1", "2", "3", "4", "6"]


def test_an_infeasible_trial_from_elsewhere_was_never_queued(vizier, kriger):
    study = create(vizier)
    given = types.Trial(
        parameters=[types.Trial.Parameter(parameter_id="x", value=0.5)],
        state=STATE.INFEASIBLE,
        infeasible_reason="no room",
    )
    made = vizier.create_trial(parent=study, trial=given)
    assert (made.state, made.infeasible_reason) == (STATE.INFEASIBLE, "no room")
    trial = connect(kriger).GetTrial(name="studies/s/trials/1")
    assert trial["origin"] == "ADDED"


def test_an_operation_can_be_fetched_and_a_spent_study_is_completed(vizier):
    study = create(vizier, study_stopping_config={"max_num_trials": 1})
    request = {"parent": study, "suggestion_count": 1, "client_id": "c"}
    operation = vizier.suggest_trials(request)
    assert operation.metadata.client_id == "c"
    assert (
        vizier.get_operation({"name": operation.operation.name}) == operation.operation
    )
    complete(vizier, operation.result().trials[0], loss=1)
    response = vizier.suggest_trials(request).result()
    assert (len(response.trials), response.study_state) == (
        0,
        types.Study.State.COMPLETED,
    )


def test_studies_are_found_within_their_parent(kriger, vizier):
    create_study(kriger)
    study = create(vizier)
    assert study == f"{PARENT}/studies/s-2"
    assert vizier.lookup_study({"parent": PARENT, "display_name": "s"}).name == study
    assert [s.name for s in vizier.list_studies(parent=PARENT)] == [study]
    assert not list(vizier.list_studies(parent="projects/other/locations/here"))
    assert suggest(vizier, f"{PARENT}/studies/s")[0].id == "1"
    with pytest.raises(exceptions.AlreadyExists):
        create(vizier)
    with pytest.raises(exceptions.NotFound):
        vizier.delete_study(name=study.replace("lab", "other"))
    vizier.delete_study(name=study)
    assert [s["name"] for s in kriger.json("studies")] == ["s"]


def test_mistakes_are_named(kriger, vizier):
    backwards = {
        "parameter_id": "x",
        "double_value_spec": {"min_value": 2, "max_value": 1},
    }
    with pytest.raises(exceptions.InvalidArgument, match="minValue"):
        create(vizier, parameters=[backwards])
    with pytest.raises(exceptions.InvalidArgument, match="projects/P/locations/L"):
        vizier.get_study(name="studies/s")
    kriger("run", write_sweep(kriger, "print('loss=1')", maxTrials=1))
    with pytest.raises(exceptions.FailedPrecondition, match="has a job"):
        suggest(vizier, f"{PARENT}/studies/s")


def test_over_tcp_it_needs_a_token_with_the_role(kriger):
    vizier = client_of(
        kriger("serve", "--detach", "--listen", "127.0.0.1:0").stdout.strip()
    )
    token = kriger("token", "create", "ada", "--role", "ask-tell").stdout.strip()
    metadata = [("authorization", f"Bearer {token}")]
    with pytest.raises(exceptions.Unauthenticated):
        create(vizier)
    study = {"display_name": "s", "study_spec": {"metrics": [LOSS], "parameters": [X]}}
    name = vizier.create_study(parent=PARENT, study=study, metadata=metadata).name
    with pytest.raises(exceptions.PermissionDenied):
        vizier.delete_study(name=name, metadata=metadata)
