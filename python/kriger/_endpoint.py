"""Where a server listens, and the token that it wants."""

from __future__ import annotations

import contextlib
import os
import re
from typing import NamedTuple

from kriger._errors import InvalidArgumentError, UnavailableError

_HOST_AND_PORT = re.compile(r"(?:tls://)?(\[[\w:.%]+\]|[\w.-]+):(\d{1,5})", re.ASCII)
_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]")


class Endpoint(NamedTuple):
    # HOST:PORT, tls://HOST:PORT, or unix:PATH with an absolute path.
    address: str
    token: str = ""
    # When set, a server may be started for this home.
    home: str | None = None

    @property
    def socket_path(self) -> str | None:
        scheme, _, path = self.address.partition(":")
        return path if scheme == "unix" else None

    @property
    def is_tls(self) -> bool:
        return self.address.startswith("tls://")

    @property
    def host_and_port(self) -> str:
        return self.address.removeprefix("tls://")

    @property
    def is_local(self) -> bool:
        host = self.host_and_port.rpartition(":")[0].lower()
        return bool(
            self.socket_path
            or _LOOPBACK.fullmatch(host)
            or host == os.uname().nodename.lower()
        )


def find_endpoint(address: str | None, token: str | None) -> Endpoint:
    """Fills in what is not given from the environment, as the commands do."""
    address = address or os.environ.get("KRIGER_ADDRESS")
    if token is None:
        token = os.environ.get("KRIGER_TOKEN", "")
    if address:
        return parse_endpoint(address, token)
    home = _find_home()
    return parse_endpoint(f"unix:{home}/kriger.sock", token)._replace(home=home)


def route_to(own: Endpoint, address: str) -> Endpoint:
    """The way to a home's server, given what `kriger serve --detach` printed."""
    if not _HOST_AND_PORT.fullmatch(address):
        return own
    token = own.token
    if not token:
        with contextlib.suppress(OSError), open(f"{own.home}/token") as file:
            token = file.read()
    return parse_endpoint(address, token)


def parse_endpoint(address: str, token: str) -> Endpoint:
    token = token.strip()  # One that was read from a file ends in a newline.
    if not (token.isascii() and token.isprintable()):
        raise InvalidArgumentError("a token holds only printable ASCII characters")
    if address.startswith("unix:"):
        path = address.removeprefix("unix:").removeprefix("//")
        if path:
            return Endpoint(f"unix:{os.path.abspath(path)}", token)
    elif (match := _HOST_AND_PORT.fullmatch(address)) and 0 < int(match[2]) < 65536:
        return Endpoint(address, token)
    raise InvalidArgumentError(
        f"the address {address!r} is not HOST:PORT, tls://HOST:PORT or unix:PATH"
    )


def _find_home() -> str:
    if home := os.environ.get("KRIGER_HOME"):
        return os.path.abspath(home)
    # The XDG specification says to ignore a relative path.
    if (data := os.environ.get("XDG_DATA_HOME", "")).startswith("/"):
        return os.path.normpath(f"{data}/kriger")
    if user := os.environ.get("HOME"):
        return os.path.abspath(os.path.join(user, ".local/share/kriger"))
    raise UnavailableError(
        "HOME is not set: set KRIGER_HOME to a folder for Kriger's state"
    )
