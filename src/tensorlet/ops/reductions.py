"""Ops that combine the elements along some axes."""

from collections.abc import Callable
from typing import Any as Anything  # `Any` is an op type
from typing import ClassVar

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import graph_of, name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, filling, gradients, shaping, sources
from .families import either

__all__ = [
    "arg_max",
    "arg_min",
    "argmax",
    "argmin",
    "count_nonzero",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
]


def _positive_axes(axes: np.ndarray, rank: int) -> set[int]:
    return {shapes.positive_axis(axis, rank) for axis in axes.flat}


def _without_nan(x: ir.Value, combine: str, worst: Anything) -> ir.Value:
    """TensorFlow's "max" and "min" pass over NaN, and over all that is no better than `worst`."""
    return ir.select(x > worst if combine == "max" else x < worst, x, worst)


class _Reduction(LoweredOp):
    signature = "input: T, reduction_indices: Tidx -> T"
    allowed = {"T": dtypes.NUMBERS, "Tidx": dtypes.INDICES}
    attributes = {"keep_dims": False}

    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        raise NotImplementedError

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        keep = self.attrs["keep_dims"]
        if (self.inputs[1].static_rank or 0) > 1:
            raise ValueError("The axes must be a scalar or a vector")
        if shape is None:
            return None
        axes = constant_value(self.inputs[1])
        if axes is None:
            return (None,) * len(shape) if keep else None
        reduced = _positive_axes(axes, len(shape))
        if keep:
            return tuple(1 if axis in reduced else size for axis, size in enumerate(shape))
        return tuple(size for axis, size in enumerate(shape) if axis not in reduced)

    def lower(self, x: ir.Value, axes: ir.Value) -> ir.Value:
        reduced = _positive_axes(ir.known_array(axes), x.rank)
        return self.combine(x, reduced, self.attrs["keep_dims"])

    def aligned(self, result: Tensor) -> Tensor:
        """Makes a tensor with the shape of the output broadcast against the input."""
        x, axes = self.inputs
        if self.attrs["keep_dims"] or self.outputs[0].static_shape == ():
            return result
        known = constant_value(axes)
        if known is not None and known.size == 1:
            self.graph.prevent_feeding(axes)
            return shaping.expand_dims(result, known.item())
        # Only the shape of this sum is used, so it is never computed.
        return shaping.reshape(result, shaping.shape(self.total(x)))

    def spread(self, result: Tensor) -> Tensor:
        """Repeats a tensor with the shape of the output to the shape of the input."""
        return shaping.broadcast_to(self.aligned(result), shaping.shape(self.inputs[0]))

    def total(self, x: Tensor) -> Tensor:
        return reduce_sum(x, self.inputs[1], keepdims=True)


