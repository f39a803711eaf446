"""Finding, starting and losing the server."""

import concurrent.futures
import contextlib
import os
import re
import signal
import socket
import time

import grpc
import pytest

from kriger import (
    AuthenticationError,
    Client,
    InvalidArgumentError,
    UnavailableError,
    _channel,
)
from support.processes import freeze
from support.waiting import wait_until


@contextlib.contextmanager
def frozen(pid):
    freeze(pid)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.fixture
def closed_address():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def tcp_address(kriger):
    """A server's TCP listener."""
    return kriger("serve", "--detach", "--listen", "127.0.0.1:0").stdout.strip()


@pytest.mark.parametrize("name", ["long" * 50, "a b?c#d%41", "caf\udce9"], ids=ascii)
def test_a_home_at_any_path(kriger, environment, config, name):
    kriger.home = kriger.home / name
    environment.setenv("KRIGER_HOME", str(kriger.home))
    Client().create_study(config, name="s")
    assert [study["name"] for study in kriger.json("studies")] == ["s"]
    assert Client(f"unix:{kriger.home}/kriger.sock").get_study("s").name == "s"


@pytest.mark.parametrize(
    ("variables", "home"),
    [
        ({"KRIGER_HOME": "a/../state/"}, "state"),
        ({"KRIGER_HOME": "", "XDG_DATA_HOME": "{}/data"}, "data/kriger"),
        ({"KRIGER_HOME": "", "XDG_DATA_HOME": "data"}, ".local/share/kriger"),
    ],
)
def test_the_home_is_the_commands(kriger, environment, config, variables, home):
    variables = {k: v.format(kriger.folder) for k, v in variables.items()}
    variables["HOME"] = str(kriger.folder)
    for name, value in variables.items():
        environment.setenv(name, value)
    kriger.home = kriger.folder / home
    client = Client()
    client.create_study(config, name="s")
    assert client.address == f"unix:{kriger.home}/kriger.sock"
    assert len(kriger.json("studies", env=variables)) == 1


def test_clients_that_start_at_once_share_one_server(environment, config):
    def ask(_):
        return Client().create_study(config, name="s", exist_ok=True).ask().id

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(ask, range(4))) == [1, 2, 3, 4]


def test_a_trial_outlives_killed_servers(study, kriger):
    kriger.kill_server()
    with study.ask() as trial:
        for step in (1, 2, 3):
            kriger.kill_server()
            trial.report({"loss": 1 / step})
            study.status()
        kriger.kill_server()
    assert trial.state == "SUCCEEDED"
    assert trial.curves() == {"loss": {1: 1, 2: 1 / 2, 3: 1 / 3}}


def test_an_idle_server_exits_and_comes_back(kriger, environment, config):
    environment.setenv("KRIGER_IDLE_EXIT", "1s")
    config["hyperparameters"]["maxTrials"] = 1
    study = Client().create_study(config)
    study.ask().complete({"loss": 2})
    wait_until(lambda: kriger.server_pid() is None)
    assert study.best().objective == 2


def test_calls_whose_answers_are_lost_take_effect_once(client, config, monkeypatch):
    call, answered = _channel.Channel.call, set()

    def lose_first_answer(channel, method, request, timeout):
        answer = call(channel, method, request, timeout)
        if (method, request) not in answered:
            answered.add((method, request))
            raise UnavailableError("lost")
        return answer

    monkeypatch.setattr(_channel.Channel, "call", lose_first_answer)
    study = client.create_study(config, name="s")
    study.enqueue({"x": 0.5})
    with study.ask() as trial:
        trial.report({"loss": 1})
    study.ask().release()
    assert [each.state for each in study.trials()] == ["SUCCEEDED", "QUEUED"]
    assert trial.curves() == {"loss": {1: 1}}
    study.delete()
    assert client.studies() == []


