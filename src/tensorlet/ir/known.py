"""Works out, while tracing, the values that shapes and axes are made from."""

from typing import Any

import numpy as np

from . import dims
from .dims import Size
from .primitives import MEANINGS, REDUCERS, VIEWS, compute
from .trace import current_trace
from .values import Value

# Arguments with more elements are data, even if a size is derived from them.
_MOST_ELEMENTS = 16
# Bounds the recursion.
_MOST_STEPS = 200
_NOT_YET = np.empty(0, object)

# These mean the same on an object array of sizes as on an array of integers.
_ON_SIZES = {*VIEWS, "concat", "add", "sub", "mul", "neg", "abs", "max", "min"}


class NotKnown(Exception):
    """A value must be known while tracing, but the program itself computes it from data.

    The caller ends the program before this point, and passes the value to the next as an argument.
    """


def known_sizes(x: Value) -> Any:
    """An integer value as nested lists of sizes, which may be run-time ones."""
    return _sizes(x, {}, direct=True).tolist()


def known_element(x: Value, position: Size) -> Size:
    """One element of an integer vector of any length, as a size."""
    if x.primitive == "argument":
        return current_trace().element(x.attrs["index"], int(position), pin=False)
    return known_sizes(x)[int(position)]


def known_array(x: Value) -> np.ndarray:
    """The contents of `x`. The program is then valid for these contents only."""
    if x.primitive == "constant":
        return x.attrs["array"]
    if x.primitive == "argument":
        _elements(x, pin=True)
        return current_trace().examples[x.attrs["index"]].copy()
    if x.dtype.kind == "i":
        sizes = _sizes(x, {})
        return np.array([int(size) for size in sizes.flat], x.dtype).reshape(sizes.shape)
    if x.primitive == "broadcast":
        return np.broadcast_to(known_array(x.operands[0]), _pinned(x.shape))
    raise NotKnown


def _pinned(attr: Any) -> Any:
    if isinstance(attr, tuple):
        return tuple(map(_pinned, attr))
    return int(attr) if isinstance(attr, dims.Dim) else attr


def _objects(sizes: list[Size], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(sizes, object, len(sizes)).reshape(shape)


def _elements(x: Value, pin: bool) -> np.ndarray:
    shape, index = _pinned(x.shape), x.attrs["index"]
    element = current_trace().element
    return _objects([element(index, position, pin) for position in range(int(x.size))], shape)


def _sizes(x: Value, found: dict[Value, np.ndarray], direct: bool = False) -> np.ndarray:
    if x.primitive == "constant":
        return x.attrs["array"].astype(object)
    if x.primitive == "size":
        return _objects([x.attrs["size"]], ())
    if x.dtype.kind != "i" or (not direct and dims.example(x.size) > _MOST_ELEMENTS):
        raise NotKnown
    if x.primitive == "argument":
        return _elements(x, pin=False)
    if x not in found:
        if len(found) > _MOST_STEPS:
            raise NotKnown
        found[x] = _NOT_YET
        found[x] = np.asarray(_derive(x, found), object)
    return found[x]


def _derive(x: Value, found: dict[Value, np.ndarray]) -> Any:
    primitive, attrs = x.primitive, x.attrs
    if primitive == "state" or any(operand.dtype.kind != "i" for operand in x.operands):
        raise NotKnown
    if primitive == "reduce" and attrs["combine"] not in ("add", "mul"):
        raise NotKnown
    operands = [_sizes(operand, found) for operand in x.operands]
    attrs = {name: _pinned(attr) for name, attr in attrs.items()}
    if primitive in _ON_SIZES:
        return MEANINGS[primitive](*operands, **attrs)
    if primitive == "cast" and x.dtype.itemsize >= 4:
        return operands[0]
    if primitive == "reduce":
        return REDUCERS[attrs["combine"]].reduce(operands[0], attrs["axes"], keepdims=True)
    if primitive == "gather":
        return MEANINGS[primitive](operands[0], known_array(x.operands[1]), **attrs)
    if primitive == "floor_div" and all(size > 0 for size in operands[1].flat):
        return operands[0] // operands[1]
    if primitive == "iota":
        return compute(primitive, (), x.dtype, **attrs).astype(object)
    raise NotKnown
