"""Ops that join tensors or take them apart, and the packing of lists that hold tensors."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import constants, shapes
from tensorlet.graph.backprop import Gradient
from tensorlet.graph.convert import convert_to_tensor, holds_tensor, register_conversion
from tensorlet.graph.dtypes import INDICES, DType, int32, int64
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Operand, Tensor
from tensorlet.graph.tensor_shape import Dimension

from . import elementwise, filling, gathering, shaping, sources
from .families import as_list, either
from .sizes import inserted, known_axis, size_vector, spliced, static_int, unknown_sizes

__all__ = ["concat", "concat_v2", "pack", "split", "stack", "unpack", "unstack"]


def section(x: ir.Value, axis: int, start: ir.Size, length: ir.Size, step: int = 1) -> ir.Value:
    """A slice along one axis."""
    starts = spliced([0] * x.rank, axis, start)
    steps = spliced([1] * x.rank, axis, step)
    return ir.slice(x, starts, spliced(x.shape, axis, length), steps)


def _could_be_axis(value: Any) -> bool:
    """Tells TensorFlow 0.x's order of arguments, with the axis first, from the later one."""
    if isinstance(value, Operand):
        tensor = value.as_graph_element()
        return tensor.dtype.is_integer and not tensor.static_rank
    return isinstance(value, int | np.integer | Dimension) or getattr(value, "shape", None) == ()


class ConcatV2(LoweredOp):
    signature = "values: [T], axis: Tidx -> T"
    allowed = {"Tidx": INDICES}
    moved_inputs = slice(-1)
    axis_position = -1
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        pieces = self.inputs[self.moved_inputs]
        axis_input = self.inputs[self.axis_position]
        shapes.with_rank(axis_input.static_shape, 0)
        rank = next((x.static_rank for x in pieces if x.static_rank is not None), None)
        axis = static_int(axis_input)
        if rank == 0:
            raise ValueError("Cannot concatenate scalars (use tf.stack instead)")
        if rank is None or axis is None:
            return unknown_sizes(rank)
        axis = shapes.positive_axis(axis, rank)
        sizes = [shapes.with_rank(x.static_shape, rank) for x in pieces]
        lengths: list[Any] = [each[axis] for each in sizes]
        total = None if None in lengths else sum(lengths)
        return shapes.merge(*(spliced(each, axis, total) for each in sizes))

    def lower(self, *inputs: ir.Value) -> ir.Value:
        pieces, axis = inputs[self.moved_inputs], inputs[self.axis_position]
        return ir.concat(pieces, known_axis(axis, pieces[0].rank))

    def gradient(self, grad: Gradient) -> list[Gradient | None]:
        pieces, axis = self.inputs[self.moved_inputs], self.inputs[self.axis_position]
        lengths = [_length(x, axis) for x in pieces]
        static_axis = static_int(axis)
        rank = self.outputs[0].static_rank
        # Sorting rows into pieces is slow, and of no use if each piece's op would make them dense.
        is_wanted = any(x.op.takes_sparse_gradient for x in pieces)
        grads: Sequence[Gradient]
        if isinstance(grad, IndexedSlices) and is_wanted and static_axis is not None and rank:
            grads = _split_slices(grad, pieces, lengths, shapes.positive_axis(static_axis, rank))
        else:
            grads = split(grad, lengths, elementwise.cast(axis, int32))
        return list(inserted(grads, self.axis_position, None))


def _split_slices(
    grad: IndexedSlices, pieces: Sequence[Tensor], lengths: list[Any], axis: int
) -> list[IndexedSlices]:
    """Slices for each piece of a table, so that optimizers leave its other rows alone."""
    if axis > 0:
        pairs = zip(split(grad.values, lengths, axis), pieces, strict=True)
        return [IndexedSlices(values, grad.indices, shaping.shape(x)) for values, x in pairs]
    grads = []
    indices = grad.indices
    for piece, length in zip(pieces, lengths, strict=True):
        count = elementwise.cast(length, indices.dtype)
        inside = shaping.reshape(gathering.true_indices((indices >= 0) & (indices < count)), [-1])
        values, rows = gathering.gather(grad.values, inside), gathering.gather(indices, inside)
        grads.append(IndexedSlices(values, rows, shaping.shape(piece)))
        indices = indices - count
    return grads


def _length(x: Tensor, axis_input: Tensor) -> Any:
    axis = static_int(axis_input)
    if axis is None:
        return shaping.shape(x)[axis_input]
    length = x.shape[axis].value
    return shaping.shape(x)[axis] if length is None else length


