"""Ops that count how often values occur."""

from typing import Any, NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, filling, gathering, joining, reductions, shaping
from .sizes import size_scalar, static_int

_COUNTABLE = (*dtypes.INDICES, dtypes.float32, dtypes.float64)


class UniqueWithCounts(gathering.Unique):
    signature = "x: T -> T, out_idx, out_idx"

    def infer(self) -> list[StaticShape]:
        return [*super().infer(), (None,)]

    def compute(self, resources: Resources, x: np.ndarray) -> list[Any]:
        items, positions = super().compute(resources, x)
        return [items, positions, np.bincount(positions)]


class Counted(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Counted:
    return Counted(*UniqueWithCounts.build(x, name=name, out_idx=dtypes.as_dtype(out_idx)).outputs)


class Bincount(LoweredOp):
    """Leaves out the values from `size` on. Empty weights stand for ones."""

    signature = "arr: int32, size: int32, weights: T -> T"
    allowed = {"T": _COUNTABLE}

    def infer(self) -> StaticShape:
        return (static_int(self.inputs[1]),)

    def lower(self, ids: ir.Value, size: ir.Value, weights: ir.Value) -> ir.Value:
        ir.check(ids >= 0, lambda: "The values to count must not be negative")
        count = size_scalar(size)
        if weights.size == 0:
            weights = ir.full(ids.shape, 1, weights.dtype)
        with_rest = ir.zeros([count + 1], weights.dtype)
        return ir.slice(ir.scatter(with_rest, ir.minimum(ids, size), weights, "add"), [0], [count])


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
) -> Tensor:
    with name_scope("bincount", values=[arr]):
        ids = convert_to_tensor(arr, dtypes.int32, "arr")
        least = 0 if minlength is None else minlength
        length = arithmetic.maximum(reductions.reduce_max(ids) + 1, least)
        if maxlength is not None:
            length = arithmetic.minimum(length, maxlength)
        if weights is None:
            return Bincount.apply(ids, length, filling.zeros([0], dtype))
        # Unlike Bincount, this has a gradient for the weights.
        ids = arithmetic.where(ids < length, ids, -filling.ones_like(ids))
        return gathering.unsorted_segment_sum(weights, ids, length)


class HistogramFixedWidth(LoweredOp):
    """Values outside the range count towards the first or the last bin."""

    signature = "values: T, value_range: T, nbins: int32 -> dtype"
    allowed = {"T": _COUNTABLE, "dtype": dtypes.INDICES}
    attributes = {"dtype": dtypes.int32}

    def infer(self) -> StaticShape:
        shapes.merge(self.inputs[1].static_shape, (2,))
        count = static_int(self.inputs[2])
        return (None if count is None else _bin_count(count),)

    def lower(self, values: ir.Value, value_range: ir.Value, nbins: ir.Value) -> ir.Value:
        if value_range.shape != (2,):
            raise ValueError(f"value_range has shape {ir.examples(value_range.shape)}, not [2]")
        low, high = (ir.reshape(ir.slice(value_range, [i], [1]), ()) for i in (0, 1))
        ir.check(low < high, lambda: "value_range must go from a lower number to a higher one")
        count = _bin_count(size_scalar(nbins))
        width = ir.cast(high - low, np.float64) / count
        offsets = ir.cast(ir.select(values > low, values - low, 0), np.float64)
        bins = ir.cast(ir.minimum(offsets / width, count - 1), np.int32)
        dtype = self.attrs["dtype"].numpy
        return ir.scatter(ir.zeros([count], dtype), bins, ir.full(bins.shape, 1, dtype), "add")


def _bin_count(count: Any) -> Any:
    if count < 1:
        raise ValueError(f"The number of bins must be positive, but is {ir.example(count)}")
    return count


def histogram_fixed_width(
    values: Any,
    value_range: Any,
    nbins: Any = 100,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "histogram_fixed_width", [values, value_range, nbins]) as scope:
        dtype = dtypes.as_dtype(dtype)
        return HistogramFixedWidth.apply(values, value_range, nbins, name=scope, dtype=dtype)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    with name_scope(name, "confusion_matrix", [labels, predictions]):
        columns = [
            shaping.reshape(elementwise.cast(x, dtypes.int64), [-1]) for x in (labels, predictions)
        ]
        places = joining.stack(columns, 1)
        count = reductions.reduce_max(places) + 1 if num_classes is None else num_classes
        count = elementwise.cast(count, dtypes.int64)
        amounts = (
            filling.ones_like(columns[0]) if weights is None else shaping.reshape(weights, [-1])
        )
        return gathering.scatter_nd(places, elementwise.cast(amounts, dtype), [count, count])
