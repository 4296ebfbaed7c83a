"""Deals the rows of a tensor into several, and puts them together again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import shapes
from tensorlet.graph.operation import HostOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import filling, gathering, shaping


def _check_leading(data: ir.Shape, indices: ir.Shape) -> None:
    if data[: len(indices)] != indices:
        raise ValueError(
            f"The shape of the data, {ir.examples(data)}, does not start with that of its "
            f"indices, {ir.examples(indices)}"
        )


class DynamicPartition(HostOp):
    signature = "data: T, partitions: int32 -> [T]"
    attributes = {"num_partitions": int}

    def infer(self) -> list[StaticShape]:
        data, partitions = (x.static_shape for x in self.inputs)
        piece = None if data is None or partitions is None else (None, *data[len(partitions) :])
        return [piece] * self.attrs["num_partitions"]

    def compute(self, resources: Resources, data: np.ndarray, partitions: np.ndarray) -> list[Any]:
        count = self.attrs["num_partitions"]
        _check_leading(data.shape, partitions.shape)
        if ((partitions < 0) | (partitions >= count)).any():
            raise ValueError(f"A partition is not in [0, {count})")
        return [data[partitions == i] for i in range(count)]

    def gradient(self, *grads: Tensor | None) -> list[Tensor | None]:
        data, partitions = self.inputs
        numbers = filling.range(shaping.size(partitions))
        numbers = shaping.reshape(numbers, shaping.shape(partitions))
        places = self.build(numbers, partitions, num_partitions=len(grads)).outputs
        stitched = ParallelDynamicStitch.apply(places, filling.or_zeros(grads, self.outputs))
        return [shaping.reshape(stitched, shaping.shape(data)), None]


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

    def flattened(self, indices: Sequence[np.ndarray], pieces: Sequence[Any]) -> tuple[Any, Any]:
        """All the indices in one vector, and for each piece a shape with one axis of rows."""
        flat_shapes = []
        for index, piece in zip(indices, pieces, strict=True):
            _check_leading(piece.shape, index.shape)
            flat_shapes.append((index.size, *piece.shape[index.ndim :]))
        places = np.concatenate(indices, axis=None)
        if (places < 0).any():
            raise ValueError(f"The index {places.min()} is negative")
        return places, flat_shapes


class ParallelDynamicStitch(Stitching, HostOp):
    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[np.ndarray]:
        given, pieces = self.halves(inputs)
        indices, flat_shapes = self.flattened(given, pieces)
        rows = np.concatenate(list(map(np.reshape, pieces, flat_shapes)))
        result = np.zeros((indices.max(initial=-1) + 1, *rows.shape[1:]), rows.dtype)
        result[indices] = rows
        return [result]


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    op = DynamicPartition.build(data, partitions, name=name, num_partitions=num_partitions)
    return list(op.outputs)


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    return ParallelDynamicStitch.apply(indices, data, name=name or "DynamicStitch")
