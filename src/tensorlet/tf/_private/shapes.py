"""`tensorflow.python.framework.tensor_shape`."""

from typing import Any

from tensorlet.graph.tensor_shape import Dimension, TensorShape

as_dimension, as_shape = Dimension, TensorShape


def unknown_shape(rank: int | None = None, ndims: int | None = None) -> TensorShape:
    rank = ndims if rank is None else rank
    return TensorShape(None if rank is None else [None] * rank)


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])
