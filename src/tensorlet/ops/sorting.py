"""Ops that order and search."""

from typing import Any, NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import HostOp, LoweredOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import filling, gathering, joining, reductions, shaping
from .sizes import static_int


def _least(x: np.ndarray, k: int) -> np.ndarray:
    """The start of a stable argsort along the last axis. Only the contenders are sorted."""
    if not (0 < 4 * k < x.shape[-1] and x.size):
        return np.argsort(x, -1, "stable")[..., :k]
    rows = x.reshape(-1, x.shape[-1])
    places = np.flatnonzero(~(rows > np.partition(rows, k - 1)[:, k - 1 : k]))
    row_of, column_of = np.divmod(places, x.shape[-1])
    ranked = column_of[np.lexsort((rows.take(places), row_of))]
    starts = np.searchsorted(row_of, np.arange(len(rows)))
    return ranked[starts[:, None] + np.arange(k)].reshape(*x.shape[:-1], k)


class TopKV2(HostOp):
    """Of equal elements, the first comes first."""

    signature = "input: T, k: int32 -> T, int32"
    allowed = {"T": dtypes.NUMBERS}
    attributes = {"sorted": True}

    def infer(self) -> list[StaticShape]:
        shape = shapes.with_rank_at_least(self.inputs[0].static_shape, 1)
        k = static_int(self.inputs[1])
        if shape and k is not None and not 0 <= k <= (k if shape[-1] is None else shape[-1]):
            raise ValueError(f"Cannot take the top {k} of {shape[-1]} elements")
        return [shape and (*shape[:-1], k)] * 2

    def compute(self, resources: Resources, x: np.ndarray, k: np.ndarray) -> list[np.ndarray]:
        if not x.ndim or not 0 <= k <= x.shape[-1]:
            raise ValueError(f"Cannot take the top {k} along the last axis of {list(x.shape)}")
        order = _least(-x if x.dtype.kind == "f" else ~x, int(k))
        return [np.take_along_axis(x, order, -1), order]

    def gradient(self, grad: Tensor | None, _: None) -> list[Tensor | None]:
        shape = shaping.shape(self.inputs[0])
        indices = self.outputs[1]
        starts = filling.range(reductions.reduce_prod(shape[:-1])) * shape[-1]
        places = indices + shaping.reshape(starts, joining.concat([shape[:-1], [1]], 0))
        flat = gathering.unsorted_segment_sum(grad, places, reductions.reduce_prod(shape))
        return [shaping.reshape(flat, shape), None]


class TopK(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> TopK:
    return TopK(*TopKV2.build(input, k, name=name, sorted=bool(sorted)).outputs)


def _sorted(values: Any, axis: Any, direction: str) -> list[Tensor]:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f'direction must be "ASCENDING" or "DESCENDING", not {direction!r}.')
    x = convert_to_tensor(values, name="values")
    order = None
    axis = static_int(axis) if isinstance(axis, Tensor) else axis
    if axis is None:
        raise ValueError("The axis to sort along must be a constant.")
    if axis != -1:
        axis = shapes.positive_axis(axis, len(x.shape))
        order = list(range(len(x.shape)))
        order[axis], order[-1] = order[-1], order[axis]
        x = shaping.transpose(x, order)

    def turned(x: Tensor) -> Tensor:
        if direction == "DESCENDING":
            return x
        return -1 - x if x.dtype.is_integer else -x  # the least integer has no negative

    top = top_k(turned(x), x.shape[-1].value or shaping.shape(x)[-1])
    return [shaping.transpose(y, order) if order else y for y in (turned(top.values), top.indices)]


def sort(
    values: Any, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    with name_scope(name, "sort", [values]):
        return _sorted(values, axis, direction)[0]


def argsort(
    values: Any,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """It is always stable."""
    with name_scope(name, "argsort", [values]):
        return _sorted(values, axis, direction)[1]


class InTopKV2(LoweredOp):
    """Ties count in the target's favour. A row with a number that is not finite never does."""

    signature = "predictions: float32, targets: T, k: T -> bool"
    allowed = {"T": dtypes.INDICES}

    def infer(self) -> StaticShape:
        rows = shapes.with_rank(self.inputs[0].static_shape, 2)[:1]
        return shapes.merge(rows, self.inputs[1].static_shape)

    def lower(self, x: ir.Value, targets: ir.Value, k: ir.Value) -> ir.Value:
        if x.rank != 2 or targets.shape != x.shape[:1]:
            raise ValueError(f"Expected one target for each row of {ir.examples(x.shape)}")
        rows, columns = x.shape
        places = ir.iota(rows) * columns + ir.cast(targets, np.int64)
        own = ir.gather(ir.reshape(x, [x.size]), places)
        better = ir.reduce("add", ir.cast(x > ir.reshape(own, [rows, 1]), k.dtype), [1])
        is_finite = ir.reduce("and", abs(x) < np.inf, [1])
        return (better < k) & is_finite & (targets >= 0) & (targets < columns)


class InTopK(InTopKV2):
    signature = "predictions: float32, targets: T -> bool"
    attributes = {"k": int}

    def lower(self, x: ir.Value, targets: ir.Value) -> ir.Value:  # type: ignore[override]
        return super().lower(x, targets, ir.constant(self.attrs["k"], np.int64))


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "in_top_k", [predictions, targets]):
        return InTopKV2.apply(predictions, targets, k, name=name)


class LowerBound(HostOp):
    signature = "sorted_inputs: T, values: T -> out_type"
    allowed = {"out_type": dtypes.INDICES}
    attributes = {"out_type": dtypes.int32}
    side: Any = "left"

    def infer(self) -> StaticShape:
        return self.inputs[1].static_shape

    def compute(self, resources: Resources, rows: np.ndarray, values: np.ndarray) -> list[Any]:
        found = [np.searchsorted(*pair, self.side) for pair in zip(rows, values, strict=True)]
        return [np.reshape(found, values.shape)]


class UpperBound(LowerBound):
    side = "right"


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}.')
    rows = [shaping.reshape(x, [-1, shaping.shape(x)[-1]]) for x in (sorted_sequence, values)]
    kind = LowerBound if side == "left" else UpperBound
    found = kind.apply(*rows, name=name, out_type=dtypes.as_dtype(out_type))
    return shaping.reshape(found, shaping.shape(values))


class ListDiff(HostOp):
    signature = "x: T, y: T -> T, out_idx"
    allowed = {"out_idx": dtypes.INDICES}
    attributes = {"out_idx": dtypes.int32}

    def infer(self) -> list[StaticShape]:
        return [(None,), (None,)]

    def compute(self, resources: Resources, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        shapes.with_rank(x.shape, 1)
        shapes.with_rank(y.shape, 1)
        positions = np.flatnonzero(~np.isin(x, y))
        return [x[positions], positions]


class Difference(NamedTuple):
    out: Tensor
    idx: Tensor


def setdiff1d(
    x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None
) -> Difference:
    op = ListDiff.build(x, y, name=name, out_idx=dtypes.as_dtype(index_dtype))
    return Difference(*op.outputs)
