"""One server to a home, and who may call it."""

import re

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from support.api import Api, connect, refusal
from support.sweeps import await_notes, column, write_sweep


def listen(kriger, **options):
    """Starts a server on a free port, and gives its address."""
    server = kriger.popen("serve", "--listen", "127.0.0.1:0", **options)
    for line in server.stderr:
        if found := re.search(r"127\.0\.0\.1:[1-9]\d*", line):
            return found[0]
    raise AssertionError("the server did not start")


def test_it_answers_health_checks(kriger):
    stub = health_pb2_grpc.HealthStub(connect(kriger).channel)
    status = stub.Check(health_pb2.HealthCheckRequest()).status
    assert status == health_pb2.HealthCheckResponse.SERVING


def test_the_home_is_private(kriger):
    kriger.home.chmod(0o755)
    kriger("studies")
    assert kriger.home.stat().st_mode & 0o777 == 0o700
    for name in ("kriger.sock", "kriger.db"):
        assert (kriger.home / name).stat().st_mode & 0o777 == 0o600


def test_a_second_server_names_the_first_and_leaves_it_alone(kriger):
    api = connect(kriger)
    pid = kriger.server_pid()
    second = kriger("serve", check=False)
    assert second.returncode == 1
    assert f"process {pid}" in second.stderr
    assert int(api.GetServerInfo()["pid"]) == pid
    assert int(connect(kriger).GetServerInfo()["pid"]) == kriger.server_pid() == pid


def test_tcp_needs_the_token_even_on_loopback(kriger):
    address = listen(kriger)
    token = (kriger.home / "token").read_text().strip()
    assert Api(address, token).ListStudies() == {}
    for wrong in (None, "guess", token[:-1]):
        api = Api(address, wrong)
        assert refusal(api.Shutdown)[0] == "UNAUTHENTICATED"
        assert (
            refusal(api.ReportMetric, name="studies/s/trials/1")[0] == "UNAUTHENTICATED"
        )


def test_a_taken_port_is_refused(kriger, tmp_path_factory):
    address = listen(kriger, env={"KRIGER_TOKEN": "chosen"})
    other_home = {"KRIGER_HOME": tmp_path_factory.mktemp("other")}
    second = kriger("serve", "--listen", address, env=other_home, check=False)
    assert second.returncode == 1
    assert "in use" in second.stderr
    assert Api(address, "chosen").ListStudies() == {}


@pytest.mark.parametrize(
    ("address", "cause"), [("0.0.0.0:0", "--insecure"), ("7700", "HOST:PORT")]
)
def test_unsafe_or_malformed_addresses_are_refused(kriger, address, cause):
    result = kriger("serve", "--listen", address, check=False)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_trials_token_reports_for_its_attempt_alone(kriger):
    body = """
        (folder / "token").write_text(os.environ["KRIGER_REPORT_TOKEN"])
        note("started")
        wait_for("go")
    """
    kriger("run", write_sweep(kriger, body, maxParallelTrials=2), "--detach")
    await_notes(kriger, "started", [1, 2])
    with open(column(kriger, "directory")[0] + "/token") as file:
        api = Api(f"unix:{kriger.home}/kriger.sock", file.read())
    own, other = "studies/s/trials/1", "studies/s/trials/2"
    api.ReportMetric(name=own, metrics={"loss": 1})
    assert column(kriger, "objective") == [1, None]
    assert refusal(api.ReportMetric, name=other)[0] == "PERMISSION_DENIED"
    assert refusal(api.ListStudies)[0] == "PERMISSION_DENIED"
    kriger("stop", "s")
    assert refusal(api.ReportMetric, name=own)[0] == "PERMISSION_DENIED"


def test_an_idle_server_exits_only_when_its_work_is_done(kriger):
    body = 'note("started"); time.sleep(2); print("loss=1")'
    kriger.env["KRIGER_IDLE_EXIT"] = "0.5s"
    kriger("run", write_sweep(kriger, body, maxTrials=2), "--detach")
    kriger.wait_until(lambda: not kriger.processes())
    assert not (kriger.home / "server.pid").exists()
    assert column(kriger, "state") == ["SUCCEEDED"] * 2
