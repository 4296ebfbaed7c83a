"""What can be known of a tensor's value while the graph is being built."""

from weakref import WeakKeyDictionary

import numpy as np

from tensorlet import ir

from . import shapes
from .operation import LoweredOp
from .shapes import StaticShape
from .tensor import Tensor

# Stands for an integer that is not known. No size or axis is this far below zero.
UNKNOWN = -(2**31) + 12345
_MOST_ELEMENTS = 1024

_found: WeakKeyDictionary[Tensor, np.ndarray | None] = WeakKeyDictionary()


def constant_value(tensor: Tensor) -> np.ndarray | None:
    """The tensor's value, if all of it follows from constants and static shapes."""
    value = _partial_value(tensor)
    return None if value is None or _has_unknown(value) else value


def constant_sizes(tensor: Tensor) -> list[int | None] | None:
    """The elements of an integer vector, with None for unknown ones; None if even its length is."""
    value = _partial_value(tensor)
    if value is None:
        length = shapes.count(tensor.static_shape)
        return None if length is None else [None] * length
    return [None if size == UNKNOWN else size for size in value.ravel().tolist()]


def constant_shape(tensor: Tensor) -> StaticShape:
    """The static shape of a result whose shape is the value of `tensor`."""
    sizes = constant_sizes(tensor)
    if sizes is not None and any(size is not None and size < -1 for size in sizes):
        raise ValueError(f"Dimensions must be >= 0, but the shape is {sizes}")
    return None if sizes is None else tuple(None if size == -1 else size for size in sizes)


def _has_unknown(value: np.ndarray) -> bool:
    return value.dtype.kind == "i" and value.itemsize >= 4 and bool((value == UNKNOWN).any())


def _partial_value(tensor: Tensor) -> np.ndarray | None:
    pending = [tensor]
    while pending:
        current = pending[-1]
        op = current.op
        if current in _found:
            pending.pop()
        elif not isinstance(op, LoweredOp) or not op.is_foldable or current.dtype.is_ref:
            _found[current] = None
        elif (value := op.static_value()) is not None:
            _found[current] = value
        elif missing := [x for x in op.inputs if x not in _found]:
            pending += missing
        else:
            _found[current] = _evaluate(op, current.value_index)
    return _found[tensor]


def _evaluate(op: LoweredOp, index: int) -> np.ndarray | None:
    moved = range(len(op.inputs))[op.moved_inputs]
    to_integers = op.outputs[index].dtype.numpy in (np.int32, np.int64)
    arrays = []
    for position, tensor in enumerate(op.inputs):
        value = _found[tensor]
        if position in moved and to_integers and tensor.dtype.numpy in (np.int32, np.int64):
            value = _unknown_like(tensor) if value is None else value
        elif value is not None and _has_unknown(value):
            return None
        if value is None or value.size > _MOST_ELEMENTS:
            return None
        arrays.append(value)
    with ir.Trace().active():
        try:
            results = op.lower(*map(ir.constant, arrays))
            result = results if isinstance(results, ir.Value) else results[index]
            return ir.known_array(result) if result.size <= _MOST_ELEMENTS else None
        except (ValueError, OverflowError, ir.InvalidOperands, ir.NotKnown):
            return None


def _unknown_like(tensor: Tensor) -> np.ndarray | None:
    count = shapes.count(tensor.static_shape)
    if count is None or count > _MOST_ELEMENTS:
        return None
    return np.full(tensor.shape.as_list(), UNKNOWN, tensor.dtype.numpy)  # type: ignore[arg-type]
