"""Runs real supervisors by hand, as an engine would."""

import os
import struct
import subprocess
import uuid
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, message_factory

from support.paths import PROGRAM, ROOT
from support.waiting import wait_until

SUPERVISOR = PROGRAM.with_name("kriger-supervisor")


@pytest.fixture(scope="session")
def messages():
    """The classes of attempt.proto, by name."""
    described = subprocess.run(
        [
            *("protoc", f"-I{ROOT}/proto", "--include_imports", "-o/dev/stdout"),
            "kriger/internal/attempt.proto",
        ],
        env={"PATH": "/usr/bin:/bin"},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    files = descriptor_pb2.FileDescriptorSet.FromString(described).file
    classes = message_factory.GetMessages(files)
    return {name.rpartition(".")[2]: made for name, made in classes.items()}


def _fill(message, fields):
    """Takes any path or text for bytes, and seconds for a duration."""
    for name, value in fields.items():
        field = message.DESCRIPTOR.fields_by_name[name]
        plain = os.fsencode if field.type == field.TYPE_BYTES else lambda same: same
        if isinstance(value, dict):
            _fill(getattr(message, name), value)
        elif isinstance(value, list) and field.message_type:
            for item in value:
                _fill(getattr(message, name).add(), item)
        elif isinstance(value, list):
            getattr(message, name).extend(map(plain, value))
        elif field.message_type:
            getattr(message, name).FromMilliseconds(int(value * 1000))
        else:
            setattr(message, name, plain(value))
    return message


class Attempt:
    """An attempt's folder. Its launch runs `script` with sh in the sandbox's."""

    def __init__(self, sandbox, messages, script, **fields):
        self._sandbox = sandbox
        self._messages = messages
        self._supervisors = []
        name = uuid.uuid4().hex
        self.folder = sandbox.folder / "attempts" / name
        self.log_path = fields.get("log_path", sandbox.folder / "logs" / name)
        launch = {
            "attempt_id": name,
            "command": ["sh", "-ec", script],
            "trial_dir": sandbox.folder / "trial",
            "log_path": self.log_path,
            "grace_period": 3600,
            "extends_environment": True,
            **fields,
        }
        (self.folder / "notes").mkdir(parents=True)
        (self.folder / "journal").touch()
        (self.folder / "launch").write_bytes(
            _fill(messages["Launch"](), launch).SerializeToString()
        )

    def start(self, *flags, under=(), env=None):
        """Starts a supervisor, whose PATH has no `kriger`."""
        supervisor = self._sandbox.start(
            [*under, SUPERVISOR, *flags, self.folder],
            env={"PATH": "/usr/bin:/bin", **(env or {})},
        )
        self._supervisors.append(supervisor)
        return supervisor

    def run(self, **options):
        assert self.start(**options).communicate() == ("", "")
        return self.end()

    def entries(self, kind):
        """The journal's events of one kind."""
        rest = (self.folder / "journal").read_bytes()
        found = []
        while len(rest) > 4 and len(rest) >= 9 + (
            size := struct.unpack("<I", rest[:4])[0]
        ):
            entry = self._messages["JournalEntry"].FromString(rest[4 : 4 + size])
            if entry.HasField(kind):
                found.append(getattr(entry, kind))
            rest = rest[9 + size :]
        return found

    def end(self):
        """Waits for the Exit, and gives it in one line."""
        (ending,) = wait_until(lambda: self.entries("exit"), "the Exit")
        for supervisor in self._supervisors:
            supervisor.wait(120)
        return " ".join(str(ending).split())

    def log(self):
        return self.log_path.read_text() if self.log_path.exists() else ""

    def printed(self):
        lines = self.log().splitlines()
        return [line for line in lines if not line.startswith("[kriger ")]

    def await_line(self, line):
        wait_until(lambda: line in self.printed(), line)

    def write_note(self, name, text):
        draft = self.folder / "notes" / f"{name}.draft"
        draft.write_text(text)
        draft.replace(draft.with_name(name))

    def stop(self):
        (self.folder / "stop-0").touch()


@pytest.fixture
def attempt(kriger, messages):
    return lambda script, **fields: Attempt(kriger, messages, script, **fields)


@pytest.fixture
def in_small_group():
    """What runs a command in a control group with 64 MiB, beneath our own."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = dict(line.split(":", 2)[1:] for line in lines).get("memory", "")
    group = Path(f"/sys/fs/cgroup/memory{own}/test-{uuid.uuid4().hex}")
    try:
        group.mkdir()
    except OSError:
        pytest.skip("this user cannot make a memory control group of version 1")
    (group / "memory.limit_in_bytes").write_text("64M")
    (group / "memory.swappiness").write_text("0")
    yield ["sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "-"]
    wait_until(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()
