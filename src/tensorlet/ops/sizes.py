"""Reads sizes and axes from an op's inputs, while building and while lowering."""

from collections.abc import Sequence
from typing import Any

from tensorlet import ir
from tensorlet.graph import constants, shapes
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor


def size_vector(x: ir.Value, length: int | None = None) -> list[ir.Size]:
    """The elements of an input that holds one size for each axis."""
    if x.rank != 1 or (length is not None and x.shape[0] != length):
        wanted = "a vector" if length is None else f"a vector of length {length}"
        raise ValueError(f"Expected {wanted}, but got shape {ir.examples(x.shape)}")
    return ir.known_sizes(x)


def size_scalar(x: ir.Value) -> ir.Size:
    if x.rank != 0:
        raise ValueError(f"Expected a scalar, but got shape {ir.examples(x.shape)}")
    return ir.known_sizes(x)


def known_axis(axis: ir.Value, rank: int) -> int:
    return shapes.positive_axis(ir.known_array(axis).item(), rank)


def static_int(tensor: Tensor) -> int | None:
    value = constants.constant_value(tensor)
    return None if value is None else value.item()


def static_vector(tensor: Tensor) -> StaticShape:
    """The static shape that a vector of sizes describes."""
    shapes.with_rank(tensor.static_shape, 1)
    if tensor.static_shape is None and tensor.op.type == "Pack":
        # What was packed into a vector can only be scalars.
        return unknown_sizes(len(tensor.op.inputs))
    return constants.constant_shape(tensor)


def unknown_sizes(rank: int | None) -> StaticShape:
    return None if rank is None else (None,) * rank


def spliced(sizes: Sequence[Any], axis: int, *replacement: Any) -> tuple[Any, ...]:
    """`sizes` with any number of others in the place of the one at `axis`."""
    return (*sizes[:axis], *replacement, *sizes[axis + 1 :])


def inserted(sizes: Sequence[Any], axis: int, size: Any) -> tuple[Any, ...]:
    """`sizes` with one more, which ends up at `axis`. That may count from the end."""
    axis = shapes.positive_axis(axis, len(sizes) + 1)
    return (*sizes[:axis], size, *sizes[axis:])
