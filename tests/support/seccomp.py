"""Runs a command on a kernel that refuses some calls."""

import errno
import fcntl
import struct
import sys

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_REFUSE, _ALLOW = 0x50000, 0x7FFF0000
_RUN = """
import ctypes, os, struct, sys
code = bytes.fromhex(sys.argv[1])
buffer = ctypes.create_string_buffer(code)
program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, program) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


def _prefix(*steps):
    steps = [(_LOAD, 0, 0, 0), *steps, (_RETURN, 0, 0, _ALLOW)]
    code = b"".join(struct.pack("HBBI", *step) for step in steps)
    return [sys.executable, "-c", _RUN, code.hex()]


# Every file lock fails, as without NFS's lock manager. 72 is fcntl on x86-64.
WITHOUT_LOCKS = _prefix(
    (_IF_EQUAL, 0, 4, 72),
    (_LOAD, 0, 0, 24),
    (_IF_EQUAL, 1, 0, fcntl.F_GETLK),
    (_IF_EQUAL, 0, 1, fcntl.F_SETLK),
    (_RETURN, 0, 0, _REFUSE | errno.ENOLCK),
)
# It lacks the calls that have come since Linux 4.18, which RHEL 8 has.
OLD_KERNEL = _prefix((_IF_AT_LEAST, 0, 1, 424), (_RETURN, 0, 0, _REFUSE | errno.ENOSYS))
