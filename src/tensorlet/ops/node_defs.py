"""Makes an op from a NodeDef, going by its type's signature and attributes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from tensorlet.formats import messages
from tensorlet.graph import attributes, dtypes, signature
from tensorlet.graph.dtypes import DType
from tensorlet.graph.exporting import read_attr
from tensorlet.graph.graph import Graph
from tensorlet.graph.missing import MOST_OUTPUTS, MissingOp
from tensorlet.graph.operation import Operation
from tensorlet.graph.signature import Slot
from tensorlet.graph.tensor import Tensor

from . import catalog, guards

VARIABLE_TYPES = ("Variable", "VariableV2", "VarHandleOp")

# Hints that TensorFlow 2 writes, and that 1.15 would refuse.
_LATER_HINTS = {"debug_name", "allowed_devices", "grad_a", "grad_b", "grad_x", "grad_y"}
# Until this version of the format, a placeholder's empty shape meant an unknown one.
_LAST_WITHOUT_SCALAR_PLACEHOLDERS = 21


def add_node(
    graph: Graph, name: str, node: messages.Message, inputs: Sequence[Tensor], producer: int
) -> Operation:
    """Raises ValueError for a node that is not valid. One that we lack becomes a MissingOp."""
    if node.op == "Merge" and (variable := guards.guarded_variable(inputs)) is not None:
        return guards.InitializedValue(name, variable, inputs)
    kind = catalog.op_types().get(node.op)
    if kind is None:
        return add_missing(graph, name, node, inputs)
    try:
        attrs = _read_attrs(kind, node.attr)
        if node.op == "Placeholder" and producer <= _LAST_WITHOUT_SCALAR_PLACEHOLDERS:
            attrs["shape"] = attrs.get("shape") or None
        _match_inputs(kind, inputs, attrs)
        _check_types(kind, attrs)
        op = kind(graph, name, inputs, attrs)
    except NotImplementedError as lacking:
        return add_missing(graph, name, node, inputs, str(lacking))
    if "_output_shapes" in node.attr:
        for tensor, shape in zip(op.outputs, read_attr(node.attr["_output_shapes"]), strict=False):
            tensor.set_shape(shape)
    return op


def add_missing(
    graph: Graph, name: str, node: messages.Message, inputs: Sequence[Tensor], lacking: str = ""
) -> Operation:
    # Copies, since the caller may go on to change its message. `_class` only places ops.
    attrs = {key: deepcopy(value) for key, value in node.attr.items() if key != "_class"}
    dtype = dtypes.float32
    for key in "T", "dtype", "out_type":
        with suppress(KeyError, TypeError):
            dtype = dtypes.as_dtype(attrs[key].type).base_dtype
    op = MissingOp(graph, name, inputs, attrs, node.op, dtype, lacking)
    if "_output_shapes" in attrs:
        for index, shape in enumerate(read_attr(attrs["_output_shapes"])):
            op.output(index).set_shape(shape)
    return op


def _declarations(kind: type[Operation]) -> dict[str, Any]:
    """All the attributes of an op type, those that its signature implies included."""
    inputs, outputs = signature.parse(kind.signature)
    implied: dict[str, Any] = {
        slot.type: list if slot.is_mixed else DType
        for slot in inputs + outputs
        if slot.dtype({}) is None
    }
    counts = {slot.count_attr: int for slot in inputs if slot.is_list and not slot.is_mixed}
    return implied | counts | dict(kind.attributes)


def _read_attrs(kind: type[Operation], protos: Mapping[str, messages.Message]) -> dict[str, Any]:
    declared = _declarations(kind)
    attrs = dict(kind.default_attrs)
    for name, proto in sorted(protos.items()):
        if name == "_gradient_op_type":
            attrs[name] = proto.s
        if name.startswith("_") or name in _LATER_HINTS:
            continue
        try:
            value = read_attr(proto)
        except TypeError as element_type:
            raise NotImplementedError(f"on {element_type}") from None
        if name in declared:
            attrs[name] = _as_declared(name, value, declared[name])
        elif not isinstance(value, int | bytes | list) or value:
            # An attribute that was added later leaves the op as it was while it is off.
            raise NotImplementedError(f"with the attribute {name}")
    return attrs


def _as_declared(name: str, value: Any, declaration: Any) -> Any:
    wanted = attributes.python_type(declaration)
    if wanted is str and isinstance(value, bytes):
        value = value.decode()
    if type(value) is not wanted and not (wanted is tuple and value is None):
        raise ValueError(f"the attribute {name} is not a {wanted.__name__}")
    if isinstance(declaration, attributes.OneOf) and value not in declaration.values:
        raise NotImplementedError(f"with {name}={value!r}")
    return value


def _match_inputs(kind: type[Operation], inputs: Sequence[Tensor], attrs: dict[str, Any]) -> None:
    """Adds the type attributes that the file leaves to their defaults."""
    slots = signature.parse(kind.signature)[0]
    counts = [_count(slot, attrs) for slot in slots]
    if sum(counts) != len(inputs) or min(counts, default=0) < 0:
        raise ValueError(f"it takes {sum(counts)} inputs, but has {len(inputs)}")
    remaining = iter(inputs)
    for slot, count in zip(slots, counts, strict=True):
        for position in range(count):
            tensor = next(remaining)
            is_guess = isinstance(tensor.op, MissingOp)
            if slot.dtype(attrs) is None:
                # An op type declares any default other than int32.
                attrs[slot.type] = dtypes.int32 if is_guess else tensor.dtype.base_dtype
            dtype = slot.dtype(attrs)[position] if slot.is_mixed else slot.dtype(attrs)
            if slot.is_ref and dtype is not dtypes.resource:
                dtype = dtype.as_ref
            if dtype.is_compatible_with(tensor.dtype):
                continue
            if not is_guess:
                raise ValueError(
                    f"its input {tensor.name} is {tensor.dtype.name}, not {dtype.name}"
                )
            tensor.dtype = dtype


def _count(slot: Slot, attrs: Mapping[str, Any]) -> int:
    if slot.is_mixed:
        return len(attrs[slot.type])
    return attrs[slot.count_attr] if slot.is_list else 1


def _check_types(kind: type[Operation], attrs: Mapping[str, Any]) -> None:
    declared = _declarations(kind)
    if absent := declared.keys() - attrs.keys():
        raise ValueError(f"it lacks the attribute {min(absent)}")
    for name, allowed in kind.allowed.items():
        if name in attrs and declared[name] is not list and attrs[name] not in allowed:
            raise NotImplementedError(f"on {attrs[name].name}")
    if any(isinstance(value, DType) and value.is_ref for value in attrs.values()):
        raise ValueError("an attribute has a ref type")
    if any(slot.is_list for slot in signature.parse(kind.signature)[1]):
        counts = [attrs[name] for name in declared if declared[name] is int]
        if not all(0 <= count <= MOST_OUTPUTS for count in counts):
            raise ValueError(f"an op can have 0 to {MOST_OUTPUTS} outputs")
