"""Makes protobuf classes from the declarations."""

import copyreg
import re
from typing import Any

from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from ..errors import Corrupt
from .declarations import ENUMS, MESSAGES

_FIELD = re.compile(r"(\d+) (?:(\w+)\.)?(\w+): ([^,]+)")


def _add_field(message: Any, number: int, name: str, kind: str) -> Any:
    field = message.field.add(number=number, name=name)
    field.label = field.LABEL_REPEATED if kind[0] in "[{" else field.LABEL_OPTIONAL
    if kind[0] == "{":
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        key, value = kind.strip("{}").split(": ")
        _add_field(entry, 1, "key", key)
        _add_field(entry, 2, "value", value)
        field.type, field.type_name = field.TYPE_MESSAGE, entry.name
        return field
    kind = kind.strip("[]")
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_ENUM if kind in ENUMS else field.TYPE_MESSAGE
        field.type_name = ".google.protobuf.Any" if kind == "Any" else f".tensorflow.{kind}"
    return field


def _add_fields(message: Any, declaration: str) -> None:
    groups: dict[str, int] = {}
    for number, group, name, kind in _FIELD.findall(declaration):
        field = _add_field(message, int(number), name, kind)
        if group:
            field.oneof_index = groups.setdefault(group, len(groups))
    for group in groups:
        message.oneof_decl.add(name=group)


def _describe() -> Any:
    file = descriptor_pb2.FileDescriptorProto(
        name="tensorlet.proto",
        package="tensorflow",
        syntax="proto3",
        dependency=[any_pb2.DESCRIPTOR.name],
    )
    holders = {"": file}
    for path, declaration in MESSAGES.items():
        outer, _, name = path.rpartition(".")
        siblings = holders[outer].nested_type if outer else file.message_type
        holders[path] = siblings.add(name=name)
        _add_fields(holders[path], declaration)
    for path, values in ENUMS.items():
        outer, _, name = path.rpartition(".")
        enum = holders[outer].enum_type.add(name=name)
        for value, number in values.items():
            enum.value.add(name=value, number=number)
    return file


# In the default pool, these names would clash with TensorFlow's own.
_POOL = descriptor_pool.DescriptorPool()
_POOL.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
_POOL.Add(_describe())


def message_class(path: str) -> Any:
    cls = message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"tensorflow.{path}"))
    # Left alone, pickle would look for the class in the default pool.
    cls.__module__, cls.__qualname__ = __package__, path
    copyreg.pickle(cls, lambda message: (parse, (cls, message.SerializeToString())))
    # This has maps in the order of their keys, where the class's own text varies from run to run.
    cls.__str__ = cls.__repr__ = text_format.MessageToString
    for nested in cls.DESCRIPTOR.nested_types:
        setattr(cls, nested.name, message_class(f"{path}.{nested.name}"))
    return cls


def parse(cls: Any, data: bytes | memoryview) -> Any:
    try:
        return cls.FromString(data)
    except DecodeError:
        raise Corrupt(f"it does not hold a valid {cls.__name__}") from None


def parse_text(cls: Any, text: bytes | str) -> Any:
    try:
        return text_format.Parse(text, cls(), descriptor_pool=_POOL)
    except (text_format.ParseError, DecodeError, ValueError, RecursionError) as error:
        reason = str(error)[:200]  # it quotes the line, which may be the whole file
        raise Corrupt(f"it does not hold a {cls.__name__} as text ({reason})") from None


def as_text(message: Any) -> bytes:
    return text_format.MessageToBytes(message, as_utf8=False, descriptor_pool=_POOL)
