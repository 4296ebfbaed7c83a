"""Ops that tell a tensor's shape, or show its elements in another arrangement."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import constants, dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import INDICES, DType, as_dtype, int32
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor, SparseTensorValue
from tensorlet.graph.tensor import Tensor

from . import broadcasting, elementwise, filling, joining, reductions, sources
from .families import either
from .sizes import inserted, size_vector, spliced, static_int, static_vector, unknown_sizes

__all__ = [
    "broadcast_to",
    "expand_dims",
    "invert_permutation",
    "rank",
    "reshape",
    "reverse",
    "reverse_v2",
    "shape",
    "shape_n",
    "size",
    "squeeze",
    "tile",
    "transpose",
]


class _Measure(LoweredOp):
    signature = "input: T -> out_type"
    allowed = {"out_type": INDICES}

    @staticmethod
    def measure(shape: StaticShape) -> Any:
        """The output for an input of this static shape, as far as it is known."""
        raise NotImplementedError

    @classmethod
    def folded(cls, input: Any, name: str | None, dtype: DType, **attrs: Any) -> Tensor:
        """This op, or a constant where the static shape settles it."""
        with name_scope(name, cls.__name__, [input]) as scope:
            x = convert_to_tensor(input)
            value = cls.measure(x.static_shape)
            if not _fits(value, dtype) or np.any(np.equal(value, constants.UNKNOWN)):
                return cls.apply(x, name=scope, **attrs)
            return sources.constant(value, dtype, name=scope)

    def static_value(self) -> np.ndarray | None:
        value = self.measure(self.inputs[0].static_shape)
        dtype = self.outputs[0].dtype
        return np.array(value, dtype.numpy) if _fits(value, dtype) else None

    def infer(self) -> StaticShape:
        return ()

    def gradient(self, grad: Tensor) -> None:
        return None


def _fits(sizes: int | list[int] | None, dtype: DType) -> bool:
    """Sizes that do not are left for the run to refuse."""
    return sizes is not None and bool(np.all(np.less_equal(sizes, np.iinfo(dtype.numpy).max)))


class Shape(_Measure):
    attributes = {"out_type": int32}

    @staticmethod
    def measure(shape: StaticShape) -> list[int] | None:
        return None if shape is None else [constants.UNKNOWN if n is None else n for n in shape]

    def infer(self) -> StaticShape:
        return (self.inputs[0].static_rank,)

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.vector(x.shape, self.attrs["out_type"].numpy)


def shape(input: Any, name: str | None = None, out_type: Any = int32) -> Tensor:
    if isinstance(input, SparseTensor | SparseTensorValue):
        with name_scope(name, "Shape", [input.dense_shape]):
            return elementwise.cast(input.dense_shape, out_type)
    return Shape.folded(input, name, as_dtype(out_type), out_type=as_dtype(out_type))


class ShapeN(LoweredOp):
    signature = "input: [T] -> [out_type]"
    allowed = {"out_type": INDICES}
    attributes = {"out_type": int32}

    def infer(self) -> list[StaticShape]:
        return [(x.static_rank,) for x in self.inputs]

    def lower(self, *xs: ir.Value) -> list[ir.Value]:
        return [ir.vector(x.shape, self.attrs["out_type"].numpy) for x in xs]


def shape_n(input: Any, out_type: Any = int32, name: str | None = None) -> list[Tensor]:
    return ShapeN.build(input, name=name, out_type=as_dtype(out_type)).outputs


class Size(_Measure):
    attributes = {"out_type": int32}

    @staticmethod
    def measure(shape: StaticShape) -> int | None:
        return shapes.count(shape)

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.constant(x.size, self.attrs["out_type"].numpy)


def size(input: Any, name: str | None = None, out_type: Any = int32) -> Tensor:
    if isinstance(input, SparseTensor | SparseTensorValue):
        with name_scope(name, "Size", [input.dense_shape]) as scope:
            return reductions.reduce_prod(shape(input, out_type=out_type), 0, name=scope)
    return Size.folded(input, name, as_dtype(out_type), out_type=as_dtype(out_type))


class Rank(_Measure):
    signature = "input: T -> int32"

    @staticmethod
    def measure(shape: StaticShape) -> int | None:
        return None if shape is None else len(shape)

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.constant(x.rank, np.int32)


def rank(input: Any, name: str | None = None) -> Tensor:
    if isinstance(input, SparseTensor | SparseTensorValue):
        return size(input.dense_shape, name or "Rank")
    return Rank.folded(input, name, int32)


class _Reshaping(LoweredOp):
    """The elements keep their order."""

    moved_inputs = slice(1)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [reshape(grad, shape(self.inputs[0])), *[None] * (len(self.inputs) - 1)]


class Reshape(_Reshaping):
    signature = "tensor: T, shape: Tshape -> T"
    advice = "Both shapes must hold equally many values. Write -1 for the size of the batch."
    allowed = {"Tshape": INDICES}

    def infer(self) -> StaticShape:
        old = self.inputs[0].static_shape
        new = static_vector(self.inputs[1])
        if old is None or new is None or old.count(None) + new.count(None) > 1:
            return new
        have, want = (math.prod(n for n in sizes if n is not None) for sizes in (old, new))
        if None in new:
            if want == 0:
                return new
            new = spliced(new, new.index(None), have // want)
            fits = have % want == 0
        else:
            fits = (have == 0 or want % have == 0) if None in old else have == want
        if not fits:
            raise ValueError(f"Cannot reshape a tensor of shape {shapes.describe(old)} like this")
        return new

    def lower(self, x: ir.Value, shape: ir.Value) -> ir.Value:
        sizes = size_vector(shape)
        if sizes.count(-1) > 1:
            raise ValueError(f"Only one size may be -1, but the shape is {ir.examples(sizes)}")
        if -1 in sizes:
            axis = sizes.index(-1)
            have, others = x.shape, spliced(sizes, axis)
            if 0 in others:
                # Empty axes on both sides cancel, and the others settle the missing size.
                have, others = (tuple(n for n in side if n != 0) for side in (have, others))
            count, unit = ir.product(have), ir.product(others)
            sizes[axis] = count // unit
            if sizes[axis] * unit != count:
                raise ValueError(
                    f"Input to reshape is a tensor with {ir.example(count)} values, "
                    f"but the requested shape requires a multiple of {ir.example(unit)}"
                )
        return ir.reshape(x, sizes)


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    return Reshape.apply(tensor, shape, name=name)


class ExpandDims(_Reshaping):
    signature = "input: T, dim: Tdim -> T"
    allowed = {"Tdim": INDICES}

    def infer(self) -> StaticShape:
        sizes = self.inputs[0].static_shape
        axis = static_int(self.inputs[1])
        return None if sizes is None or axis is None else inserted(sizes, axis, 1)

    def lower(self, x: ir.Value, axis: ir.Value) -> ir.Value:
        return ir.reshape(x, inserted(x.shape, ir.known_array(axis).item(), 1))


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return ExpandDims.apply(input, either(axis=axis, dim=dim), name=name)


class Squeeze(_Reshaping):
    signature = "input: T -> T"
    attributes = {"squeeze_dims": []}

    def infer(self) -> StaticShape:
        sizes = self.inputs[0].static_shape
        if sizes is None or (None in sizes and not self.attrs["squeeze_dims"]):
            return None
        return self._squeezed(sizes)

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.reshape(x, self._squeezed(x.shape))

    def _squeezed(self, sizes: Sequence[Any]) -> tuple[Any, ...]:
        axes = {shapes.positive_axis(axis, len(sizes)) for axis in self.attrs["squeeze_dims"]}
        if not axes:
            return tuple(n for n in sizes if n != 1)
        for axis in axes:
            if sizes[axis] is not None and sizes[axis] != 1:
                raise ValueError(f"Cannot squeeze axis {axis} of size {ir.example(sizes[axis])}")
        return tuple(n for axis, n in enumerate(sizes) if axis not in axes)


def squeeze(
    input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    axis = either(axis=axis, squeeze_dims=squeeze_dims)
    axes = [] if axis is None else np.ravel(axis).tolist()
    return Squeeze.apply(input, name=name, squeeze_dims=axes)


class Transpose(LoweredOp):
    signature = "x: T, perm: Tperm -> T"
    allowed = {"Tperm": INDICES}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        x, perm = self.inputs
        rank = shapes.merge_sizes(x.static_rank, shapes.with_rank(perm.static_shape, 1)[0])
        order = constants.constant_value(perm)
        if x.static_shape is None or order is None:
            return unknown_sizes(rank)
        return tuple(x.static_shape[shapes.positive_axis(axis, len(order))] for axis in order)

    def lower(self, x: ir.Value, perm: ir.Value) -> ir.Value:
        return ir.transpose(x, [int(axis) for axis in size_vector(perm, x.rank)])

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [transpose(grad, invert_permutation(self.inputs[1])), None]


def transpose(
    a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False
) -> Tensor:
    """There are no complex numbers for `conjugate` to change."""
    with name_scope(name, "transpose", [a]) as scope:
        a = convert_to_tensor(a, name="a")
        if perm is None and a.static_rank is not None:
            perm = list(reversed(range(a.static_rank)))
        elif perm is None:
            count = rank(a)
            perm = count - 1 - filling.range(count)
        return Transpose.apply(a, perm, name=scope)


class InvertPermutation(LoweredOp):
    signature = "x: T -> T"
    allowed = {"T": INDICES}

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.inputs[0].static_shape, 1)

    def lower(self, x: ir.Value) -> ir.Value:
        def explain(*_: Any) -> str:
            return "The input is not a permutation"

        if x.rank != 1:
            raise ValueError(explain())
        ir.check_indices(x, x.size, explain)
        inverse = ir.scatter(ir.full(x.shape, -1, x.dtype), x, ir.iota(x.size, x.dtype))
        ir.check(inverse >= 0, explain)
        return inverse


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    return InvertPermutation.apply(x, name=name)


class Tile(LoweredOp):
    signature = "input: T, multiples: Tmultiples -> T"
    allowed = {"Tmultiples": INDICES}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        sizes = self.inputs[0].static_shape
        counts = static_vector(self.inputs[1])
        if counts is None:
            return unknown_sizes(self.inputs[0].static_rank)
        pairs = zip(counts, shapes.with_rank(sizes, len(counts)), strict=True)
        return tuple(0 if 0 in pair else shapes.count(pair) for pair in pairs)

    def lower(self, x: ir.Value, multiples: ir.Value) -> ir.Value:
        pairs = list(zip(size_vector(multiples, x.rank), x.shape, strict=True))
        spaced = ir.reshape(x, [n for length in x.shape for n in (1, length)])
        copies = ir.broadcast(spaced, [n for pair in pairs for n in pair])
        return ir.reshape(copies, [count * length for count, length in pairs])

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        x, multiples = self.inputs
        pairs = joining.stack([multiples, shape(x, out_type=multiples.dtype.base_dtype)], 1)
        copies = reshape(grad, reshape(pairs, [-1]))
        return [reductions.reduce_sum(copies, filling.range(0, size(pairs), 2)), None]


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    return Tile.apply(input, multiples, name=name)


class BroadcastTo(LoweredOp):
    signature = "input: T, shape: Tidx -> T"
    allowed = {"Tidx": INDICES}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        old = self.inputs[0].static_shape
        new = static_vector(self.inputs[1])
        if old is None or new is None:
            return new
        shapes.with_rank_at_least(new, len(old))
        settled = [None] * (len(new) - len(old)) + [None if n == 1 else n for n in old]
        return shapes.merge(new, tuple(settled))

    def lower(self, x: ir.Value, shape: ir.Value) -> ir.Value:
        return ir.broadcast(x, size_vector(shape))

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [broadcasting.undo(grad, self.inputs[0], self.outputs[0].static_shape), None]


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return BroadcastTo.apply(input, shape, name=name)


class ReverseV2(LoweredOp):
    signature = "tensor: T, axis: Tidx -> T"
    allowed = {"T": (*dtypes.ARITHMETIC, dtypes.bool, dtypes.string), "Tidx": INDICES}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        x, axis = self.inputs
        shapes.with_rank(axis.static_shape, 1)
        axes = constants.constant_value(axis)
        if x.static_rank is not None and axes is not None:
            _distinct_axes(axes.tolist(), x.static_rank)
        return x.static_shape

    def lower(self, x: ir.Value, axis: ir.Value) -> ir.Value:
        axes = _distinct_axes([int(i) for i in size_vector(axis)], x.rank)
        starts = [n - 1 if i in axes else 0 for i, n in enumerate(x.shape)]
        return ir.slice(x, starts, x.shape, [-1 if i in axes else 1 for i in range(x.rank)])

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [reverse(grad, self.inputs[1]), None]


def _distinct_axes(axes: list[int], rank: int) -> set[int]:
    distinct = {shapes.positive_axis(axis, rank) for axis in axes}
    if len(distinct) < len(axes):
        raise ValueError(f"An axis is given twice in {axes}")
    return distinct


def reverse(tensor: Any, axis: Any = None, name: str | None = None, dims: Any = None) -> Tensor:
    axis = either(axis=axis, dims=dims)
    if isinstance(axis, list | tuple) and all(isinstance(flag, bool) for flag in axis):
        # TensorFlow 0.x took a flag for each axis.
        axis = [i for i, flag in enumerate(axis) if flag]
    return ReverseV2.apply(tensor, axis, name=name)


reverse_v2 = reverse
