"""Deals the rows of a tensor into several, and puts them together again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet.graph import shapes
from tensorlet.graph.operation import HostOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import filling, gathering, shaping


class DynamicPartition(HostOp):
    signature = "data: T, partitions: int32 -> [T]"
    attributes = {"num_partitions": int}

    def infer(self) -> list[StaticShape]:
        data, partitions = (x.static_shape for x in self.inputs)
        piece = None if data is None or partitions is None else (None, *data[len(partitions) :])
        return [piece] * self.attrs["num_partitions"]

    def compute(self, resources: Resources, data: np.ndarray, partitions: np.ndarray) -> list[Any]:
        count = self.attrs["num_partitions"]
        if ((partitions < 0) | (partitions >= count)).any():
            raise ValueError(f"A partition is not in [0, {count})")
        return [data[partitions == i] for i in range(count)]

    def gradient(self, *grads: Tensor | None) -> list[Tensor | None]:
        data, partitions = self.inputs
        numbers = shaping.reshape(
            filling.range(shaping.size(partitions)), shaping.shape(partitions)
        )
        places = self.build(numbers, partitions, num_partitions=len(grads)).outputs
        pairs = zip(self.outputs, grads, strict=True)
        pieces = [filling.zeros_like(x) if grad is None else grad for x, grad in pairs]
        return [
            shaping.reshape(ParallelDynamicStitch.apply(places, pieces), shaping.shape(data)),
            None,
        ]


class Stitching(Operation, own=True):
    """Puts the rows of several tensors at their indices in one."""

    signature = "indices: [int32], data: [T] -> T"

    def infer(self) -> StaticShape:
        indices, pieces = self.halves(self.inputs)
        rows = [
            (None, *piece.static_shape[index.static_rank :])
            for index, piece in zip(indices, pieces, strict=True)
            if piece.static_shape is not None and index.static_rank is not None
        ]
        return shapes.merge(*rows)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        indices = self.halves(self.inputs)[0]
        return [*[None] * len(indices), *(gathering.gather(grad, x) for x in indices)]

    def halves(self, inputs: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        return inputs[: self.attrs["N"]], inputs[self.attrs["N"] :]


class ParallelDynamicStitch(Stitching, HostOp):
    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[np.ndarray]:
        pairs = list(zip(*self.halves(inputs), strict=True))
        indices = np.concatenate([index.ravel() for index, _ in pairs])
        rows = np.concatenate([x.reshape(index.size, *x.shape[index.ndim :]) for index, x in pairs])
        result = np.zeros((indices.max(initial=-1) + 1, *rows.shape[1:]), rows.dtype)
        result[indices] = rows
        return [result]


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    return list(
        DynamicPartition.build(data, partitions, name=name, num_partitions=num_partitions).outputs
    )


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    return ParallelDynamicStitch.apply(indices, data, name=name or "DynamicStitch")
