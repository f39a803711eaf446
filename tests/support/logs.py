"""Parts a trial's log into what it printed and Kriger's life-cycle events."""

import re

_EVENT = r"(?m)^\[kriger \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\] (.*)\n"


def printed(log):
    """The log, as text or bytes, without its events."""
    pattern = _EVENT.encode() if isinstance(log, bytes) else _EVENT
    return re.sub(pattern, log[:0], log)


def events(log):
    """The events' texts, without their times."""
    return re.findall(_EVENT, log)


def next_printed_line(stream):
    """The next line of a followed log that is no event."""
    return next(line for line in stream if printed(line))
