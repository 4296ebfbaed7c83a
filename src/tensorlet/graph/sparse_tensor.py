"""Tensors that list only some of their elements."""

from typing import Any, NamedTuple, Self

from . import dtypes, shapes
from .constants import constant_shape
from .convert import convert_to_tensor
from .graph import session_for
from .scopes import name_scope
from .tensor import Sparse
from .tensor_shape import TensorShape


class SparseTensorValue(NamedTuple):
    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor(Sparse):
    """Row `i` of `indices` is the position of `values[i]`."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        with name_scope("SparseTensor", values=[indices, values, dense_shape]):
            self.indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = convert_to_tensor(values, name="values")
            self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
        count, rank = shapes.with_rank(self.indices.static_shape, 2)
        shapes.merge(self.values.static_shape, (count,))
        shapes.merge(self.dense_shape.static_shape, (rank,))

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> Self:
        value = sparse_tensor_value
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def shape(self) -> TensorShape:
        return TensorShape(constant_shape(self.dense_shape))

    def get_shape(self) -> TensorShape:
        return self.shape

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        return session_for(self.graph, session).run(self, feed_dict)

    def __str__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices}, values={self.values}, "
            f"dense_shape={self.dense_shape})"
        )
