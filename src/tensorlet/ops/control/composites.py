"""The values that branches and loops hand on, as flat lists of tensors."""

from collections.abc import Iterable, Iterator
from typing import Any

from tensorlet.graph import nest
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import Operation
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import IndexedSlices, Tensor

from .. import sources
from .tensor_array import TensorArray


def parts(value: Any) -> list[Tensor]:
    if isinstance(value, TensorArray):
        return [value.flow]
    if isinstance(value, SparseTensor):
        return [value.indices, value.values, value.dense_shape]
    if isinstance(value, IndexedSlices):
        return [x for x in (value.values, value.indices, value.dense_shape) if x is not None]
    if isinstance(value, Operation):
        with value.graph.control_dependencies([value]):
            return [sources.identity(True)]
    return [convert_to_tensor(value)]


def flatten(structure: Any) -> list[Tensor]:
    return [part for value in nest.flatten(structure) for part in parts(value)]


def rebuilt(structure: Any, tensors: Iterable[Tensor]) -> Any:
    """Undoes `flatten`, with other tensors."""
    remaining = iter(tensors)
    return nest.pack_sequence_as(structure, [_like(x, remaining) for x in nest.flatten(structure)])


def _like(value: Any, tensors: Iterator[Tensor]) -> Any:
    first = next(tensors)
    if isinstance(value, TensorArray):
        return value.with_flow(first)
    if isinstance(value, SparseTensor):
        return SparseTensor(first, next(tensors), next(tensors))
    if isinstance(value, IndexedSlices):
        indices = next(tensors)
        return IndexedSlices(first, indices, None if value.dense_shape is None else next(tensors))
    return first
