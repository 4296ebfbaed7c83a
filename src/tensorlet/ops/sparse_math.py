"""Ops on sparse tensors. Most are compositions of dense ones on their indices and values."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.constants import constant_shape
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import control_dependencies, name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor, SparseTensorValue
from tensorlet.graph.tensor import Operand, Tensor

from . import (
    arithmetic,
    assertions,
    elementwise,
    filling,
    gathering,
    joining,
    reductions,
    scans,
    segments,
    shaping,
    sorting,
    sources,
)
from .families import either
from .sizes import size_vector
from .sparse import as_sparse


def _parts(x: SparseTensor) -> tuple[Tensor, Tensor, Tensor]:
    return x.indices, x.values, x.dense_shape


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    def named(part: str) -> str | None:
        return name and f"{name}/{part}"

    if isinstance(shape, Operand):
        rank = shape.shape[0].value
    else:
        rank = None if shape is None else len(shape)
        if shape is None or any(getattr(x, "value", x) in (None, -1) for x in shape):
            shape = sources.placeholder(dtypes.int64, [rank], named("shape"))
        else:
            shape = convert_to_tensor([int(x) for x in shape], dtypes.int64, named("shape"))
    values = sources.placeholder(dtype, [None], named("values"))
    indices = sources.placeholder(dtypes.int64, [None, rank], named("indices"))
    return SparseTensor(indices, values, shape)


class SparseTensorDenseMatMul(LoweredOp):
    signature = "a_indices: Tindices, a_values: T, a_shape: int64, b: T -> T"
    allowed = {"Tindices": dtypes.INDICES}
    attributes = {"adjoint_a": False, "adjoint_b": False, "Tindices": dtypes.int64}

    def infer(self) -> StaticShape:
        a = shapes.with_rank(constant_shape(self.inputs[2]), 2)
        b = shapes.with_rank(self.inputs[3].static_shape, 2)
        return a[self.attrs["adjoint_a"]], b[not self.attrs["adjoint_b"]]

    def lower(self, indices: ir.Value, values: ir.Value, shape: ir.Value, b: ir.Value) -> ir.Value:
        if b.rank != 2 or values.rank != 1 or indices.shape != (values.size, 2):
            raise ValueError("Both inputs must be matrices, with one value for each index")
        order = -1 if self.attrs["adjoint_a"] else 1
        height, depth = size_vector(shape, 2)[::order]
        b = ir.transpose(b, [1, 0]) if self.attrs["adjoint_b"] else b
        if depth != b.shape[0]:
            raise ValueError(
                f"Cannot multiply {ir.examples([height, depth])} by {ir.examples(b.shape)}"
            )
        both = [ir.reshape(joining.section(indices, 1, i, 1), values.shape) for i in (0, 1)]
        rows, columns = both[::order]
        gathering.check_indices(rows, height, "rows")
        products = ir.reshape(values, [values.size, 1]) * gathering.take(b, columns, 0)
        return ir.scatter(ir.zeros([height, b.shape[1]], b.dtype), rows, products, "add")

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        indices, *_, b = self.inputs
        flip_a, flip_b = self.attrs["adjoint_a"], self.attrs["adjoint_b"]
        for_b = self.apply(*self.inputs[:3], grad, adjoint_a=not flip_a)
        rows = gathering.gather(grad, indices[:, int(flip_a)])
        columns = gathering.gather(
            shaping.transpose(b) if flip_b else b, indices[:, int(not flip_a)]
        )
        for_values = reductions.reduce_sum(rows * columns, 1)
        return [None, for_values, None, shaping.transpose(for_b) if flip_b else for_b]


def sparse_tensor_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    a = as_sparse(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [a.values, b]):
        attrs: dict[str, Any] = {"adjoint_a": bool(adjoint_a), "adjoint_b": bool(adjoint_b)}
        return SparseTensorDenseMatMul.apply(*_parts(a), convert_to_tensor(b, name="b"), **attrs)


def _picked(x: SparseTensor, places: Tensor) -> SparseTensor:
    indices, values = (gathering.gather(part, places) for part in (x.indices, x.values))
    return SparseTensor(indices, values, sources.identity(x.dense_shape))


def sparse_retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    x, mask = as_sparse(sp_input), convert_to_tensor(to_retain)
    shapes.merge(mask.static_shape, x.values.static_shape)
    return _picked(x, shaping.reshape(gathering.true_indices(mask), [-1]))


def combine_with_dense(build: Callable[..., Tensor], x: SparseTensor, dense: Any) -> SparseTensor:
    """Only the dense operand is broadcast, and the result has the sparse one's indices."""
    other = convert_to_tensor(dense, x.dtype, name="y")
    if other.static_rank != 0:
        # The broadcast may be huge, so only its shape is used. A repeated axis is read at 0.
        full = shaping.shape(shaping.broadcast_to(other, x.dense_shape), out_type=dtypes.int64)
        ones = filling.ones([shaping.size(full) - shaping.rank(other)], dtypes.int64)
        sizes = joining.concat([ones, shaping.shape(other, out_type=dtypes.int64)], 0)
        is_whole = elementwise.cast(arithmetic.equal(sizes, full), dtypes.int64)
        other = gathering.gather_nd(shaping.reshape(other, sizes), x.indices * is_whole)
        other.set_shape(x.values.static_shape)
    return SparseTensor(x.indices, build(x.values, other), x.dense_shape)


