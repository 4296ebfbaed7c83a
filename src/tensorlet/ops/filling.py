"""Ops that make a tensor from a few numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.backends import memory
from tensorlet.graph import constants, dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor, holds_tensor
from tensorlet.graph.dtypes import INDICES, DType, as_dtype, float32, float64, int32, int64
from tensorlet.graph.graph import get_default_graph
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Operand, Tensor
from tensorlet.graph.tensor_shape import TensorShape

from . import elementwise, reductions, shaping, sources
from .sizes import inserted, size_scalar, size_vector, static_int, static_vector

__all__ = [
    "fill",
    "lin_space",
    "linspace",
    "one_hot",
    "ones",
    "ones_like",
    "range",
    "zeros",
    "zeros_like",
]

# From this many elements on, TensorFlow makes three nodes instead of one, which shifts later seeds.
_FEWEST_FILLED = 1000
# From narrowest to widest.
_RANGE_DTYPES = (int32, int64, float32, float64)


class Fill(LoweredOp):
    signature = "dims: index_type, value: T -> T"
    allowed = {"index_type": INDICES}
    moved_inputs = slice(1, 2)

    def infer(self) -> StaticShape:
        dims, value = self.inputs
        shapes.with_rank(value.static_shape, 0)
        if -1 in (constants.constant_sizes(dims) or ()):
            raise ValueError("Dimensions must be >= 0")
        return static_vector(dims)

    def lower(self, dims: ir.Value, value: ir.Value) -> ir.Value:
        return ir.broadcast(ir.reshape(value, ()), size_vector(dims))

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [None, reductions.reduce_sum(grad)]


def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    return Fill.apply(dims, value, name=name)


def zeros(shape: Any, dtype: Any = float32, name: str | None = None) -> Tensor:
    dtype = as_dtype(dtype).base_dtype
    with name_scope(name, "zeros", [shape]) as scope:
        return _full(shape, "" if dtype is dtypes.string else dtype.numpy.type(0), dtype, scope)


def ones(shape: Any, dtype: Any = float32, name: str | None = None) -> Tensor:
    dtype = as_dtype(dtype).base_dtype
    with name_scope(name, "ones", [shape]) as scope:
        return _full(shape, dtype.numpy.type(1), dtype, scope)


def _full(shape: Any, value: Any, dtype: DType, name: str) -> Tensor:
    if not holds_tensor(shape):
        if isinstance(shape, list | tuple) and any(size is None for size in shape):
            raise TypeError(f"A size in {shape} is None. Use tf.shape for its value at run time.")
        static = TensorShape(shape)
        count = static.num_elements()
        if np.iterable(shape) and count is not None and count < _FEWEST_FILLED:
            return sources.constant(value, dtype, static, name)
        shape = convert_to_tensor(static)
    elif not isinstance(shape, Operand):
        get_default_graph().node_count += _nodes_to_count_elements(shape)
        shape = convert_to_tensor(shape, int32)
    if not shape.shape.ndims:
        shape = shaping.reshape(shape, [-1])
    return fill(shape, sources.constant(value, dtype), name)


def _nodes_to_count_elements(sizes: list[Any]) -> int:
    """TensorFlow multiplies the sizes and compares the product, then finds that it is a tensor."""
    first = next(i for i, size in enumerate(sizes) if holds_tensor(size))
    products = sum(1 if holds_tensor(size) else 2 for size in sizes[first + 1 :])
    return (2 if first else 0) + products + 2


class ZerosLike(LoweredOp):
    signature = "x: T -> T"

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.zeros(x.shape, x.dtype)

    def gradient(self, grad: Tensor) -> None:
        return None


def zeros_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    with name_scope(name, "zeros_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        dtype = (x.dtype if dtype is None else as_dtype(dtype)).base_dtype
        if optimize and shapes.is_known(x.static_shape):
            return zeros(x.shape, dtype, scope)
        if dtype is x.dtype.base_dtype:
            return ZerosLike.apply(x, name=scope)
        return zeros(shaping.Shape.apply(x, out_type=int32), dtype, scope)


def or_zeros(grads: Sequence[Tensor | None], outputs: Sequence[Tensor]) -> list[Tensor]:
    """The gradient for each of an op's outputs, with zeros for those that were not used."""
    pairs = zip(grads, outputs, strict=True)
    return [zeros_like(output) if grad is None else grad for grad, output in pairs]


def ones_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    with name_scope(name, "ones_like", [tensor]) as scope:
        x = convert_to_tensor(tensor, name="tensor")
        shape = shaping.shape(x) if optimize else shaping.Shape.apply(x, out_type=int32)
        return ones(shape, x.dtype if dtype is None else dtype, scope)


