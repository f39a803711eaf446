"""A network connection that a test can cut."""

import contextlib
import socket
import threading


class Line:
    """Carries the connections to its `port` on to `target`, unless it is cut."""

    def __init__(self, target):
        self._target = target
        self.is_cut = False
        self._ends = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError), self._listener:
            while True:
                near = self._listener.accept()[0]
                if not (far := self._connect()):
                    near.close()
                    continue
                self._ends |= {near, far}
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _connect(self):
        with contextlib.suppress(OSError):
            return None if self.is_cut else socket.create_connection(self._target)

    def _carry(self, source, target):
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 18):
                target.sendall(data)
        _hang_up(target)
        self._ends.discard(source)

    def cut(self):
        self.is_cut = True
        for end in list(self._ends):
            _hang_up(end)

    def close(self):
        _hang_up(self._listener)
        self.cut()


def _hang_up(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
