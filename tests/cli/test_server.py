"""Starting, finding and ending the server."""

import fcntl
import os
import socket
import subprocess
from pathlib import Path

import pytest

from support.processes import is_alive


def test_an_automatic_server_holds_nothing_of_its_starter(kriger):
    with open(kriger.folder / "inherited", "w") as inherited:
        kriger("studies", pass_fds=[inherited.fileno()])
    pid = kriger.server_pid()
    process = Path(f"/proc/{pid}")
    assert os.getsid(pid) == pid
    assert os.readlink(process / "cwd") == "/"
    files = {fd.name: os.path.realpath(fd) for fd in (process / "fd").iterdir()}
    assert files["0"] == "/dev/null"
    assert files["1"] == files["2"] == str(kriger.home / "server.log")
    assert inherited.name not in files.values()


def test_many_commands_at_once_start_one_server(kriger):
    commands = [kriger.popen("studies", "--json") for _ in range(12)]
    assert [command.communicate() for command in commands] == [("[]\n", "")] * 12
    assert list(kriger.processes()) == [kriger.server_pid()]


@pytest.mark.parametrize("name", ["x" * 200, "a b#c?d%41:é\n", "\udcff"])
def test_any_folder_can_be_the_home(kriger, sweep, name):
    kriger.home = kriger.home / name / "new"
    assert "1 succeeded" in kriger("run", sweep(maxTrials=1)).stdout
    address = {"KRIGER_ADDRESS": f"unix:{kriger.home}/kriger.sock", "KRIGER_HOME": "no"}
    assert len(kriger.json("studies", env=address)) == 1


def test_a_relative_home_starts_from_the_current_folder(kriger):
    kriger.home = kriger.folder / "here"
    kriger("studies", env={"KRIGER_HOME": "here"})
    assert kriger.server_pid()


def test_a_start_up_error_is_shown(kriger):
    (kriger.home / "kriger.db").mkdir()
    result = kriger("studies", check=False)
    assert result.returncode == 1
    assert "cannot start a server" in result.stderr
    assert "kriger.db" in result.stderr


def test_a_start_waits_for_a_server_that_is_ending(kriger):
    kriger("studies")
    kriger("shutdown")
    with open(kriger.home / "server.lock", "r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        command = kriger.popen("studies", "--json")
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(timeout=1)
    assert command.communicate() == ("[]\n", "")


def test_commands_race_idle_exits_unharmed(kriger, asked):
    kriger.env["KRIGER_IDLE_EXIT"] = "0.05s"
    asked(maxTrials=30, algorithm="RANDOM_SEARCH")
    for expected in range(1, 31):
        assert kriger("enqueue", "s").stdout == f"{expected}\n"
    kriger.wait_until(lambda: not kriger.processes(), "the idle exit")


def test_shutdown_waits_for_the_end_and_starts_nothing(kriger):
    assert "No server" in kriger("shutdown").stderr
    assert not list(kriger.home.iterdir())
    kriger("serve", "--detach")
    pid = kriger.server_pid()
    kriger("serve", "--detach")
    assert kriger.server_pid() == pid
    kriger("shutdown")
    assert not is_alive(pid)


@pytest.mark.parametrize("flags", [[], ["--detach", "--listen", "127.0.0.1:0"]])
def test_serve_says_when_another_server_is_in_the_way(kriger, flags):
    kriger("studies")
    result = kriger("serve", *flags, check=False)
    assert result.returncode == 1
    assert str(kriger.server_pid()) in result.stderr


def test_tcp_needs_the_token_and_ignores_proxies(kriger):
    server = kriger.popen("serve", "--listen", "127.0.0.1:0", env={"KRIGER_TOKEN": "t"})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        proxy = f"http://127.0.0.1:{silent.getsockname()[1]}"
        remote = {
            "KRIGER_ADDRESS": server.stdout.readline().strip(),
            "KRIGER_HOME": kriger.folder / "unused",
            "grpc_proxy": proxy,
            "no_proxy": None,
            "no_grpc_proxy": None,
        }
        for token, code in [(None, 1), ("wrong", 1), ("a\x01b", 2), ("t\n", 0)]:
            result = kriger(
                "studies", env=remote | {"KRIGER_TOKEN": token}, check=False
            )
            assert result.returncode == code
            assert ("token" in result.stderr) == (code != 0)
        kriger("shutdown", env=remote | {"KRIGER_TOKEN": "t"})
    assert server.wait() == 0
    assert not (kriger.folder / "unused").exists()


def test_a_refused_listen_address_is_a_usage_error_even_when_detached(kriger):
    result = kriger("serve", "--detach", "--listen", "nonsense", check=False)
    assert result.returncode == 2
    assert "HOST:PORT" in result.stderr


@pytest.mark.parametrize(
    ("address", "code"), [("unix:absent.sock", 1), ("http://a:1", 2), ("a", 2)]
)
def test_a_bad_address_is_named_and_starts_no_server(kriger, address, code):
    result = kriger("studies", env={"KRIGER_ADDRESS": address}, check=False)
    assert result.returncode == code
    assert address.removeprefix("unix:") in result.stderr
    assert not list(kriger.home.iterdir())
