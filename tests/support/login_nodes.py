"""Two machines that share a home: each has a name, a boot and a mount of its own.

They share a private network, in which both names resolve.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from support.waiting import wait_until

_SFTP_SERVER = "/usr/lib/openssh/sftp-server"
_NAMES = ("login1", "login2")
_BOOT = """
    hostname "$1"
    mount --bind "$2/$1.boot" /proc/sys/kernel/random/boot_id
    mount --bind "$2/hosts" /etc/hosts
"""
# As an NFS client by default, a mount should see a file anew when it is opened.
_NO_CACHE = "attr_timeout=0,entry_timeout=0,negative_timeout=0"


class Node:
    """Runs commands as a Sandbox does."""

    def __init__(self, sandbox, holder):
        self._sandbox = sandbox
        self.enter = ["nsenter", f"--target={holder}", "--uts", "--mount", "--net"]
        self.enter.append(f"--wdns={sandbox.folder}")

    def __call__(self, *args, **options):
        return self.run([self._sandbox.program, *args], **options)

    def json(self, *args):
        return json.loads(self(*args, "--json").stdout)

    def popen(self, *args):
        return self.start([self._sandbox.program, *args])

    def lose_sight_of(self, pid):
        """The nodes share their processes, as real ones do not."""
        self.run(["mount", "-t", "tmpfs", "none", f"/proc/{pid}"])

    def python(self, code, **options):
        return self.run([sys.executable, "-c", code], **options)

    def run(self, command, **options):
        return self._sandbox.run([*self.enter, *command], **options)

    def start(self, command, **options):
        return self._sandbox.start([*self.enter, *command], **options)


class LoginNodes:
    """Attributes:
    disk: The home, as the file server has it.
    """

    def __init__(self, sandbox, folder):
        if not _is_possible():
            pytest.skip("needs root, FUSE and scripts/setup --tests")
        self._sandbox = sandbox
        self._folder = Path(folder)
        self.disk = self._folder / "disk"
        self.disk.mkdir()
        hosts = "127.0.0.1 localhost\n127.0.0.2 login1\n127.0.0.3 login2\n"
        (self._folder / "hosts").write_text(hosts)
        self._helpers = []
        self._network = self._hold(["unshare", "--net"], "ip link set lo up")

    def boot(self, *kinds):
        """A node for each kind of mount.

        "locks" has locks that hold between nodes, and "nolock" has them within one.
        "sshfs" cannot hold sockets either. "disk" is the file server itself.
        """
        return [self._boot(*pair) for pair in zip(_NAMES, kinds, strict=False)]

    def server_pid(self):
        return int((self.disk / "server.pid").read_text())

    def age(self, pattern):
        """Makes it an hour since these files were touched."""
        (path,) = self.disk.glob(pattern)
        then = path.stat().st_mtime - 3600
        os.utime(path, (then, then))

    def close(self):
        """Ends the nodes, with all that runs on them."""
        for pid in self._sandbox.processes():
            subprocess.run(["kill", "-KILL", str(pid)], check=False)
        for helper in self._helpers:
            with helper:
                helper.kill()
        wait_until(lambda: not self._sandbox.processes())

    def _boot(self, name, kind):
        (self._folder / f"{name}.boot").write_text(f"{uuid.uuid4()}\n")
        enter = ["nsenter", f"--target={self._network}", "--net"]
        holder = self._hold([*enter, "unshare", "--uts", "--mount"], _BOOT, name)
        node = Node(self._sandbox, holder)
        home = self._sandbox.home
        if kind == "disk":
            node.run(["mount", "--bind", self.disk, home])
        elif kind == "sshfs":
            near, far = socket.socketpair()
            with near, far:
                self._start([_SFTP_SERVER], stdin=far, stdout=far)
                options = f"passive,dir_cache=no,{_NO_CACHE}"
                # Newer releases follow no absolute link unless they are told to.
                if "no_contain_symlinks" in subprocess.getoutput("sshfs --help"):
                    options += ",no_contain_symlinks"
                command = ["sshfs", "-f", "-o", options, f":{self.disk}", home]
                self._start([*node.enter, *command], stdin=near, stdout=near)
        else:
            locks = ["--multithreaded", "--enable-lock-forwarding"] * (kind == "locks")
            command = ["bindfs", "-f", "-o", _NO_CACHE, *locks, self.disk, home]
            self._start([*node.enter, *command])
        wait_until(lambda: str(home) in Path(f"/proc/{holder}/mounts").read_text())
        return node

    def _hold(self, prefix, script, name=""):
        """The id of a process that keeps new namespaces alive."""
        command = [*prefix, "sh", "-ec", f"{script}\necho; exec cat", "-", name]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = self._start([*command, self._folder], **pipes)
        assert holder.stdout.readline()
        return holder.pid

    def _start(self, command, **options):
        self._helpers.append(subprocess.Popen(command, **options))
        return self._helpers[-1]


def _is_possible():
    return (
        all(map(shutil.which, ["bindfs", "sshfs", "ip", _SFTP_SERVER]))
        and os.access("/dev/fuse", os.W_OK)
        and subprocess.call(["unshare", "--net", "--uts", "--mount", "true"]) == 0
    )
