"""The service's message classes, built at run time.

Modules that protoc generates work only with protobuf releases near their own,
and claim their names in a pool that the whole process shares. These classes
come from a descriptor set, which scripts/update-descriptors writes, and live
in a pool of their own.
"""

from __future__ import annotations

import functools
import os
from typing import Any, NamedTuple

SERVICE = "kriger.v1.Tuner"

# An instance of one of these classes, whose fields no type checker can know.
Message = Any


class Method(NamedTuple):
    request: type[Message]
    response: type[Message]


@functools.cache
def methods() -> dict[str, Method]:
    """The service's methods by name. The first call imports protobuf."""
    from google.protobuf import message_factory

    pool = _load_pool()
    factory: Any = message_factory
    if hasattr(factory, "GetMessageClass"):
        class_of = factory.GetMessageClass
    else:  # Before protobuf 4.22.
        class_of = factory.MessageFactory(pool).GetPrototype
    return {
        method.name: Method(class_of(method.input_type), class_of(method.output_type))
        for method in pool.FindServiceByName(SERVICE).methods
    }


def request(method: str, /, **fields: object) -> Message:
    """A request for `method`, with a new request id if it takes one."""
    message = methods()[method].request(**fields)
    if "request_id" in message.DESCRIPTOR.fields_by_name:
        # Unlike `random`, this is neither seeded by scripts nor copied by fork.
        message.request_id = os.urandom(16).hex()
    return message


def enum_name(message: Message, field: str) -> str:
    """The name of an enum field's value."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name)


def _load_pool() -> Any:
    import pkgutil

    from google.protobuf import (
        descriptor_pb2,
        descriptor_pool,
        duration_pb2,
        empty_pb2,
        timestamp_pb2,
    )

    pool = descriptor_pool.DescriptorPool()
    for module in (duration_pb2, empty_pb2, timestamp_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    data = pkgutil.get_data("kriger", "descriptors.binpb") or b""
    for file in descriptor_pb2.FileDescriptorSet.FromString(data).file:
        pool.AddSerializedFile(file.SerializeToString())
    return pool
