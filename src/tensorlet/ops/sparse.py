"""Dense tensors from sparse ones."""

from typing import Any

import numpy as np

from tensorlet.graph import dtypes
from tensorlet.graph.constants import constant_shape
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor, SparseTensorValue
from tensorlet.graph.tensor import Tensor

from . import broadcasting, filling, gathering, reductions, shaping

__all__ = ["SparseTensor", "SparseTensorValue", "sparse_tensor_to_dense", "sparse_to_dense"]


class SparseToDense(HostOp):
    signature = (
        "sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T -> T"
    )
    allowed = {"Tindices": dtypes.INDICES}
    attributes = {"validate_indices": True}

    def infer(self) -> StaticShape:
        return constant_shape(self.inputs[1])

    def compute(
        self,
        resources: Resources,
        indices: np.ndarray,
        shape: np.ndarray,
        values: np.ndarray,
        default: np.ndarray,
    ) -> list[np.ndarray]:
        rows = indices.reshape(-1, 1) if indices.ndim < 2 else indices
        if rows.shape[1:] != shape.shape or values.shape not in ((), rows.shape[:1]):
            raise ValueError(
                f"Indices of shape {list(indices.shape)} do not place values of shape "
                f"{list(values.shape)} in a tensor of shape {shape.tolist()}"
            )
        _refuse_any(((rows < 0) | (rows >= shape)).any(axis=1), rows, "out of bounds")
        dense = np.full(shape, default.reshape(()))
        positions = rows @ (np.array(dense.strides, np.int64) // dense.itemsize)
        if self.attrs["validate_indices"]:
            _refuse_any(np.diff(positions, prepend=-1) <= 0, rows, "repeated or out of order")
        dense.put(positions, values)
        return [dense]

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        indices, shape, values, _ = self.inputs
        picked = gathering.gather_nd(grad, shaping.reshape(indices, [-1, shaping.size(shape)]))
        for_default = reductions.reduce_sum(grad) - reductions.reduce_sum(picked)
        # One scalar may stand for all the values.
        return [None, None, broadcasting.undo(picked, values, picked.static_shape), for_default]


def _refuse_any(is_bad: Any, rows: np.ndarray, reason: str) -> None:
    if is_bad.any():
        raise ValueError(f"indices[{is_bad.argmax()}] = {rows[is_bad.argmax()]} is {reason}")


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    inputs = sparse_indices, output_shape, sparse_values, default_value
    return SparseToDense.apply(*inputs, name=name, validate_indices=validate_indices)


def as_sparse(value: Any) -> SparseTensor:
    if not isinstance(value, SparseTensor | SparseTensorValue):
        raise TypeError(f"Expected a SparseTensor, but got {value!r}.")
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def sparse_tensor_to_dense(
    sp_input: SparseTensor | SparseTensorValue,
    default_value: Any = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    sp_input = as_sparse(sp_input)
    if default_value is None:
        with sp_input.graph.as_default():
            default_value = filling.zeros([], sp_input.dtype)
    parts = sp_input.indices, sp_input.dense_shape, sp_input.values
    return sparse_to_dense(*parts, default_value, validate_indices, name)
