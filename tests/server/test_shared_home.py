"""A home that two login nodes share."""

import os
import platform
import signal
import sqlite3

import pytest

from support.login_nodes import LoginNodes
from support.logs import next_printed_line, printed
from support.processes import freeze, is_alive
from support.seccomp import WITHOUT_LOCKS
from support.sweeps import await_notes, config, notes, write_sweep

LIST_STUDIES = "import kriger; print(kriger.Client().get_study('s').name)"


@pytest.fixture
def nodes(kriger, tmp_path_factory):
    nodes = LoginNodes(kriger, tmp_path_factory.mktemp("nodes"))
    yield nodes
    nodes.close()


def column(node, field):
    return [trial[field] for trial in node.json("trials", "s")]


def check_database(nodes):
    with sqlite3.connect(nodes.disk / "kriger.db") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("kind", ["locks", "nolock", "sshfs"])
def test_the_second_node_names_the_first_until_that_has_left(kriger, nodes, kind):
    first, second = nodes.boot(kind, kind)
    body = 'import kriger; kriger.report({"loss": x})'
    assert "3 succeeded" in first("run", write_sweep(kriger, body)).stdout
    assert not (nodes.disk / "kriger.db-shm").exists()
    pid = nodes.server_pid()
    second.lose_sight_of(pid)
    results = [second(verb, check=False) for verb in ("studies", "serve", "shutdown")]
    for result in [*results, second.python(LIST_STUDIES, check=False)]:
        assert result.returncode == 1
        assert f"process {pid} on login1" in result.stderr
        assert "ssh login1" in result.stderr
    assert first.python(LIST_STUDIES).stdout == "s\n"
    assert nodes.server_pid() == pid

    os.kill(pid, signal.SIGKILL)
    assert column(first, "state") == ["SUCCEEDED"] * 3
    first("shutdown")
    assert column(second, "state") == ["SUCCEEDED"] * 3
    first.lose_sight_of(nodes.server_pid())
    assert "on login2" in first("studies", check=False).stderr
    second("shutdown")
    check_database(nodes)


def test_nodes_that_start_at_once_get_one_server(kriger, nodes):
    both = nodes.boot("nolock", "nolock")
    # For a new home, and for one that a server has left.
    for _ in range(2):
        commands = [(node, node.popen("studies")) for node in both * 4]
        (winner,) = {node for node, command in commands if command.wait() == 0}
        kriger.wait_until(lambda: list(kriger.processes()) == [nodes.server_pid()])
        assert all(c.returncode == 0 for node, c in commands if node is winner)
        winner("shutdown")


def test_a_server_on_tcp_is_reached_from_the_second_node(kriger, nodes):
    first, second = nodes.boot("nolock", "nolock")
    first("serve", "--detach", "--listen", "127.0.0.1:0")
    # On the second node, that address would be another program's.
    assert "ssh login1" in second("studies", check=False).stderr
    first("shutdown")
    first("serve", "--detach", "--listen", "0.0.0.0:0", "--insecure")
    pid = nodes.server_pid()
    assert "3 succeeded" in second("run", write_sweep(kriger, 'print("loss=1")')).stdout
    assert second.python(LIST_STUDIES).stdout == "s\n"
    refused = second("studies", env={"KRIGER_TOKEN": "old"}, check=False).stderr
    assert "ssh login1" in refused
    assert "token" in refused
    assert nodes.server_pid() == pid
    second("shutdown")
    kriger.wait_until(lambda: not is_alive(pid))


