"""A trial starts clean, also on a kernel without pidfds and close_range."""

import pytest

from support.jobs import log_of
from support.logs import printed
from support.seccomp import OLD_KERNEL
from support.sweeps import column, config


@pytest.mark.parametrize("kernel", [[], OLD_KERNEL], ids=["new", "old"])
def test_a_trial_inherits_no_descriptor_and_no_ignored_signal(kriger, kernel):
    look = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; echo loss=1"
    job = {"command": ["sh", "-c", look], "argStyle": "NONE"}
    careless = ["/bin/sh", "-c", "trap '' USR1; exec \"$@\" 7</dev/null", "-"]
    path = kriger.write("config.yaml", config(job))
    kriger.run([*kernel, *careless, kriger.program, "run", path])
    assert column(kriger, "state") == ["SUCCEEDED"] * 3
    clear = "0" * 16
    assert printed(log_of(kriger)).split() == [
        *"012",
        *("SigBlk:", clear, "SigIgn:", clear, "loss=1"),
    ]
