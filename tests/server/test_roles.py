"""Tokens with roles: what each may do, and how they are made and revoked."""

import base64
import json
import time

import grpc
import pytest

from support.api import Api, refusal
from support.dashboard import Dashboard
from support.sweeps import column, config, create_study, write_sweep

READS = [
    "GetStudy",
    "ListStudies",
    "WatchStudy",
    "ExplainStudy",
    "PredictSlices",
    "PredictContour",
    "GetTrial",
    "ListTrials",
    "ListBestTrials",
    "ListConfirmations",
    "StreamLogs",
    "ListArtifacts",
    "ReadArtifact",
    "ExportStudy",
    "TabulateTrials",
    "BatchGetTrials",
    "GetServerInfo",
]
ASKS = [
    "CreateStudy",
    "PreviewStudy",
    "SuggestTrials",
    "AddTrial",
    "ReportMetric",
    "CompleteTrial",
    "RenewLease",
    "ReleaseTrial",
    "StopTrial",
    "ConfirmTrials",
    "StopStudy",
    "ResumeStudy",
]
ALLOWED = {
    "read": READS,
    "ask-tell": READS + ASKS,
    "worker": ["CheckIn", "Relay", "GetServerInfo"],
}
SERVICES = ["v1.Tuner", "v1.Admin", "v1.Dashboard", "internal.Workers"]


@pytest.fixture
def address(kriger):
    return kriger("serve", "--detach", "--listen", "127.0.0.1:0").stdout.strip()


@pytest.fixture
def holder(kriger, address):
    """Makes a token, and gives the variables of whoever holds it."""

    def make(role, *flags):
        made = kriger("token", "create", "ada", "--role", role, *flags)
        return {"KRIGER_ADDRESS": address, "KRIGER_TOKEN": made.stdout.strip()}

    return make


def code_of(call):
    try:
        list(call())
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


@pytest.mark.parametrize("role", ALLOWED)
def test_a_role_makes_its_own_calls_and_no_other(address, holder, role):
    token = holder(role)["KRIGER_TOKEN"]
    allowed = []
    for service in SERVICES:
        api = Api(address, token, f"kriger.{service}")
        for method in api.methods():
            if code_of(getattr(api, method)) != "PERMISSION_DENIED":
                allowed.append(method)
    assert sorted(allowed) == sorted(ALLOWED[role])


def test_ask_tell_runs_a_study_without_a_job(kriger, holder):
    env = holder("ask-tell")
    kriger("create", kriger.write("ask.yaml", config()), env=env)
    trial = kriger.json("ask", "s", env=env)
    kriger("tell", "s", trial["id"], "loss=0.5", env=env)
    assert kriger.json("best", "s", env=env)["objective"] == 0.5
    refused = kriger("delete", "s", env=env, check=False)
    assert refused.returncode == 1
    assert (
        "needs the role admin, and the token ada has the role ask-tell"
        in refused.stderr
    )


def test_ask_tell_can_neither_submit_a_job_nor_steer_one(kriger, address, holder):
    api = Api(address, holder("ask-tell")["KRIGER_TOKEN"])
    kriger("run", write_sweep(kriger, "print('loss=1')", maxTrials=1))
    secret = kriger.write("secret.yaml", "hidden: [\n")
    job = {"command": ["true"], "executor": {"podTemplate": str(secret)}}

    def as_file(content):
        return {"content": base64.b64encode(json.dumps(content).encode()).decode()}

    study, trial = {"parent": "studies/s"}, {"name": "studies/s/trials/1"}
    for call, fields in [
        (api.CreateStudy, {"config": config({"command": ["dHJ1ZQ=="]})}),
        (api.CreateStudy, {"configFile": as_file(config(job))}),
        (api.PreviewStudy, {"configFile": as_file(config(job))}),
        (api.CreateStudy, {"configFile": as_file(config()), "command": ["dHJ1ZQ=="]}),
        (
            api.CreateStudy,
            {"configFile": as_file(config()), "overrides": ["job.command=true"]},
        ),
        (api.SuggestTrials, study),
        (api.AddTrial, study),
        (api.ConfirmTrials, study),
        (api.ReportMetric, trial),
        (api.CompleteTrial, trial),
        (api.StopTrial, trial),
        (api.StopStudy, {"name": "studies/s"}),
        (api.ResumeStudy, {"name": "studies/s"}),
    ]:
        code, message = refusal(call, **fields)
        assert (code, "runs commands" in message) == ("PERMISSION_DENIED", True), fields
    assert [s["name"] for s in kriger.json("studies")] == ["s"]


