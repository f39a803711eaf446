"""Waiting on conditions, so that no test depends on the machine's speed."""

import time


def wait_until(condition, what=None, timeout=120):
    """Polls `condition` until it gives a true value, and returns that value."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