def concat(
    values: Any, axis: Any = None, name: str | None = "concat", *, concat_dim: Any = None
) -> Tensor:
    axis = either(axis=axis, concat_dim=concat_dim)
    if _could_be_axis(values) and not _could_be_axis(axis):
        values, axis = axis, values
    values = as_list(values)
    if len(values) > 1:
        return ConcatV2.apply(values, axis, name=name)
    if not values:
        raise ValueError("There is nothing to concatenate.")
    with name_scope(name, "concat", values):
        convert_to_tensor(axis, int32, "concat_dim").shape.assert_has_rank(0)
        return sources.identity(values[0], name)


concat_v2 = concat


class _Splitting(LoweredOp):
    def _infer(self, x: Tensor, axis_input: Tensor) -> list[StaticShape]:
        sizes, axis = x.static_shape, static_int(axis_input)
        if sizes is None or axis is None:
            return [unknown_sizes(x.static_rank)] * self.attrs["num_split"]
        axis = shapes.positive_axis(axis, len(sizes))
        return [spliced(sizes, axis, n) for n in self._static_lengths(sizes[axis])]

    def _static_lengths(self, total: int | None) -> Sequence[int | None]:
        raise NotImplementedError


def _sections(x: ir.Value, axis: int, lengths: Sequence[ir.Size]) -> list[ir.Value]:
    pieces = []
    start: ir.Size = 0
    for length in lengths:
        pieces.append(section(x, axis, start, length))
        start += length
    return pieces