def _strides(shape: Tensor) -> Tensor:
    return scans.cumprod(shape, exclusive=True, reverse=True)


def _positions(indices: Tensor, shape: Tensor) -> Tensor:
    return reductions.reduce_sum(indices * _strides(shape), 1)


def _row_numbers(x: SparseTensor) -> Tensor:
    """Counts along all axes but the last."""
    return _positions(x.indices[:, :-1], x.dense_shape[:-1])


def _indices(positions: Tensor, shape: Tensor) -> Tensor:
    return positions[:, None] // _strides(shape) % shape


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "UnravelIndex", [indices, dims]):
        positions = convert_to_tensor(indices)
        found = _indices(shaping.reshape(positions, [-1]), convert_to_tensor(dims, positions.dtype))
        return found[0] if positions.static_rank == 0 else shaping.transpose(found)


def sparse_reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseReorder", [x.values]):
        # Two stable sorts. Where the columns are hashes, one number for each place would overflow.
        by_column = sorting.argsort(x.indices[:, -1])
        by_row = sorting.argsort(gathering.gather(_row_numbers(x), by_column))
        return _picked(x, gathering.gather(by_column, by_row))


def sparse_reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseReshape", [x.values]):
        # Only the shape of these zeros is used, so they are never made.
        reshaped = shaping.reshape(filling.zeros(x.dense_shape), shape)
        sizes = shaping.shape(reshaped, out_type=dtypes.int64)
        return SparseTensor(_indices(_positions(x.indices, x.dense_shape), sizes), x.values, sizes)


def sparse_transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseTranspose", [x.values]):
        order = filling.range(shaping.size(x.dense_shape))[::-1] if perm is None else perm
        indices = gathering.gather(x.indices, order, axis=1)
        shape = gathering.gather(x.dense_shape, order)
        return sparse_reorder(SparseTensor(indices, x.values, shape))


def _alike(sizes: Tensor, differences: Tensor, complaint: str) -> Tensor:
    """`sizes`, once a run has found no difference between its rows."""
    agree = reductions.reduce_all(arithmetic.equal(differences, 0))
    with control_dependencies([assertions.assert_that(agree, [complaint, sizes], -1)]):
        return sources.identity(sizes)


