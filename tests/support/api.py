"""Calls the gRPC service as grpcurl does: by reflection, with JSON messages."""

import grpc
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)


class Api:
    """`api.GetStudy(name="studies/a")` returns the response as a dict."""

    def __init__(self, address, token=None, service="kriger.v1.Tuner"):
        self.channel = grpc.insecure_channel(
            address,
            [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)],
        )
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        pool = descriptor_pool.DescriptorPool(
            ProtoReflectionDescriptorDatabase(self.channel)
        )
        self._pool = pool  # The descriptors live only as long as it does.
        self._service = pool.FindServiceByName(service)

    def methods(self):
        return list(self._service.methods_by_name)

    def __getattr__(self, name):
        method = self._service.methods_by_name[name]
        request_type = message_factory.GetMessageClass(method.input_type)
        response_type = message_factory.GetMessageClass(method.output_type)
        make = self.channel.unary_unary
        if method.server_streaming:
            make = self.channel.unary_stream
        stub = make(
            f"/{self._service.full_name}/{name}",
            request_type.SerializeToString,
            lambda data: json_format.MessageToDict(response_type.FromString(data)),
        )
        return lambda **fields: stub(
            json_format.ParseDict(fields, request_type()), metadata=self._metadata
        )


def connect(kriger):
    """The API of the sandbox's server, which is started if need be."""
    kriger("studies")
    return Api(f"unix:{kriger.home}/kriger.sock")


def refusal(call, **fields):
    """The status code's name and the message with which a call fails."""
    try:
        list(call(**fields))  # A stream fails when it is read.
    except grpc.RpcError as error:
        return error.code().name, error.details()
    raise AssertionError(f"the call succeeded with {fields}")