class Split(_Splitting):
    signature = "split_dim: int32, value: T -> [T]"
    attributes = {"num_split": int}
    moved_inputs = slice(1, 2)

    def infer(self) -> list[StaticShape]:
        if self.attrs["num_split"] < 1:
            raise ValueError("The number of pieces must be positive")
        return self._infer(self.inputs[1], self.inputs[0])

    def lower(self, split_dim: ir.Value, x: ir.Value) -> list[ir.Value]:
        axis = known_axis(split_dim, x.rank)
        return _sections(x, axis, self._lengths(x.shape[axis]))

    def gradient(self, *grads: Tensor | None) -> list[Tensor | None]:
        return [None, concat(filling.or_zeros(grads, self.outputs), self.inputs[0])]

    def _static_lengths(self, total: int | None) -> Sequence[int | None]:
        return [None] * self.attrs["num_split"] if total is None else self._lengths(total)

    def _lengths(self, total: ir.Size) -> list[Any]:
        count = self.attrs["num_split"]
        if total % count != 0:
            raise ValueError(f"A size of {ir.example(total)} does not divide into {count} pieces")
        return [total // count] * count


class SplitV(_Splitting):
    signature = "value: T, size_splits: Tlen, split_dim: int32 -> [T]"
    allowed = {"Tlen": INDICES}
    attributes = {"num_split": int, "Tlen": int64}
    moved_inputs = slice(1)

    def infer(self) -> list[StaticShape]:
        return self._infer(self.inputs[0], self.inputs[2])

    def lower(self, x: ir.Value, size_splits: ir.Value, split_dim: ir.Value) -> list[ir.Value]:
        axis = known_axis(split_dim, x.rank)
        lengths = size_vector(size_splits, self.attrs["num_split"])
        return _sections(x, axis, _completed(lengths, x.shape[axis]))

    def gradient(self, *grads: Tensor | None) -> list[Tensor | None]:
        return [concat(filling.or_zeros(grads, self.outputs), self.inputs[2]), None, None]

    def _static_lengths(self, total: int | None) -> Sequence[int | None]:
        lengths = constants.constant_value(self.inputs[1])
        if lengths is None:
            return [None] * self.attrs["num_split"]
        if total is None:
            return [None if n == -1 else n for n in lengths.tolist()]
        return _completed(lengths.tolist(), total)


def _completed(lengths: list[Any], total: ir.Size) -> Sequence[Any]:
    """One length may be -1, for what the others leave."""
    result: Sequence[Any] = lengths
    if -1 in lengths:
        result = spliced(lengths, lengths.index(-1), total - sum(lengths) - 1)
    if sum(result) != total or any(n < 0 for n in result):
        raise ValueError(f"Cannot split a size of {ir.example(total)} into {ir.examples(lengths)}")
    return result


def split(
    value: Any,
    num_or_size_splits: Any = None,
    axis: Any = 0,
    num: int | None = None,
    name: str | None = "split",
    *,
    split_dim: Any = None,
    num_split: Any = None,
) -> list[Tensor]:
    pieces = either(num_or_size_splits=num_or_size_splits, num_split=num_split)
    axis = axis if split_dim is None else split_dim
    if isinstance(value, int) or (_could_be_axis(value) and not _could_be_axis(axis)):
        value, axis = axis, value
    lengths = convert_to_tensor(pieces)
    if isinstance(pieces, int | np.integer | Dimension):
        return Split.build(axis, value, name=name, num_split=int(pieces)).outputs
    count = shapes.with_rank(lengths.static_shape, 1)[0] if num is None else num
    if count is None:
        raise ValueError(f"Cannot infer the number of pieces from {lengths}. Pass `num`.")
    return SplitV.build(value, lengths, axis, name=name, num_split=count).outputs


class Pack(LoweredOp):
    signature = "values: [T] -> T"
    attributes = {"axis": 0}
    moved_inputs = slice(None)

    def infer(self) -> StaticShape:
        sizes = shapes.merge(*(x.static_shape for x in self.inputs))
        if sizes is None:
            return None
        return inserted(sizes, self.attrs["axis"], len(self.inputs))

    def static_value(self) -> np.ndarray | None:
        """In `[n, 4]`, the 4 shows that a shapeless `n` is a scalar, which `n` alone does not."""
        output = self.outputs[0]
        is_shape = output.static_rank == 1 and output.dtype in INDICES
        if not is_shape or all(x.static_shape == () for x in self.inputs):
            return None
        sizes = map(static_int, self.inputs)
        return np.array([constants.UNKNOWN if n is None else n for n in sizes], output.dtype.numpy)

    def lower(self, *pieces: ir.Value) -> ir.Value:
        axis = shapes.positive_axis(self.attrs["axis"], pieces[0].rank + 1)
        return ir.concat([ir.reshape(x, inserted(x.shape, axis, 1)) for x in pieces], axis)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return unstack(grad, len(self.inputs), self.attrs["axis"])


def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    if axis == 0 and not _converts_one_by_one(values):
        return convert_to_tensor(values, name=name)
    # TensorFlow makes this node to learn the rank, and it takes the name.
    convert_to_tensor(values[0], name=name)
    return Pack.apply(values, name=name, axis=axis)


def _converts_one_by_one(values: Any) -> bool:
    """Whether TensorFlow can make tensors of a list's items, but none of the list as a whole."""
    if not isinstance(values, list | tuple):
        return False
    kinds = set(map(type, values))
    return IndexedSlices in kinds or (Dimension in kinds and not holds_tensor(values))


class Unpack(LoweredOp):
    signature = "value: T -> [T]"
    attributes = {"num": int, "axis": 0}
    moved_inputs = slice(1)

    def infer(self) -> list[StaticShape]:
        sizes, count = self.inputs[0].static_shape, self.attrs["num"]
        if sizes is not None:
            axis = shapes.positive_axis(self.attrs["axis"], len(sizes))
            shapes.merge_sizes(sizes[axis], count)
            sizes = spliced(sizes, axis)
        return [sizes] * count

    def lower(self, x: ir.Value) -> list[ir.Value]:
        axis = shapes.positive_axis(self.attrs["axis"], x.rank)
        count = self.attrs["num"]
        if x.shape[axis] != count:
            raise ValueError(f"Axis {axis} of shape {ir.examples(x.shape)} must have size {count}")
        shape = spliced(x.shape, axis)
        return [ir.reshape(section(x, axis, i, 1), shape) for i in range(count)]

    def gradient(self, *grads: Tensor | None) -> Tensor:
        return stack(filling.or_zeros(grads, self.outputs), self.attrs["axis"])


def unstack(
    value: Any, num: Any = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    if num is None:
        value = convert_to_tensor(value)
        sizes = value.static_shape
        num = None if sizes is None else sizes[shapes.positive_axis(axis, len(sizes))]
        if num is None:
            raise ValueError(f"Cannot infer the number of pieces from {value}. Pass `num`.")
    return Unpack.build(value, name=name, num=int(num), axis=axis).outputs


def pack(values: Any, axis: int = 0, name: str | None = "pack") -> Tensor:
    return stack(values, axis, name)


def unpack(value: Any, num: Any = None, axis: int = 0, name: str | None = "unpack") -> list[Tensor]:
    return unstack(value, num, axis, name)


@register_conversion(list)
@register_conversion(tuple)
def _from_sequence(values: Sequence[Any], dtype: DType | None, name: str | None) -> Tensor:
    if not holds_tensor(values):
        return sources.constant(values, dtype, name=name or "Const")
    first = next(_tensors_in(values)).dtype.base_dtype
    # Only a request for another dtype than the first tensor's lets the tensors be cast.
    return _packed(values, dtype or first, name or "packed", dtype not in (None, first))


def _tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Operand):
        yield value.as_graph_element()
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)


def _packed(value: Any, dtype: DType, name: str, may_cast: bool) -> Any:
    if isinstance(value, Operand):
        return elementwise.cast(value, dtype) if may_cast else value
    if not holds_tensor(value):
        return sources.constant(value, dtype, name=name)
    with name_scope(name, values=_tensors_in(value)) as scope:
        items = [_packed(item, dtype, str(i), may_cast) for i, item in enumerate(value)]
        return Pack.apply(items, name=scope, axis=0)