def _builder(kind: type[_Reduction]) -> Callable[..., Tensor]:
    def reduce(
        input_tensor: Anything,
        axis: Anything = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Anything = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = either(axis=axis, reduction_indices=reduction_indices)
        keep = bool(either(keepdims=keepdims, keep_dims=keep_dims))
        axes = _all_axes(input_tensor) if axis is None else axis
        result = kind.apply(input_tensor, axes, name=name, keep_dims=keep)
        if axis is None and not keep:
            result.set_shape(())
        return result

    reduce.__name__ = reduce.__qualname__ = f"reduce_{kind.__name__.lower()}"
    return reduce


def _all_axes(x: Anything) -> Tensor:
    with graph_of([x]).as_default():
        if isinstance(x, Tensor) and x.static_rank is not None:
            return sources.constant(np.arange(x.static_rank), dtypes.int32)
        return filling.range(0, shaping.rank(x))


class Sum(_Reduction):
    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        return ir.reduce("add", x, axes, keep)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [self.spread(grad), None]


reduce_sum = _builder(Sum)


class Mean(_Reduction):
    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        count = ir.constant(ir.product([x.shape[axis] for axis in axes]), np.int64)
        return ir.reduce("add", x, axes, keep) / ir.cast(count, x.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        count = shaping.size(self.inputs[0])
        if self.outputs[0].static_shape != ():
            count //= arithmetic.maximum(shaping.size(self.outputs[0]), 1)
        return [self.spread(grad / elementwise.cast(count, grad.dtype)), None]


reduce_mean = _builder(Mean)


class Prod(_Reduction):
    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        return ir.reduce("mul", x, axes, keep)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        # The product of the other elements. Zeros cannot be divided out, so they are counted.
        x, axes = self.inputs
        is_zero = arithmetic.equal(x, 0)
        flags = elementwise.cast(is_zero, x.dtype)
        count = self.total(flags) - flags
        has_none, has_one = (elementwise.cast(arithmetic.equal(count, n), x.dtype) for n in (0, 1))
        # A single other zero stays a factor, for the sake of the second derivative.
        zeros = arithmetic.where(is_zero, x, flags)
        nonzero = arithmetic.where(is_zero, flags, x)
        factor = has_none + has_one * (self.total(zeros) - zeros)
        others = reduce_prod(nonzero, axes, keepdims=True) / nonzero * factor
        return [self.aligned(grad) * others, None]


reduce_prod = _builder(Prod)


class _Extreme(_Reduction):
    which: ClassVar[str]

    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        if x.dtype.kind == "f" and axes:
            x = _without_nan(x, self.which, -np.inf if self.which == "max" else np.inf)
        return ir.reduce(self.which, x, axes, keep)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        # Elements that tie share the gradient.
        wins = arithmetic.equal(self.inputs[0], self.aligned(self.outputs[0]))
        wins = elementwise.cast(wins, grad.dtype)
        return [wins / self.total(wins) * self.aligned(grad), None]


class Max(_Extreme):
    which = "max"


class Min(_Extreme):
    which = "min"


reduce_max, reduce_min = _builder(Max), _builder(Min)


class All(_Reduction):
    signature = "input: bool, reduction_indices: Tidx -> bool"

    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        return ir.reduce("and", x, axes, keep)


class Any(_Reduction):
    signature = "input: bool, reduction_indices: Tidx -> bool"

    def combine(self, x: ir.Value, axes: set[int], keep: bool) -> ir.Value:
        return ir.reduce("or", x, axes, keep)


reduce_all, reduce_any = _builder(All), _builder(Any)


def reduce_logsumexp(
    input_tensor: Anything,
    axis: Anything = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Anything = None,
    keep_dims: bool | None = None,
) -> Tensor:
    axis = either(axis=axis, reduction_indices=reduction_indices)
    keep = either(keepdims=keepdims, keep_dims=keep_dims)
    x = convert_to_tensor(input_tensor)
    with name_scope(name, "ReduceLogSumExp", [x]):
        top = reduce_max(x, axis, keepdims=True)
        top = arithmetic.where(elementwise.is_finite(top), top, filling.zeros_like(top))
        shift = gradients.stop_gradient(top)
        rest = elementwise.log(reduce_sum(elementwise.exp(x - shift), axis, keep))
        return arithmetic.add(rest, shift if keep else shaping.reshape(shift, shaping.shape(rest)))


def count_nonzero(
    input_tensor: Anything = None,
    axis: Anything = None,
    keepdims: bool | None = None,
    dtype: Anything = dtypes.int64,
    name: str | None = None,
    reduction_indices: Anything = None,
    keep_dims: bool | None = None,
    input: Anything = None,
) -> Tensor:
    x = either(input=input, input_tensor=input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input")
        ones = elementwise.cast(arithmetic.not_equal(x, filling.zeros([], x.dtype)), dtypes.int64)
        count = reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims)
        return elementwise.cast(count, dtype)


class _ArgExtreme(LoweredOp):
    """The position of the first extreme, or 0 where there are only NaNs."""

    signature = "input: T, dimension: Tidx -> output_type"
    allowed = {"T": dtypes.NUMBERS, "Tidx": dtypes.INDICES, "output_type": dtypes.INDICES}
    attributes = {"output_type": dtypes.int64}
    which: ClassVar[str]

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        axis = constant_value(self.inputs[1])
        if shape is None or len(shape) <= 1:
            return None if shape is None else ()
        if axis is None:
            return (None,) * (len(shape) - 1)
        reduced = shapes.positive_axis(axis.item(), len(shape))
        return shape[:reduced] + shape[reduced + 1 :]

    def lower(self, x: ir.Value, dimension: ir.Value) -> ir.Value:
        axis = shapes.positive_axis(ir.known_array(dimension).item(), x.rank)
        length = x.shape[axis]
        if length == 0:
            raise ValueError(f"Reduction axis {axis} is empty in shape {ir.examples(x.shape)}")
        if x.dtype.kind == "f":
            limits = np.finfo(x.dtype)
            x = _without_nan(x, self.which, limits.min if self.which == "max" else limits.max)
        wins = ir.equal(x, ir.reduce(self.which, x, [axis], keep=True))
        positions = ir.iota(length, self.attrs["output_type"].numpy, axis, x.rank)
        return ir.reduce("min", ir.select(wins, positions, length), [axis])


class ArgMax(_ArgExtreme):
    which = "max"


class ArgMin(_ArgExtreme):
    which = "min"


def arg_max(
    input: Anything,
    dimension: Anything,
    output_type: Anything = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    return ArgMax.apply(input, dimension, name=name, output_type=dtypes.as_dtype(output_type))


def arg_min(
    input: Anything,
    dimension: Anything,
    output_type: Anything = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    return ArgMin.apply(input, dimension, name=name, output_type=dtypes.as_dtype(output_type))


def argmax(
    input: Anything,
    axis: Anything = None,
    name: str | None = None,
    dimension: Anything = None,
    output_type: Anything = dtypes.int64,
) -> Tensor:
    axis = either(axis=axis, dimension=dimension)
    return arg_max(input, 0 if axis is None else axis, output_type, name)


def argmin(
    input: Anything,
    axis: Anything = None,
    name: str | None = None,
    dimension: Anything = None,
    output_type: Anything = dtypes.int64,
) -> Tensor:
    axis = either(axis=axis, dimension=dimension)
    return arg_min(input, 0 if axis is None else axis, output_type, name)