def sparse_concat(
    axis: int,
    sp_inputs: Sequence[Any],
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: int | None = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    pieces = [as_sparse(x) for x in sp_inputs]
    with name_scope(name, "SparseConcat", [x.values for x in pieces]):
        rank = shaping.size(pieces[0].dense_shape)
        place = filling.range(rank)[either(axis=axis, concat_dim=concat_dim)]
        along = filling.one_hot(place, rank, dtype=dtypes.int64)
        sizes = joining.stack([x.dense_shape for x in pieces])
        if not (expand_nonconcat_dim or expand_nonconcat_dims):
            complaint = "Without expand_nonconcat_dim, the shapes may differ only along the axis:"
            sizes = _alike(sizes, (sizes - sizes[0]) * (1 - along), complaint)
        starts = scans.cumsum(sizes * along, exclusive=True)
        indices = joining.concat([x.indices + starts[i] for i, x in enumerate(pieces)], 0)
        values = joining.concat([x.values for x in pieces], 0)
        return sparse_reorder(
            SparseTensor(indices, values, reductions.reduce_max(starts + sizes, 0))
        )


def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    if not isinstance(a, SparseTensor | SparseTensorValue):
        a, b = b, a
    a = as_sparse(a)
    if not isinstance(b, SparseTensor | SparseTensorValue):
        return arithmetic.add_n([gathering.scatter_nd(*_parts(a)), convert_to_tensor(b, a.dtype)])
    b = as_sparse(b)
    sizes = joining.stack([a.dense_shape, b.dense_shape])
    shape = _alike(sizes, sizes - sizes[0], "The sparse tensors to add differ in shape:")[0]
    indices = joining.concat([a.indices, b.indices], 0)
    values = joining.concat([a.values, b.values], 0)
    x = sparse_reorder(SparseTensor(indices, values, shape))
    previous = joining.concat([x.indices[:1] - 1, x.indices[:-1]], 0)
    is_new = reductions.reduce_any(arithmetic.not_equal(x.indices, previous), 1)
    places = gathering.boolean_mask(x.indices, is_new)
    groups = scans.cumsum(elementwise.cast(is_new, dtypes.int64)) - 1
    sums = gathering.unsorted_segment_sum(x.values, groups, shaping.shape(places)[0])
    x = SparseTensor(places, sums, a.dense_shape)
    least = either(threshold=threshold, thresh=thresh)
    return x if least is None else sparse_retain(x, abs(sums) >= least)


def sparse_reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: Any = None,
    reduction_axes: Any = None,
    keep_dims: Any = None,
) -> Tensor:
    x = as_sparse(sp_input)
    axis = either(axis=axis, reduction_axes=reduction_axes)
    # Only the shapes of these are used.
    kept, dropped = (
        reductions.reduce_sum(filling.zeros(x.dense_shape), axis, keep) for keep in (True, False)
    )
    shape = shaping.shape(kept, out_type=dtypes.int64)
    sums = gathering.scatter_nd(x.indices % shape, x.values, shape)
    if either(keepdims=keepdims, keep_dims=keep_dims):
        return sums
    return shaping.reshape(sums, shaping.shape(dropped))


def sparse_softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseSoftmax", [x.values]):
        rows, groups = gathering.unique(_row_numbers(x))

        def per_row(reduce: Any, values: Tensor) -> Tensor:
            return gathering.gather(reduce(values, groups, shaping.size(rows)), groups)

        powers = elementwise.exp(x.values - per_row(segments.unsorted_segment_max, x.values))
        return SparseTensor(
            x.indices, powers / per_row(gathering.unsorted_segment_sum, powers), x.dense_shape
        )


def sparse_fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseFillEmptyRows", [x.values]):
        rows = x.indices[:, 0]
        counts = gathering.unsorted_segment_sum(filling.ones_like(rows), rows, x.dense_shape[0])
        is_empty = counts < 1
        first_axis = filling.one_hot(0, shaping.size(x.dense_shape), dtype=dtypes.int64)
        added = gathering.true_indices(is_empty) * first_axis
        fillers = filling.fill(shaping.shape(added)[:1], convert_to_tensor(default_value, x.dtype))
        indices = joining.concat([x.indices, added], 0)
        values = joining.concat([x.values, fillers], 0)
        # Within a row, the entries keep their order.
        order = sorting.argsort(indices[:, 0])
        return _picked(SparseTensor(indices, values, x.dense_shape), order), is_empty


def sparse_to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    x = as_sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [x.values]):
        ids = elementwise.cast(x.values, dtypes.int64)
        places = joining.concat([x.indices[:, :-1], ids[:, None]], 1)
        shape = joining.concat([x.dense_shape[:-1], [vocab_size]], 0)
        return gathering.scatter_nd(places, filling.ones_like(ids), shape) > 0


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    with name_scope(name, "dense_to_sparse", [tensor]):
        indices = gathering.true_indices(arithmetic.not_equal(tensor, filling.zeros_like(tensor)))
        shape = shaping.shape(tensor, out_type=dtypes.int64)
        return SparseTensor(indices, gathering.gather_nd(tensor, indices), shape)
