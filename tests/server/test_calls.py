"""Every call gets a thread and an answer, whatever the others do."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from support.api import connect
from support.sweeps import config

STUDY = "studies/s"


def status_of(api, method, request):
    """Sends raw bytes; a stream's client suits a single response too."""
    call = api.channel.unary_stream(f"/kriger.v1.Tuner/{method}")(request, timeout=60)
    return call.code()


def test_every_method_of_the_proto_has_a_handler(kriger):
    api = connect(kriger)
    # Without a handler, gRPC would keep the call waiting for ever.
    for method in sorted(api.methods(), key=lambda name: name == "Shutdown"):
        try:
            list(api.channel.unary_stream(f"/kriger.v1.Tuner/{method}")(b"", 60))
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.INVALID_ARGUMENT, method


@pytest.mark.parametrize("method", ["GetStudy", "WatchStudy"])
def test_a_malformed_request_is_refused_and_the_next_is_answered(kriger, method):
    api = connect(kriger)
    assert status_of(api, method, b"\xff") == grpc.StatusCode.INTERNAL
    assert status_of(api, method, b"") == grpc.StatusCode.INVALID_ARGUMENT


def test_waiting_calls_hold_up_no_other_and_end_with_the_server(kriger):
    api = connect(kriger)
    api.CreateStudy(config=config())
    for _ in range(2):  # The second time, on the threads that the first has left.
        streams = [api.WatchStudy(name=STUDY) for _ in range(50)]
        for stream in streams:
            next(stream)
        (trial,) = api.SuggestTrials(parent=STUDY)["trials"]
        for stream in streams:
            assert next(stream)["trials"] == [trial]
        for stream in streams[1:]:
            stream.cancel()
    kriger("shutdown")
    assert streams[0].code() == grpc.StatusCode.ABORTED
    assert "shutting down" in (kriger.home / "server.log").read_text().splitlines()[-1]


def test_what_a_newer_client_asks_for_is_refused_with_what_to_do(kriger):
    api = connect(kriger)
    # A config whose field 1000 is set.
    call = api.channel.unary_stream("/kriger.v1.Tuner/CreateStudy")(b"\n\x03\xc0>\x01")
    assert call.code() == grpc.StatusCode.UNIMPLEMENTED
    assert "a field of this StudyConfig" in call.details()
    assert "kriger shutdown" in call.details()


def test_a_command_that_an_older_server_lacks_says_what_to_do(kriger):
    older = grpc.server(ThreadPoolExecutor(1))
    older.add_insecure_port(f"unix:{kriger.home}/kriger.sock")
    older.start()
    try:
        result = kriger("token", "list", check=False)
    finally:
        older.stop(None).wait()
    assert "older than this program: run `kriger shutdown`" in result.stderr
