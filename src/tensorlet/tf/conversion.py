"""Conversions to tensors and sizes, and those that a program adds."""

import bisect
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from tensorlet import tf
from tensorlet.graph.convert import register_conversion
from tensorlet.graph.tensor import Operand, Sparse, Tensor

_conversions: list[tuple[int, Any, Callable[..., Any]]] = []


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand | Sparse)


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Lower priorities are tried first. A function may pass by returning NotImplemented."""
    bisect.insort(_conversions, (priority, base_type, conversion_func), key=itemgetter(0))
    for kind in base_type if isinstance(base_type, tuple) else [base_type]:
        register_conversion(kind)(_convert)


def _convert(value: Any, dtype: Any, name: str | None) -> Tensor:
    for _, base_type, function in _conversions:
        if isinstance(value, base_type):
            result = function(value, dtype=dtype, name=name, as_ref=False)
            if result is not NotImplemented:
                return result
    raise TypeError(f"No registered function converts {value!r} to a tensor.")


def convert_to_tensor_or_indexed_slices(
    value: Any, dtype: Any = None, name: str | None = None
) -> Any:
    if isinstance(value, tf.IndexedSlices):
        return value
    return tf.convert_to_tensor(value, dtype, name)


def convert_to_tensor_or_sparse_tensor(
    value: Any, dtype: Any = None, name: str | None = None
) -> Any:
    if isinstance(value, tf.SparseTensor | tf.SparseTensorValue):
        return tf.SparseTensor.from_value(value)
    return tf.convert_to_tensor(value, dtype, name)


def dimension_value(dimension: Any) -> int | None:
    return getattr(dimension, "value", dimension)


def size_of(x: Any, axis: int) -> Any:
    """A number if the graph knows it, and otherwise a tensor."""
    return x.shape[axis].value or tf.shape(x)[axis]
