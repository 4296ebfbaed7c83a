"""Ops that put a border around a tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import constants, shapes
from tensorlet.graph.convert import holds_tensor
from tensorlet.graph.dtypes import INDICES
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import joining, shaping, slicing
from .sizes import spliced, unknown_sizes

__all__ = ["pad"]

# How many elements at the edge each mode leaves out of the mirror image.
_SKIPPED = {"REFLECT": 1, "SYMMETRIC": 0}


class _Padding(LoweredOp):
    signature = "input: T, paddings: Tpaddings -> T"
    allowed = {"Tpaddings": INDICES}
    moved_inputs = slice(1)
    # 1 if the output has the border, and -1 if the input has it.
    growth = 1

    def infer(self) -> StaticShape:
        x, paddings = self.inputs[:2]
        if "mode" in self.attrs and self.attrs["mode"] not in _SKIPPED:
            raise ValueError("The mode must be REFLECT or SYMMETRIC")
        rank, pair = shapes.with_rank(paddings.static_shape, 2)
        shapes.merge_sizes(pair, 2)
        rank = shapes.merge_sizes(rank, x.static_rank)
        widths = constants.constant_sizes(paddings)
        if rank is None or widths is None:
            return unknown_sizes(rank)
        _check_widths([width for width in widths if width is not None])
        axes = zip(shapes.with_rank(x.static_shape, rank), widths[::2], widths[1::2], strict=True)
        return tuple(self._grown(*axis) for axis in axes)

    def _grown(self, size: Any, before: Any, after: Any) -> Any:
        if size is None or before is None or after is None:
            return None
        return size + self.growth * (before + after)


def _check_widths(widths: list[Any]) -> None:
    if any(width < 0 for width in widths):
        raise ValueError(f"Paddings must not be negative, but are {ir.examples(widths)}")


def _widths(paddings: ir.Value, rank: int) -> list[list[ir.Size]]:
    if paddings.shape != (rank, 2):
        raise ValueError(f"Paddings must have shape {[rank, 2]}, not {ir.examples(paddings.shape)}")
    pairs = ir.known_sizes(paddings)
    _check_widths([width for pair in pairs for width in pair])
    return pairs


class Pad(_Padding):
    def lower(self, x: ir.Value, paddings: ir.Value, value: ir.Value | None = None) -> ir.Value:
        pairs = _widths(paddings, x.rank)
        shape = [self._grown(size, *pair) for size, pair in zip(x.shape, pairs, strict=True)]
        border = ir.zeros((), x.dtype) if value is None else ir.reshape(value, ())
        return ir.update(ir.broadcast(border, shape), x, [before for before, _ in pairs])

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        x, paddings = self.inputs[:2]
        size = shaping.shape(x, out_type=paddings.dtype.base_dtype)
        return [slicing.slice(grad, paddings[:, 0], size), *[None] * (len(self.inputs) - 1)]


class PadV2(Pad):
    signature = "input: T, paddings: Tpaddings, constant_values: T -> T"


def _mirror_images(size: ir.Size, before: ir.Size, after: ir.Size, mode: str) -> list[ir.Size]:
    """Where in an axis of this size the two borders start, each running backwards from there."""
    skipped = _SKIPPED[mode]
    if any(width > 0 and width > size - skipped for width in (before, after)):
        raise ValueError(
            f"Paddings {ir.examples([before, after])} are too wide to mirror "
            f"a size of {ir.example(size)} in mode {mode}"
        )
    return [before - 1 + skipped, size - 1 - skipped]


class MirrorPad(_Padding):
    attributes = {"mode": str}

    def lower(self, x: ir.Value, paddings: ir.Value) -> ir.Value:
        for axis, (before, after) in enumerate(_widths(paddings, x.rank)):
            first, last = _mirror_images(x.shape[axis], before, after, self.attrs["mode"])
            if before or after:
                head = joining.section(x, axis, first, before, -1)
                x = ir.concat([head, x, joining.section(x, axis, last, after, -1)], axis)
        return x

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [MirrorPadGrad.apply(grad, self.inputs[1], mode=self.attrs["mode"]), None]


class MirrorPadGrad(_Padding):
    growth = -1
    moved_inputs = slice(0)
    attributes = {"mode": str}

    def lower(self, x: ir.Value, paddings: ir.Value) -> ir.Value:
        for axis, (before, after) in enumerate(_widths(paddings, x.rank)):
            size = x.shape[axis] - before - after
            head, tail = (0, before), (before + size, after)
            borders = [joining.section(x, axis, *border) for border in (head, tail)]
            x = joining.section(x, axis, before, size)
            origins = _mirror_images(size, before, after, self.attrs["mode"])
            steps = spliced([1] * x.rank, axis, -1)
            for border, origin in zip(borders, origins, strict=True):
                if border.shape[axis]:
                    starts = spliced([0] * x.rank, axis, origin)
                    x += ir.update(ir.zeros(x.shape, x.dtype), border, starts, steps)
        return x

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [MirrorPad.apply(grad, self.inputs[1], mode=self.attrs["mode"]), None]


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: Any = 0,
) -> Tensor:
    mode = mode.upper()
    if mode in _SKIPPED:
        return MirrorPad.apply(tensor, paddings, name=name, mode=mode)
    if mode != "CONSTANT":
        raise ValueError(f"The padding mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode}.")
    if not holds_tensor(constant_values) and constant_values == 0:
        return Pad.apply(tensor, paddings, name=name)
    return PadV2.apply(tensor, paddings, constant_values, name=name)


def stacked_with_padding(
    arrays: Sequence[np.ndarray], least: Sequence[int], filler: np.ndarray
) -> np.ndarray:
    """A batch of arrays of one rank. Each size is the largest of theirs, and of `least`."""
    sizes = map(max, least, *(x.shape for x in arrays))
    batch = np.full([len(arrays), *sizes], filler, filler.dtype)
    for row, x in enumerate(arrays):
        batch[row, ...][tuple(map(slice, x.shape))] = x[()]
    return batch
