"""Turns graphs into GraphDef messages, and attributes into AttrValue messages and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet.formats import messages, tensors
from tensorlet.formats.errors import Corrupt

from . import attributes
from .convert import as_bytes
from .dtypes import DType, as_dtype
from .frames import Frames, reference
from .graph import Graph
from .missing import MissingOp
from .operation import Operation

# TensorFlow 1.15's version of the format.
PRODUCER = 134


def graph_def(graph: Graph, add_shapes: bool = False) -> messages.Message:
    result = messages.GraphDef(versions={"producer": PRODUCER})

    def add(name: str, kind: str, inputs: Sequence[str], attrs: dict[str, Any]) -> None:
        node = result.node.add(name=name, op=kind, input=inputs)
        for key, value in attrs.items():
            _store(value, node.attr[key])

    ops = graph.get_operations()
    frames = Frames(ops, add)
    for op in ops:
        if frames.write(op):
            continue
        inputs = frames.inputs(op)  # this may add nodes
        node = result.node.add()
        _describe(op, inputs, node)
        if add_shapes and op.outputs and not isinstance(op, MissingOp):
            _store([x.static_shape for x in op.outputs], node.attr["_output_shapes"])
    if graph.functions:
        result.library.function.extend(graph.functions.values())
        result.library.gradient.extend(graph.function_gradients.values())
    return result


def node_def(op: Operation) -> messages.Message:
    node = messages.NodeDef()
    controls = [f"^{earlier.name}" for earlier in op.control_inputs]
    _describe(op, [*map(reference, op.exported_inputs), *controls], node)
    return node


def _describe(op: Operation, inputs: Sequence[str], node: messages.Message) -> None:
    if not op.is_portable:
        raise ValueError(f"Cannot export '{op.name}': TensorFlow has no op of type {op.type}.")
    node.name, node.op, node.device = op.name, op.type, op.device
    node.input.extend(inputs)
    for name in op.attrs:
        _store(attributes.normalized(op.attrs[name], op.attributes.get(name)), node.attr[name])


def tensor_proto(array: np.ndarray) -> messages.Message:
    """One value that fills a shape is stored once."""
    if array.size <= 1 or any(array.strides):
        return tensors.to_proto(array)
    proto = tensors.to_proto(np.asarray(array.flat[0], array.dtype))
    proto.tensor_shape.CopyFrom(tensors.shape_proto(array.shape))
    return proto


def attr_value(value: Any) -> messages.Message:
    proto = messages.AttrValue()
    _store(value, proto)
    return proto


def _store(value: Any, proto: messages.Message) -> None:
    if isinstance(value, messages.AttrValue):
        proto.CopyFrom(value)
    elif isinstance(value, list):
        proto.list.SetInParent()
        for field, item in map(_field, value):
            getattr(proto.list, field).append(item)
    else:
        field, item = _field(value)
        if field in ("shape", "tensor"):
            getattr(proto, field).CopyFrom(item)
        else:
            setattr(proto, field, item)


def _field(value: Any) -> tuple[str, Any]:
    """The field of an AttrValue that holds `value`, and its contents."""
    match value:
        case DType():
            return "type", value.as_datatype_enum
        case bool():
            return "b", value
        case int() | np.integer():
            return "i", int(value)
        case float():
            return "f", value
        case np.ndarray():
            return "tensor", tensor_proto(value)
        case tuple() | None:
            return "shape", tensors.shape_proto(value)
    return "s", as_bytes(value)


def read_attr(proto: messages.Message, as_messages: bool = False) -> Any:
    """The value as ops hold it, or with its shapes and tensors left as messages.

    Raises TypeError for an element type that Tensorlet lacks.
    """

    def read(field: str, item: Any) -> Any:
        if field == "type":
            return _dtype(item)
        if field == "shape" and not as_messages:
            return tensors.static_shape(item)
        if field == "tensor" and not as_messages:
            _dtype(item.dtype)
            return tensors.to_array(item)
        return item

    field = proto.WhichOneof("value")
    if field is None:
        return []
    if field != "list":
        return read(field, getattr(proto, field))
    lists = proto.list.ListFields()
    if len(lists) > 1:
        raise Corrupt("an attribute lists values of several kinds")
    return [read(described.name, item) for described, items in lists for item in items]


def _dtype(number: int) -> DType:
    try:
        return as_dtype(number)
    except TypeError:
        raise TypeError(tensors.type_name(number)) from None
