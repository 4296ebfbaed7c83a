"""Tensors as strings."""

from itertools import pairwise
from typing import Any

import numpy as np

from tensorlet.formats import messages, tensors
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.dtypes import DType
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor

from . import joining


def _serialized(array: np.ndarray) -> bytes:
    return tensors.to_proto(array).SerializeToString()


def _parsed(serialized: bytes, dtype: DType) -> np.ndarray:
    array = tensors.to_array(messages.parse(messages.TensorProto, serialized))
    if array.dtype != dtype.numpy:
        raise ValueError(f"The tensor holds {array.dtype}, not {dtype.name}")
    return array


class SerializeTensor(HostOp):
    signature = "tensor: T -> string"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, tensor: np.ndarray) -> list[Any]:
        return [_serialized(tensor)]


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    return SerializeTensor.apply(tensor, name=name)


class ParseTensor(HostOp):
    signature = "serialized: string -> out_type"

    def infer(self) -> StaticShape:
        return None

    def compute(self, resources: Resources, serialized: np.ndarray) -> list[Any]:
        return [_parsed(serialized.item(), self.attrs["out_type"])]


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    return ParseTensor.apply(serialized, name=name, out_type=dtypes.as_dtype(out_type))


class SerializeManySparse(HostOp):
    """Gives three strings for each place along the first axis: indices, values and shape."""

    signature = "sparse_indices: int64, sparse_values: T, sparse_shape: int64 -> out_type"
    allowed = {"out_type": (dtypes.string,)}
    attributes = {"out_type": dtypes.string}

    def infer(self) -> StaticShape:
        return (None, 3)

    def compute(
        self, resources: Resources, indices: np.ndarray, values: np.ndarray, shape: np.ndarray
    ) -> list[Any]:
        if len(shape) < 2 or ((indices < 0) | (indices >= shape)).any():
            raise ValueError(f"Expected a rank of 2 or more, and indices within the shape {shape}")
        order = np.argsort(indices[:, 0], kind="stable")
        bounds = np.searchsorted(indices[order, 0], np.arange(shape[0] + 1))
        result = np.empty((shape[0], 3), object)
        for row, (start, stop) in enumerate(pairwise(bounds)):
            entries = order[start:stop]
            result[row] = [*map(_serialized, (indices[entries, 1:], values[entries], shape[1:]))]
        return [result]


def serialize_many_sparse(sp_input: SparseTensor, name: str | None = None) -> Tensor:
    parts = sp_input.indices, sp_input.values, sp_input.dense_shape
    return SerializeManySparse.apply(*parts, name=name)


def serialize_sparse(sp_input: SparseTensor, name: str | None = None) -> Tensor:
    parts = sp_input.indices, sp_input.values, sp_input.dense_shape
    return joining.stack([*map(serialize_tensor, parts)], name=name or "SerializeSparse")


class DeserializeManySparse(HostOp):
    """Stacks sparse tensors along a new first axis. Each other size is the largest of theirs."""

    signature = "serialized_sparse: string -> int64, dtype, int64"

    def infer(self) -> list[StaticShape]:
        shapes.merge(self.inputs[0].static_shape, (None, 3))
        return [(None, None), (None,), (None,)]

    def compute(self, resources: Resources, serialized: np.ndarray) -> list[Any]:
        if serialized.shape[1:] != (3,) or not len(serialized):
            raise ValueError(f"Expected rows of three strings, but got shape {serialized.shape}")
        indices = [_parsed(x, dtypes.int64) for x in serialized[:, 0]]
        values = [_parsed(x, self.attrs["dtype"]) for x in serialized[:, 1]]
        sizes = [_parsed(x, dtypes.int64) for x in serialized[:, 2]]
        rows = np.repeat(np.arange(len(serialized)), [len(x) for x in values])
        return [
            np.column_stack([rows, np.concatenate(indices)]),
            np.concatenate(values),
            np.array([len(serialized), *np.max(sizes, axis=0)], np.int64),
        ]


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    op = DeserializeManySparse.build(serialized_sparse, name=name, dtype=dtypes.as_dtype(dtype))
    indices, values, dense_shape = op.outputs
    indices.set_shape([None, rank])
    dense_shape.set_shape([rank])
    return SparseTensor(indices, values, dense_shape)