class Range(LoweredOp):
    signature = "start: Tidx, limit: Tidx, delta: Tidx -> Tidx"
    allowed = {"Tidx": _RANGE_DTYPES}

    def infer(self) -> StaticShape:
        for x in self.inputs:
            shapes.with_rank(x.static_shape, 0)
        bounds = [constants.constant_value(x) for x in self.inputs]
        known = [bound[()] for bound in bounds if bound is not None]
        return (int(_range_length(*known)) if len(known) == len(bounds) else None,)

    def lower(self, start: ir.Value, limit: ir.Value, delta: ir.Value) -> ir.Value:
        bounds = (start, limit, delta)
        if start.dtype.kind == "i":
            length = _range_length(*map(size_scalar, bounds))
            return ir.iota(length, start.dtype) * delta + start
        first, last, step = (ir.known_array(x).reshape(())[()] for x in bounds)
        # TensorFlow adds the step again and again, and the roundings build up.
        count = int(_range_length(first, last, step))
        memory.require(2 * count * step.itemsize)
        terms = np.full(count, step)
        terms[:1] = first
        return ir.constant(np.add.accumulate(terms))

    def gradient(self, grad: Tensor) -> None:
        return None


def _range_length(start: Any, limit: Any, delta: Any) -> ir.Size:
    if delta == 0:
        raise ValueError("The delta of a range must not be 0")
    if start > limit if delta > 0 else start < limit:
        raise ValueError("The delta of a range must lead from its start towards its limit")
    if not isinstance(delta, np.floating):
        return -((start - limit) // delta)
    with np.errstate(all="ignore"):
        length = np.ceil((limit - start) / delta)
    if not np.isfinite(length):
        raise ValueError("A range must be finite")
    return int(length)


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    if limit is None:
        start, limit = 0, start
    given = {"start": start, "limit": limit, "delta": delta}
    with name_scope(name, "Range", given.values()) as scope:
        bounds = [convert_to_tensor(value, dtype, key) for key, value in given.items()]
        present = {x.dtype.base_dtype for x in bounds}
        if present.issubset(_RANGE_DTYPES):
            widest = max(present, key=_RANGE_DTYPES.index)
            bounds = [elementwise.cast(x, widest) for x in bounds]
        return Range.apply(*bounds, name=scope)


class LinSpace(LoweredOp):
    signature = "start: T, stop: T, num: Tidx -> T"
    allowed = {"T": (float32, float64), "Tidx": INDICES}

    def infer(self) -> StaticShape:
        for x in self.inputs:
            shapes.with_rank(x.static_shape, 0)
        count = static_int(self.inputs[2])
        return (None if count is None else _point_count(count),)

    def lower(self, start: ir.Value, stop: ir.Value, num: ir.Value) -> ir.Value:
        start, stop = ir.reshape(start, ()), ir.reshape(stop, ())
        count = _point_count(size_scalar(num))
        if count == 1:
            return ir.reshape(start, [1])
        points = start + (stop - start) / (count - 1) * ir.iota(count, start.dtype)
        return ir.select(ir.iota(count) < count - 1, points, stop)

    def gradient(self, grad: Tensor) -> None:
        return None


def _point_count(count: Any) -> Any:
    if count < 1:
        raise ValueError(f"The number of points must be positive, but is {ir.example(count)}")
    return count


def linspace(start: Any, stop: Any, num: Any, name: str | None = None) -> Tensor:
    return LinSpace.apply(start, stop, num, name=name)


lin_space = linspace


class OneHot(LoweredOp):
    signature = "indices: TI, depth: int32, on_value: T, off_value: T -> T"
    allowed = {"TI": (dtypes.uint8, *INDICES)}
    attributes = {"axis": -1, "TI": dtypes.int64}

    def infer(self) -> StaticShape:
        sizes = self.inputs[0].static_shape
        depth = static_int(self.inputs[1])
        if self.attrs["axis"] < -1 or (depth is not None and depth < 0):
            raise ValueError("The axis must be >= -1, and the depth >= 0")
        return None if sizes is None else inserted(sizes, self.attrs["axis"], depth)

    def lower(self, indices: ir.Value, depth: ir.Value, on: ir.Value, off: ir.Value) -> ir.Value:
        rank = indices.rank + 1
        axis = shapes.positive_axis(self.attrs["axis"], rank)
        dtype = np.promote_types(indices.dtype, np.int32)
        classes = ir.iota(size_scalar(depth), dtype, axis, rank)
        chosen = ir.reshape(ir.cast(indices, dtype), inserted(indices.shape, axis, 1))
        return ir.select(ir.equal(chosen, classes), ir.reshape(on, ()), ir.reshape(off, ()))

    def gradient(self, grad: Tensor) -> None:
        return None


def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = [convert_to_tensor(x).dtype for x in (on_value, off_value) if x is not None]
        named = {as_dtype(x).base_dtype for x in (*given, dtype) if x is not None}
        if len(named) > 1:
            raise TypeError("on_value, off_value and dtype must agree in their dtype.")
        dtype = named.pop() if named else float32
        if on_value is None:
            on_value = convert_to_tensor(1, dtype, "on_value")
        if off_value is None:
            off_value = convert_to_tensor(0, dtype, "off_value")
        axis = -1 if axis is None else axis
        return OneHot.apply(indices, depth, on_value, off_value, name=scope, axis=axis)
