"""A real server in a home of its own, and what can be seen of it from outside."""

import mmap
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import kriger
from speed.settings import Settings

_COUNTER_BYTES = 8


class Server:
    def __init__(self, settings: Settings, folder: Path, listens: bool) -> None:
        self.folder = folder
        # Known once it has started, if it listens on TCP too.
        self.tcp_address = ""
        self._flags = ["--listen", "127.0.0.1:0"] if listens else []
        self.program = settings.build / "bin" / "kriger"
        self.address = f"unix:{folder}/home/kriger.sock"
        # Given an address, no command starts another server.
        place = {"KRIGER_HOME": f"{folder}/home", "KRIGER_ADDRESS": self.address}
        self.environment = os.environ | place
        # In memory, so that counting adds nothing to what the disk must write.
        self._counter_file = os.memfd_create("sync-time")
        os.ftruncate(self._counter_file, _COUNTER_BYTES)
        self._counter = mmap.mmap(self._counter_file, _COUNTER_BYTES)
        self._sync_timer = settings.program("libsync_timer.so")
        self._process: subprocess.Popen[bytes] | None = None
        self._reader: threading.Thread | None = None

    def start(self) -> None:
        """Returns once the server takes calls."""
        timer = {
            "LD_PRELOAD": str(self._sync_timer),
            "SYNC_TIMER_FILE": f"/proc/{os.getpid()}/fd/{self._counter_file}",
        }
        self._process = subprocess.Popen(
            [self.program, "serve", *self._flags],
            env=self.environment | timer,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        assert self._process.stderr
        said = []
        for line in self._process.stderr:
            if b" serves " in line:
                self.tcp_address = line.split()[-1].decode() if self._flags else ""
                # A full pipe would stop the server.
                self._reader = threading.Thread(target=self._process.stderr.read)
                self._reader.start()
                return
            said.append(line.decode(errors="replace"))
        raise RuntimeError(f"the server did not start: {''.join(said)}")

    def kill(self) -> None:
        """Ends the server as a crash would."""
        if self._process:
            with self._process:
                self._process.kill()
                if self._reader:
                    self._reader.join()
        self._process = None

    def close(self) -> None:
        self.kill()
        self._counter.close()
        os.close(self._counter_file)

    def client(self) -> kriger.Client:
        return kriger.Client(self.address)

    def sync_seconds(self) -> float:
        """Spent in fsync and fdatasync so far."""
        return int.from_bytes(self._counter[:], "little") / 1e9

    def cpu_seconds(self) -> float:
        """Used by all its threads so far."""
        assert self._process
        # The clock that clock_getcpuclockid(3) gives, which Python lacks.
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def threads(self) -> int:
        assert self._process
        return len(os.listdir(f"/proc/{self._process.pid}/task"))

    def peak_megabytes(self) -> float:
        """The most resident memory that it has had."""
        assert self._process
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6


@contextmanager
def running_server(settings: Settings, listens: bool = False) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="speed-", dir=settings.scratch) as folder:
        server = Server(settings, Path(folder), listens)
        try:
            server.start()
            yield server
        finally:
            server.close()
