"""Reductions over groups of rows."""

from typing import Any, ClassVar, cast

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, filling, gathering, reductions, shaping
from .gathering import UnsortedSegmentSum, gather_or_zero, unsorted_segment_sum


def _winners_gradient(op: LoweredOp, grad: Tensor) -> Tensor:
    """Equal winners share."""
    data, ids = op.inputs[:2]
    best = gather_or_zero(op.outputs[0], ids)
    has_won = elementwise.cast(arithmetic.equal(data, best), data.dtype)
    counts = unsorted_segment_sum(has_won, ids, shaping.shape(grad)[0])
    return has_won * gather_or_zero(grad / arithmetic.maximum(counts, 1), ids)


class UnsortedSegmentMax(UnsortedSegmentSum):
    combine = "max"

    def start(self, dtype: np.dtype) -> Any:
        return dtypes.as_dtype(dtype).min

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [_winners_gradient(self, grad), None, None]


class UnsortedSegmentMin(UnsortedSegmentMax):
    combine = "min"

    def start(self, dtype: np.dtype) -> Any:
        return dtypes.as_dtype(dtype).max


class UnsortedSegmentProd(UnsortedSegmentSum):
    combine = "mul"

    def start(self, dtype: np.dtype) -> Any:
        return 1

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        data, ids, count = self.inputs
        is_zero = elementwise.cast(arithmetic.equal(data, 0), data.dtype)
        nonzero = data + is_zero
        others = gather_or_zero(grad * self.apply(nonzero, ids, count), ids) / nonzero
        other_zeros = gather_or_zero(unsorted_segment_sum(is_zero, ids, count), ids) - is_zero
        return [others * elementwise.cast(other_zeros < 1, data.dtype), None, None]


def _unsorted(kind: type[UnsortedSegmentSum]) -> Any:
    def build(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
        return kind.apply(data, segment_ids, num_segments, name=name)

    return build


unsorted_segment_max = _unsorted(UnsortedSegmentMax)
unsorted_segment_min = _unsorted(UnsortedSegmentMin)
unsorted_segment_prod = _unsorted(UnsortedSegmentProd)


def _populations(data: Any, ids: Any, count: Any) -> Tensor:
    """At least 1, and with the shape of the sums."""
    return arithmetic.maximum(unsorted_segment_sum(filling.ones_like(data), ids, count), 1)


def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        inputs = data, segment_ids, num_segments
        return unsorted_segment_sum(*inputs) / _populations(*inputs)


def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    with name_scope(name, "UnsortedSegmentSqrtN", [data, segment_ids]):
        inputs = data, segment_ids, num_segments
        return unsorted_segment_sum(*inputs) / elementwise.sqrt(_populations(*inputs))


class _Sorted(LoweredOp):
    signature = "data: T, segment_ids: Tindices -> T"
    allowed = {"T": dtypes.NUMBERS, "Tindices": dtypes.INDICES}
    combine: ClassVar[str] = "add"

    def infer(self) -> StaticShape:
        shapes.with_rank(self.inputs[1].static_shape, 1)
        shape = shapes.with_rank_at_least(self.inputs[0].static_shape, 1)
        return shape and (None, *shape[1:])

    def finish(self, totals: ir.Value, counts: ir.Value) -> ir.Value:
        return totals

    def lower(self, data: ir.Value, ids: ir.Value) -> ir.Value:
        if ids.rank != 1 or data.shape[:1] != ids.shape:
            raise ValueError(f"Expected one segment id for each row of {ir.examples(data.shape)}")
        (length,) = ids.shape
        count = 0
        if length > 0:
            count = cast(int, ir.known_element(ids, length - 1) + 1)
            earlier = ir.concat([ir.zeros([1], ids.dtype), ir.slice(ids, [0], [length - 1])], 0)
            ir.check(earlier <= ids, lambda: "Segment ids must start at 0 or more, and be sorted")
        shape = (max(count, 0), *data.shape[1:])
        start = ir.full(shape, ir.reduction_start(self.combine, data.dtype), data.dtype)
        counts = ir.scatter(
            ir.zeros(shape[:1], ids.dtype), ids, ir.full(ids.shape, 1, ids.dtype), "add"
        )
        counts = ir.reshape(counts, (shape[0], *[1] * (data.rank - 1)))
        return self.finish(ir.scatter(start, ids, data, self.combine), counts)

    @classmethod
    def of(cls, data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
        return cls.apply(data, segment_ids, name=name)


class SegmentSum(_Sorted):
    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [gathering.gather(grad, self.inputs[1]), None]


class SegmentMean(_Sorted):
    def finish(self, totals: ir.Value, counts: ir.Value) -> ir.Value:
        return totals / ir.cast(ir.maximum(counts, 1), totals.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        data, ids = self.inputs
        return [gathering.gather(grad / _populations(data, ids, shaping.shape(grad)[0]), ids), None]


class SegmentProd(_Sorted):
    combine = "mul"


class SegmentMax(_Sorted):
    combine = "max"

    def finish(self, totals: ir.Value, counts: ir.Value) -> ir.Value:
        return ir.select(counts > 0, totals, 0)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [_winners_gradient(self, grad), None]


class SegmentMin(SegmentMax):
    combine = "min"


segment_sum, segment_mean, segment_prod = SegmentSum.of, SegmentMean.of, SegmentProd.of
segment_max, segment_min = SegmentMax.of, SegmentMin.of


def _of_chosen_rows(combine: Any) -> Any:
    def build(
        data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
    ) -> Tensor:
        if num_segments is None:
            num_segments = arithmetic.maximum(reductions.reduce_max(segment_ids) + 1, 0)
        # Through the product the gradient becomes dense, as TensorFlow's is.
        rows = gathering.gather(arithmetic.multiply(data, 1), indices)
        return combine(rows, segment_ids, num_segments, name)

    return build


sparse_segment_sum = _of_chosen_rows(unsorted_segment_sum)
sparse_segment_mean = _of_chosen_rows(unsorted_segment_mean)
sparse_segment_sqrt_n = _of_chosen_rows(unsorted_segment_sqrt_n)
