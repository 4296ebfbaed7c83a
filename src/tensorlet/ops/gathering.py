"""Ops that pick elements by index or by condition, and those that put them back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.convert import convert_to_tensor, register_conversion
from tensorlet.graph.dtypes import INDICES, NUMBERS, DType, as_dtype, int32
from tensorlet.graph.operation import HostOp, LoweredOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import arithmetic, filling, joining, reductions, shaping
from .sizes import (
    known_axis,
    size_scalar,
    size_vector,
    spliced,
    static_int,
    static_vector,
    unknown_sizes,
)

__all__ = [
    "batch_gather",
    "boolean_mask",
    "gather",
    "gather_nd",
    "scatter_nd",
    "unique",
    "unsorted_segment_sum",
]


def check_indices(indices: ir.Value, limit: ir.Size, name: str = "indices") -> None:
    def explain(position: tuple[int, ...], index: int, limit: int) -> str:
        return f"{name}{_subscript(position)} = {index} is not in [0, {limit})"

    ir.check_indices(indices, limit, explain)


def _subscript(position: tuple[int, ...]) -> str:
    return f"[{','.join(map(str, position))}]" if position else ""


def take(params: ir.Value, indices: ir.Value, axis: int) -> ir.Value:
    check_indices(indices, params.shape[axis])
    return ir.gather(params, indices, axis)


def rows_shape(table: StaticShape, indices: StaticShape) -> StaticShape:
    shapes.with_rank_at_least(table, 1)
    return None if table is None or indices is None else indices + table[1:]


def as_rows(grad: Tensor, indices: Tensor, shape: Tensor) -> IndexedSlices:
    """The gradient for a table of this shape, given that for its rows at `indices`."""
    if indices.static_rank != 1:
        rows = joining.concat([[shaping.size(indices)], shape[1:]], 0)
        grad, indices = shaping.reshape(grad, rows), shaping.reshape(indices, [-1])
    return IndexedSlices(grad, indices, shape)


class GatherV2(LoweredOp):
    signature = "params: Tparams, indices: Tindices, axis: Taxis -> Tparams"
    allowed = {"Tindices": INDICES, "Taxis": INDICES}
    attributes = {"batch_dims": OneOf(0)}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        params, indices = (x.static_shape for x in self.inputs[:2])
        shapes.with_rank_at_least(params, 1)
        axis = static_int(self.inputs[2])
        if params is not None and axis is not None:
            axis = shapes.positive_axis(axis, len(params))
        if params is None or indices is None:
            return None
        if axis is None:
            return unknown_sizes(len(params) + len(indices) - 1)
        return spliced(params, axis, *indices)

    def lower(self, params: ir.Value, indices: ir.Value, axis_input: ir.Value) -> ir.Value:
        return take(params, indices, known_axis(axis_input, params.rank))

    def gradient(self, grad: Tensor) -> list[Any]:
        params, indices, axis = self.inputs
        shape = shaping.shape(params)
        if static_int(axis) == 0:
            return [as_rows(grad, indices, shape), None, None]
        outer, inner = (reductions.reduce_prod(part) for part in (shape[:axis], shape[axis:][1:]))
        grad = shaping.reshape(grad, [outer, shaping.size(indices), inner])
        sums = unsorted_segment_sum(
            shaping.transpose(grad, [1, 0, 2]), shaping.reshape(indices, [-1]), shape[axis]
        )
        return [shaping.reshape(shaping.transpose(sums, [1, 0, 2]), shape), None, None]


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """Indices are always validated."""
    if batch_dims:
        with name_scope(name, "GatherV2", [params, indices]):
            if batch_dims < 0:
                batch_dims += len(convert_to_tensor(indices).shape)
            if isinstance(axis, int) and axis < 0:
                axis += len(convert_to_tensor(params).shape)
            errors.reject("tf.gather with batch_dims", axis=axis not in (None, batch_dims))
            return gather_nd(params, shaping.expand_dims(indices, -1), batch_dims=batch_dims)
    if hasattr(params, "handle") and axis in (None, 0):
        return params.sparse_read(indices, name)
    return GatherV2.apply(params, indices, 0 if axis is None else axis, name=name, batch_dims=0)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    indices = convert_to_tensor(indices, name="indices")
    return gather(params, indices, name=name or "BatchGather", batch_dims=len(indices.shape) - 1)


class UnsortedSegmentSum(LoweredOp):
    """Leaves out the rows whose id is negative."""

    combine = "add"
    signature = "data: T, segment_ids: Tindices, num_segments: Tnumsegments -> T"
    allowed = {"T": NUMBERS, "Tindices": INDICES, "Tnumsegments": INDICES}

    def infer(self) -> StaticShape:
        data, ids, count = (x.static_shape for x in self.inputs)
        shapes.with_rank(count, 0)
        if data is None or ids is None:
            return None
        shapes.merge(data[: len(ids)], ids)
        length = static_int(self.inputs[2])
        if length is not None and length < 0:
            raise ValueError(f"The number of segments must not be negative, but is {length}")
        return (length, *data[len(ids) :])

    def lower(self, data: ir.Value, ids: ir.Value, num_segments: ir.Value) -> ir.Value:
        if data.shape[: ids.rank] != ids.shape:
            raise ValueError(
                f"The shape of the data, {ir.examples(data.shape)}, does not start with that of "
                f"the segment ids, {ir.examples(ids.shape)}"
            )
        count, row = size_scalar(num_segments), data.shape[ids.rank :]
        check_indices(ir.maximum(ids, 0), count, "segment_ids")
        is_kept = ir.reshape(ids >= 0, (*ids.shape, *[1] * len(row)))
        start = self.start(data.dtype)
        rows = ir.select(is_kept, data, start)
        return ir.scatter(ir.full((count, *row), start, data.dtype), ids, rows, self.combine)

    def start(self, dtype: np.dtype) -> Any:
        return 0

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [gather_or_zero(grad, self.inputs[1]), None, None]


def gather_or_zero(table: Tensor, ids: Tensor) -> Tensor:
    """A negative id gives a row of zeros."""
    table = joining.concat([filling.zeros_like(table[:1]), table], 0)
    return gather(table, arithmetic.maximum(ids + 1, 0))


def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    return UnsortedSegmentSum.apply(data, segment_ids, num_segments, name=name)


@register_conversion(IndexedSlices)
def _dense(slices: IndexedSlices, dtype: DType | None, name: str | None) -> Tensor:
    if slices.dense_shape is None:
        raise ValueError(f"Cannot make a tensor of {slices}, which has no dense_shape.")
    return unsorted_segment_sum(slices.values, slices.indices, slices.dense_shape[0], name)


def row_numbers(indices: ir.Value, shape: Sequence[ir.Size]) -> tuple[ir.Value, ir.Shape]:
    """Sees `shape` as one axis of rows. Gives the row for each vector of indices, and that view."""
    if indices.rank == 0 or indices.shape[-1] > len(shape):
        raise ValueError(
            f"Indices of shape {ir.examples(indices.shape)} do not index into {ir.examples(shape)}"
        )
    last, depth = indices.rank - 1, int(indices.shape[-1])
    numbers = ir.zeros(indices.shape[:last], np.dtype(np.int64))
    for axis in range(depth):
        column = ir.reshape(joining.section(indices, last, axis, 1), numbers.shape)

        def explain(position: tuple[int, ...], index: int, limit: int, axis: int = axis) -> str:
            return f"indices{_subscript((*position, axis))} = {index} is not in [0, {limit})"

        ir.check_indices(column, shape[axis], explain)
        numbers = numbers * shape[axis] + ir.cast(column, np.int64)
    return numbers, (ir.product(shape[:depth]), *shape[depth:])


class GatherNd(LoweredOp):
    signature = "params: Tparams, indices: Tindices -> Tparams"
    allowed = {"Tindices": INDICES}
    moved_inputs = slice(1)

    def infer(self) -> StaticShape:
        params, indices = (x.static_shape for x in self.inputs)
        shapes.with_rank_at_least(indices, 1)
        if params is None or indices is None or indices[-1] is None:
            return None
        shapes.with_rank_at_least(params, indices[-1])
        return (*indices[:-1], *params[indices[-1] :])

    def lower(self, params: ir.Value, indices: ir.Value) -> ir.Value:
        numbers, rows = row_numbers(indices, params.shape)
        return ir.gather(ir.reshape(params, rows), numbers)

    def gradient(self, grad: Tensor) -> list[Any]:
        params, indices = self.inputs
        shape = shaping.shape(params, out_type=self.attrs["Tindices"])
        if indices.static_shape is not None and indices.static_shape[1:] == (1,):
            return [IndexedSlices(grad, shaping.squeeze(indices, -1), shape), None]
        return [scatter_nd(indices, grad, shape), None]


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    if batch_dims:
        indices = convert_to_tensor(indices, name="indices")
        shape = shaping.shape(params, out_type=indices.dtype.base_dtype)
        rank = len(indices.shape)
        columns = []
        for axis in range(batch_dims):
            along = shaping.reshape(filling.range(shape[axis]), spliced([1] * rank, axis, -1))
            columns.append(filling.zeros_like(indices[..., :1]) + along)
        leading = indices.shape[:-1]
        indices = joining.concat([*columns, indices], -1)
        indices.set_shape([*leading, None])
    return GatherNd.apply(params, indices, name=name)


class ScatterNd(LoweredOp):
    signature = "indices: Tindices, updates: T, shape: Tindices -> T"
    allowed = {"T": NUMBERS, "Tindices": INDICES}

    def infer(self) -> StaticShape:
        return static_vector(self.inputs[2])

    def lower(self, indices: ir.Value, updates: ir.Value, shape: ir.Value) -> ir.Value:
        sizes = size_vector(shape)
        numbers, rows = row_numbers(indices, sizes)
        return ir.reshape(ir.scatter(ir.zeros(rows, updates.dtype), numbers, updates, "add"), sizes)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [None, gather_nd(grad, self.inputs[0]), None]


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Tensor:
    return ScatterNd.apply(indices, updates, shape, name=name)


class Unique(HostOp):
    signature = "x: T -> T, out_idx"
    allowed = {"out_idx": INDICES}
    attributes = {"out_idx": int32}

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 1)
        return [(None,), self.inputs[0].static_shape]

    def compute(self, resources: Resources, x: np.ndarray) -> list[Any]:
        if x.ndim != 1:
            raise ValueError(f"Expected a vector, but got shape {list(x.shape)}")
        # As np.unique, but in order of appearance, and without its slow stable sort.
        order = x.argsort()
        ordered = x[order]
        starts_run = np.ones(len(x), bool)
        np.not_equal(ordered[1:], ordered[:-1], out=starts_run[1:])
        firsts = np.minimum.reduceat(order, starts_run.nonzero()[0])
        is_first = np.zeros(len(x), bool)
        is_first[firsts] = True
        first_of = np.empty_like(order)
        first_of[order] = firsts[starts_run.cumsum() - 1]
        return [x[is_first], is_first.cumsum()[first_of] - 1]


class UniqueOutputs(NamedTuple):
    y: Tensor
    idx: Tensor


def unique(x: Any, out_idx: Any = int32, name: str | None = None) -> UniqueOutputs:
    return UniqueOutputs(*Unique.build(x, name=name, out_idx=as_dtype(out_idx)).outputs)


class Where(HostOp):
    signature = "input: T -> int64"
    allowed = {"T": (*NUMBERS, as_dtype(bool))}
    attributes = {"T": as_dtype(bool)}

    def infer(self) -> StaticShape:
        return (None, self.inputs[0].static_rank)

    def compute(self, resources: Resources, condition: np.ndarray) -> list[np.ndarray]:
        return [np.argwhere(condition)]


def true_indices(condition: Any, name: str | None = None) -> Tensor:
    """`tf.where` with one argument."""
    return Where.apply(condition, name=name)


def boolean_mask(
    tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: int | None = None
) -> Tensor:
    with name_scope(name, "boolean_mask", [tensor, mask]):
        x, mask = convert_to_tensor(tensor, name="tensor"), convert_to_tensor(mask, name="mask")
        if not mask.static_rank:
            raise ValueError(f"The mask must have a known rank of at least 1, but is {mask}.")
        first = axis or 0
        last = first + mask.static_rank
        x.shape[first:last].assert_is_compatible_with(mask.shape)
        shape = shaping.shape(x)
        x.graph.node_count += 2  # TensorFlow takes the shape anew for each of its three uses
        length = reductions.reduce_prod(shape[first:last], [0])
        flat = shaping.reshape(x, joining.concat([shape[:first], [length], shape[last:]], 0))
        chosen = shaping.squeeze(true_indices(shaping.reshape(mask, [-1])), [1])
        return gather(flat, chosen, axis=first)
