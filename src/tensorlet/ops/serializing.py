"""Tensors as strings."""

from typing import Any

import numpy as np

from tensorlet.formats import messages, tensors
from tensorlet.graph import dtypes
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor


class SerializeTensor(HostOp):
    signature = "tensor: T -> string"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, tensor: np.ndarray) -> list[Any]:
        return [tensors.to_proto(tensor).SerializeToString()]


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    return SerializeTensor.apply(tensor, name=name)


class ParseTensor(HostOp):
    signature = "serialized: string -> out_type"

    def infer(self) -> StaticShape:
        return None

    def compute(self, resources: Resources, serialized: np.ndarray) -> list[Any]:
        array = tensors.to_array(messages.parse(messages.TensorProto, serialized.item()))
        if array.dtype != self.attrs["out_type"].numpy:
            raise ValueError(f"The tensor holds {array.dtype}, not {self.attrs['out_type'].name}")
        return [array]


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    return ParseTensor.apply(serialized, name=name, out_type=dtypes.as_dtype(out_type))