def test_a_hung_server_costs_one_deadline_and_no_report(study, kriger, monkeypatch):
    trial = study.ask()
    call, methods = _channel.Channel.call, []

    def record(channel, method, *rest):
        methods.append(method)
        return call(channel, method, *rest)

    monkeypatch.setattr(_channel.Channel, "call", record)
    with frozen(kriger.server_pid()):
        assert not any(trial.report({"loss": step}) for step in range(1, 51))
    assert methods.count("ReportMetric") == 1
    trial.complete()
    assert trial.curves() == {"loss": {step: step for step in range(1, 51)}}


def test_a_call_on_a_hung_server_times_out(client, kriger):
    with frozen(kriger.server_pid()), pytest.raises(UnavailableError, match="no answ"):
        Client(timeout=0.5)


def test_a_given_address_is_waited_for_and_never_started(client, study, kriger):
    remote = Client(client.address).get_study("s")
    kriger.kill_server()
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        asked = pool.submit(remote.ask)
        time.sleep(0.5)
        assert not asked.done()
        assert kriger.server_pid() is None
        kriger("studies")
        assert asked.result().id == 1


def test_renewals_do_not_undo_a_shutdown(study, kriger):
    trial = study.ask(lease=1)
    kriger("shutdown")
    time.sleep(1)
    assert kriger.server_pid() is None
    assert trial.refresh().id == 1


def test_failures_leak_no_descriptors(environment, kriger, closed_address):
    def fail_to_connect():
        for address in (closed_address, f"unix:{kriger.write('odd name', b'')}"):
            with pytest.raises(UnavailableError, match=re.escape(address)):
                Client(address, timeout=0.05)

    fail_to_connect()
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        fail_to_connect()
    wait_until(lambda: len(os.listdir("/proc/self/fd")) < before + 10)


def test_tcp_needs_the_token_and_ignores_proxies(
    kriger, environment, tcp_address, closed_address
):
    token = (kriger.home / "token").read_text()
    for name in ("no_proxy", "no_grpc_proxy"):
        environment.delenv(name, raising=False)
    environment.setenv("grpc_proxy", f"http://{closed_address}")
    with pytest.raises(grpc.RpcError) as proxied:
        grpc.insecure_channel(tcp_address).unary_unary("/a/b")(b"", timeout=60)
    assert proxied.value.code() == grpc.StatusCode.UNAVAILABLE

    for wrong in (None, "wrong"):
        with pytest.raises(AuthenticationError):
            Client(tcp_address, token=wrong)
    assert Client(tcp_address, token=token).studies() == []
    environment.setenv("KRIGER_ADDRESS", tcp_address)
    environment.setenv("KRIGER_TOKEN", token.strip() + "\n")
    assert Client().address == tcp_address


def test_an_answer_above_grpcs_default_limit(study):
    trial = study.ask()
    for _ in range(250):
        trial.report({f"m{index}": 0.5 for index in range(2000)})
    assert sum(map(len, trial.curves().values())) == 500_000


@pytest.mark.parametrize(
    "address",
    ["localhost", "unix:", "http://localhost:1", "localhost:0", "localhost:99999"],
)
def test_a_malformed_address(environment, address):
    with pytest.raises(InvalidArgumentError, match="is not HOST:PORT, tls://"):
        Client(address)


def test_a_server_that_cannot_start_says_why(environment):
    environment.setenv("KRIGER_IDLE_EXIT", "soon")
    with pytest.raises(UnavailableError, match=r"cannot start a server.*soon"):
        Client()


def test_the_program_may_be_named(kriger, environment):
    environment.setenv("KRIGER_PROGRAM", "./mine")
    with pytest.raises(UnavailableError, match=r"KRIGER_PROGRAM is './mine'"):
        Client()
    kriger.write("mine", '#!/bin/sh\necho "$@" >args; exec kriger "$@"').chmod(0o755)
    assert Client().studies() == []
    assert (kriger.folder / "args").read_text() == "serve --detach --idle-exit 10m\n"
