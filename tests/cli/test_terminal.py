"""`kriger run` on a pseudo-terminal."""

import os
import re
import select
import signal
import termios

import pytest

COLOUR = re.compile(r"\x1b\[\d+m")
# A frame starts on a cleared line, and ends by moving the cursor back up to it.
FRAME = re.compile(r"\r\x1b\[K\r\r\n((?:(?!\r\x1b\[K).)*?)\x1b\[J\r\x1b\[(\d+)A", re.S)


class Terminal:
    def __init__(self, kriger, *args, env=None):
        self._wait_until = kriger.wait_until
        self._output = b""
        self.fd, inner = os.openpty()
        termios.tcsetwinsize(self.fd, (24, 100))
        self.process = kriger.start(
            ["setsid", "--ctty", kriger.program, *args],
            env={"TERM": "xterm", **(env or {})},
            stdin=inner,
            stdout=inner,
            stderr=inner,
        )
        os.close(inner)

    def text(self):
        """All that has been written so far."""
        while select.select([self.fd], [], [], 0)[0]:
            try:
                self._output += os.read(self.fd, 1 << 16)
            except OSError:  # The program has closed its end.
                break
        return self._output.decode(errors="replace")

    def frame(self):
        """The lines of the latest frame."""
        frames = FRAME.findall(self.text())
        if not frames:
            return []
        body, rows_up = frames[-1]
        lines = COLOUR.sub("", body).replace("\x1b[K", "").split("\r\r\n")
        assert len(lines) == int(rows_up)
        return lines

    def await_frame(self, text):
        self._wait_until(lambda: text in "\n".join(self.frame()), repr(text))

    def finish(self):
        self._wait_until(lambda: (self.text(), self.process.poll())[1] is not None)
        text = self.text()
        os.close(self.fd)
        return self.process.returncode, text


def test_the_live_view_shows_progress_and_follows_the_window(kriger, sweep):
    script = (
        "[ {trial.id} -lt 9 ] || while [ -e hold ]; do sleep 0.02; done; echo loss=2 #"
    )
    config = sweep(held=True, maxTrials=10, job={"command": script})
    terminal = Terminal(kriger, "run", config)
    terminal.await_frame("9  RUNNING")
    frame = "\n".join(terminal.frame())
    assert re.search(r"8/10 trials, about \S+ left", frame)
    assert "Best so far: loss=2 (trial 1)" in frame
    assert frame.count("SUCCEEDED") == 8

    termios.tcsetwinsize(terminal.fd, (8, 30))
    terminal.await_frame("7 more trials")
    assert len(terminal.frame()) < 8
    assert max(map(len, terminal.frame())) < 30
    assert "9  RUNNING" in "\n".join(terminal.frame())

    sweep.release()
    code, text = terminal.finish()
    assert code == 0
    assert COLOUR.search(text)
    assert "\x1b" not in text[text.index("Study s COMPLETED") :]


@pytest.mark.parametrize(
    ("env", "absent"), [({"NO_COLOR": "1"}, COLOUR), ({"TERM": "dumb"}, "\x1b")]
)
def test_plain_terminals_are_respected(kriger, sweep, env, absent):
    code, text = Terminal(kriger, "run", sweep(), env=env).finish()
    assert code == 0
    assert "SUCCEEDED" in text
    assert not re.search(absent, text)


def test_ctrl_c_stops_the_study_but_not_the_server(kriger, sweep):
    terminal = Terminal(kriger, "run", sweep(held=True))
    terminal.await_frame("RUNNING")
    server = kriger.server_pid()
    os.write(terminal.fd, b"\x03")
    code, text = terminal.finish()
    assert code == 130
    assert "kriger resume s" in text
    assert sweep.state() == "STOPPED"
    assert kriger.server_pid() == server


@pytest.mark.parametrize("handling", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_hang_up_only_detaches(kriger, sweep, handling):
    before = signal.signal(signal.SIGHUP, handling)
    terminal = Terminal(kriger, "run", sweep(held=True))
    signal.signal(signal.SIGHUP, before)
    terminal.await_frame("RUNNING")
    os.close(terminal.fd)
    terminal.process.wait()
    assert sweep.state() == "ACTIVE"
    sweep.release()
    assert "3 succeeded" in kriger("watch", "s").stdout
    assert [t["attempts"] for t in kriger.json("trials", "s")] == [1, 1, 1]


def test_a_table_admits_to_the_columns_that_it_leaves_out(kriger, asked):
    flags = [{"parameterName": f"flag_number_{i}", "type": "BOOLEAN"} for i in range(9)]
    asked(params=flags)
    kriger("ask", "s")
    _, text = Terminal(kriger, "trials", "s").finish()
    assert max(map(len, COLOUR.sub("", text).splitlines())) <= 100
    assert "Some columns do not fit" in text
    assert "flag_number_8" in kriger("trials", "s").stdout