def test_a_frozen_server_is_replaced_and_then_harms_nothing(kriger, nodes):
    first, second = nodes.boot("locks", "locks")
    first("create", kriger.write("s.yaml", config(maxTrials=9)))
    first("enqueue", "s", "x=0.25")
    old = nodes.server_pid()
    freeze(old)
    # Its request waits in the frozen server's socket.
    late = first.popen("enqueue", "s", "x=0.5")
    assert "try again in a minute" in second("studies", check=False).stderr
    nodes.age("server.owner/*")
    second("enqueue", "s", "x=0.75")
    new = nodes.server_pid()

    os.kill(old, signal.SIGCONT)
    assert "on login2" in late.communicate()[1]
    kriger.wait_until(lambda: not is_alive(old))
    assert column(second, "params") == [{"x": 0.25}, {"x": 0.75}]
    assert nodes.server_pid() == new
    second("shutdown")
    check_database(nodes)


def test_a_living_server_with_a_wrong_clock_is_left_alone(nodes):
    first, second = nodes.boot("nolock", "nolock")
    first("studies")
    nodes.age("server.owner/*")
    assert "on login1" in second("studies", check=False).stderr


def test_the_file_servers_own_server_is_respected_and_respects(nodes):
    exporter, second = nodes.boot("disk", "nolock")
    exporter("studies")
    nodes.age("server.owner/*")
    assert "server.owner" in second("studies", check=False).stderr
    exporter("shutdown")
    second("studies")
    assert "on login2" in exporter("studies", check=False).stderr


def test_local_trials_of_the_first_node_are_followed_from_the_second(kriger, nodes):
    body = """
        import socket
        print("first", flush=True)
        note(socket.gethostname())
        wait_for("speak")
        print("second", flush=True)
        if socket.gethostname() == "login1":
            wait_for(f"end{trial}")
        print("loss=1")
    """
    first, second = nodes.boot("nolock", "nolock")
    first("run", write_sweep(kriger, body, maxParallelTrials=3), "--detach")
    await_notes(kriger, "login1", [1, 2, 3])
    first("shutdown")

    log = second.popen("logs", "s", 1, "-f").stdout
    assert next_printed_line(log) == "first\n"
    kriger.write("speak", "")
    assert next_printed_line(log) == "second\n"
    kriger.write("end1", "")
    assert printed(log.read()) == "loss=1\n"
    second("stop", "s", 2)

    def last_claim():
        claims = [folder / "claim" for folder in nodes.disk.glob("attempts/[!.]*")]
        return len(claims) == 1 and claims[0]

    supervisor = int(os.readlink(kriger.wait_until(last_claim)).split()[0])
    freeze(supervisor)
    nodes.age("attempts/*/pulse")
    second("watch", "s")
    assert column(second, "state") == ["SUCCEEDED", "CANCELLED", "SUCCEEDED"]
    assert notes(kriger, "login2") == [3]
    assert "on login1 fell silent" in second("explain", "s", 3).stdout
    # One that was given up ends its trial when it wakes.
    os.kill(supervisor, signal.SIGCONT)
    kriger.wait_until(lambda: list(kriger.processes()) == [nodes.server_pid()])


def test_a_study_is_deleted_while_its_files_are_open(kriger, nodes):
    (node,) = nodes.boot("nolock")
    path = write_sweep(kriger, '(folder / "model").touch(); print("loss=1")')
    node("run", path)
    hold = "exec <$KRIGER_HOME/trials/s/1/model; echo; exec sleep 600"
    reader = node.start(["sh", "-c", hold])
    reader.stdout.readline()
    node("delete", "s", "--artifacts")
    assert not (nodes.disk / "trials/s").exists()
    reader.kill()
    reader.wait()
    node("run", path)
    node("delete", "s", "--artifacts")
    assert not list((nodes.disk / "trials").iterdir())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="numbers a system call")
def test_a_home_needs_no_locks(kriger, nodes):
    first, second = nodes.boot("nolock", "nolock")
    run = [kriger.program, "run", write_sweep(kriger, 'print("loss=1")')]
    assert "3 succeeded" in first.run([*WITHOUT_LOCKS, *run]).stdout
    assert "on login1" in second("studies", check=False).stderr
    first("shutdown")
    check_database(nodes)