def test_ask_tell_is_enough_for_python(kriger, holder):
    program = """
        import kriger, optuna
        space = {"x": kriger.Double(0, 1)}
        for trials in (2, 4):
            kriger.minimize(lambda x: x, space, trials=trials, name="s")
        study = optuna.create_study(sampler=kriger.optuna.KrigerSampler(trials=2))
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=5)
    """
    kriger.run(["python", kriger.write("tune.py", program)], env=holder("ask-tell"))
    studies = [(s["state"], s["counts"]["succeeded"]) for s in kriger.json("studies")]
    assert studies == [("COMPLETED", 4), ("STOPPED", 4)]


def test_ask_tell_cannot_have_a_file_read_as_a_warm_start(kriger, address, holder):
    api = Api(address, holder("ask-tell")["KRIGER_TOKEN"])
    warm = config(warmStart=[str(kriger.write("secret.csv", "hidden"))])
    file = {"content": base64.b64encode(json.dumps(warm).encode()).decode()}
    for call in (api.CreateStudy, api.PreviewStudy):
        for fields in ({"config": warm}, {"configFile": file}):
            code, message = refusal(call, **fields)
            assert (code, "hidden" in message) == ("PERMISSION_DENIED", False)
            assert "warmStart" in message


def test_a_worker_needs_no_more_than_its_role(kriger, holder):
    kriger.popen("worker", "--dir", kriger.folder / "w", env=holder("worker"))
    job = {"executor": "worker"}
    kriger("run", write_sweep(kriger, "print('loss=1')", job, maxTrials=1))
    assert column(kriger, "state") == ["SUCCEEDED"]


def test_a_token_is_stored_hashed_outlives_the_server_and_can_be_revoked(
    kriger, address, holder
):
    env = holder("admin")
    create_study(kriger)
    kriger.kill_server()
    kriger("serve", "--detach", "--listen", address)
    kriger("stop", "s", env=env)
    (listed,) = kriger.json("token", "list", env=env)
    assert (listed["name"], listed["role"], listed["expireTime"]) == (
        "ada",
        "admin",
        None,
    )
    secret = env["KRIGER_TOKEN"].encode()
    files = [path for path in kriger.home.rglob("*") if path.is_file()]
    assert not [path for path in files if secret in path.read_bytes()]

    stream = Api(address, env["KRIGER_TOKEN"]).WatchStudy(name="studies/s")
    next(stream)
    kriger("token", "revoke", "ada")
    kriger("resume", "s")
    assert code_of(lambda: stream) == "UNAUTHENTICATED"
    for _ in range(2):
        assert "revoked" in kriger("studies", env=env, check=False).stderr
        kriger.kill_server()
        kriger("serve", "--detach", "--listen", address)
    log = (kriger.home / "server.log").read_text()
    assert "the token ada calls StopStudy on studies/s" in log
    assert "refused ipv4:127.0.0.1" in log


def test_a_token_expires(kriger, holder):
    env = holder("read", "--expires", "0.001s")
    time.sleep(0.01)
    assert "the token ada has expired" in kriger("studies", env=env, check=False).stderr
    assert "(expired)" in kriger("token", "list").stdout


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("create ada --role read", 1, "a token named ada exists"),
        ("create bob", 2, "--role read, ask-tell, worker or admin"),
        ("create b/b --role read", 2, "cannot name a token"),
        ("revoke bob", 1, "no token named 'bob'"),
        ("revoke", 2, "needs the token's NAME"),
        ("list --role read", 2, "list takes no --role"),
        ("make", 2, "create, list or revoke"),
    ],
)
def test_mistakes_are_named(kriger, holder, words, code, cause):
    holder("read")
    result = kriger("token", *words.split(), check=False)
    assert (result.returncode, cause in result.stderr) == (code, True), result.stderr


def test_a_readers_link_to_the_dashboard_has_their_own_token(kriger, holder):
    env = holder("read")
    create_study(kriger)
    assert "role admin" in kriger("dashboard", env=env, check=False).stderr
    dashboard = Dashboard(kriger)
    link = kriger("dashboard", "--no-open", env=env).stdout.strip()
    assert link == f"{dashboard.url}#/?token={env['KRIGER_TOKEN']}"
    dashboard.token = env["KRIGER_TOKEN"]
    assert dashboard.GetStudy(name="studies/s")["state"] == "ACTIVE"
    with dashboard.send("/v1/StopStudy", '{"name": "studies/s"}') as response:
        assert response.status == 403
