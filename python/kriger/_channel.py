"""Single gRPC calls on serialized messages. The only module that imports grpc."""

from __future__ import annotations

import functools
import os
import re
import weakref
from collections.abc import Iterator

import grpc

from kriger import _errors, _fork, _protos
from kriger._endpoint import Endpoint

# A socket's address holds 107 bytes, and gRPC reads it as a URI.
_PLAIN_PATH = re.compile(r"[\w/.-]{1,107}", re.ASCII)


class Channel:
    """Connects on first use, and again after a failure. Safe in threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._link: _Link | None = None
        token = endpoint.token
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None

    def call(self, method: str, request: bytes, timeout: float | None) -> bytes:
        link = self._connect()
        try:
            return link.stub(method)(request, timeout=timeout, metadata=self._metadata)
        except grpc.RpcError as failure:
            error = self._error_for(failure)
        try:
            raise error
        finally:
            del error

    def stream(
        self, method: str, request: bytes, timeout: float | None
    ) -> Iterator[bytes]:
        link = self._connect()
        stub = link.stream_stub(method)
        replies = stub(request, timeout=timeout, metadata=self._metadata)
        try:
            yield from replies
        except grpc.RpcError as failure:
            raise self._error_for(failure) from None
        finally:
            replies.cancel()

    def close(self) -> None:
        """Disconnects, once the calls of other threads have returned."""
        self._link = None

    def _connect(self) -> _Link:
        link = self._link
        if link is None:
            link = self._link = _Link(self._endpoint)
        return link

    def _error_for(self, failure: grpc.RpcError) -> _errors.KrigerError:
        error = _errors.from_status(failure.code().name, failure.details() or "")
        # gRPC leaves a reference cycle here, which would keep the callers'
        # frames alive, and with them their trials and leases.
        failure.__traceback__ = None
        if isinstance(error, _errors.UnavailableError):
            # gRPC would back off, for up to minutes, before it tried again.
            self.close()
        return error


@functools.cache
def _keep_grpc_running() -> grpc.Channel:
    """Holds a channel that never connects.

    gRPC shuts down in the background when its last channel goes, and a fork at
    that time hangs the parent.
    """
    channel = grpc.insecure_channel("unix:/dev/null")
    _fork.never_finalize_in_child(channel)
    return channel


def _tls_credentials() -> grpc.ChannelCredentials:
    """Trusts the authorities in $KRIGER_CA_FILE, or else gRPC's own."""
    path = os.environ.get("KRIGER_CA_FILE")
    if not path:
        return grpc.ssl_channel_credentials()
    try:
        with open(path, "rb") as file:
            authorities = file.read()
    except OSError as error:
        raise _errors.InvalidArgumentError(f"KRIGER_CA_FILE: {error}") from None
    if b"-----BEGIN CERTIFICATE" not in authorities:
        raise _errors.InvalidArgumentError(
            f"KRIGER_CA_FILE: {path} holds no certificate in PEM form"
        )
    return grpc.ssl_channel_credentials(authorities)


class _Link:
    """A gRPC channel that is closed with its last reference."""

    def __init__(self, endpoint: Endpoint) -> None:
        _keep_grpc_running()
        options = [
            ("grpc.max_receive_message_length", -1),
            # Otherwise a new channel would inherit the back-off of an old one.
            ("grpc.use_local_subchannel_pool", 1),
            # In a forked child, some releases (1.54 and 1.71, for two) go on to
            # write these pings, into whichever file has the socket's number by then.
            ("grpc.http2.bdp_probe", 0),
            # Connection repeats calls itself, and both add to the cost of each.
            ("grpc.enable_retries", 0),
            ("grpc.enable_channelz", 0),
        ]
        if endpoint.is_local:
            options.append(("grpc.enable_http_proxy", 0))
        target = self._target(endpoint)
        if endpoint.is_tls:
            self._channel = grpc.secure_channel(target, _tls_credentials(), options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        self._stubs: dict[str, grpc.UnaryUnaryMultiCallable[bytes, bytes]] = {}
        _fork.never_finalize_in_child(self)
        weakref.finalize(self, self._channel.close).atexit = False

    def stub(self, method: str) -> grpc.UnaryUnaryMultiCallable[bytes, bytes]:
        if method not in self._stubs:
            path = f"/{_protos.SERVICE}/{method}"
            self._stubs[method] = self._channel.unary_unary(path)
        return self._stubs[method]

    def stream_stub(self, method: str) -> grpc.UnaryStreamMultiCallable[bytes, bytes]:
        return self._channel.unary_stream(f"/{_protos.SERVICE}/{method}")

    def _target(self, endpoint: Endpoint) -> str:
        path = endpoint.socket_path
        if path is None:
            return f"dns:///{endpoint.host_and_port}"
        if _PLAIN_PATH.fullmatch(path):
            return endpoint.address
        try:
            socket = os.open(path, os.O_PATH)
        except OSError as error:
            raise _errors.UnavailableError(error.strerror) from None
        weakref.finalize(self, os.close, socket).atexit = False
        return f"unix:/proc/self/fd/{socket}"
