"""Resizing of images. Each method says which rows an output row mixes, and how much of each."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from tensorlet import ir
from tensorlet.graph import constants, dtypes, shapes
from tensorlet.graph.operation import OP_TYPES, LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from .. import shaping
from ..families import declared_attrs
from ..sizes import size_vector, spliced

# Rows and weights, each with one line for each output row.
Taps = tuple[np.ndarray, np.ndarray]
_CUBIC_STEPS = 1024


class _Resize(LoweredOp):
    signature = "images: T, size: int32 -> float32"
    allowed: ClassVar[Mapping[str, Any]] = {"T": dtypes.ARITHMETIC}
    attributes = {"align_corners": False, "half_pixel_centers": False}

    def taps(self, places: np.ndarray, scale: np.float32, size: int) -> Taps:
        raise NotImplementedError

    def mixture(self, size: ir.Size, length: ir.Size) -> Taps:
        size, length = int(size), int(length)
        if min(size, length) < 1:
            raise ValueError("Images must have rows and columns, before and after")
        if self.attrs["align_corners"] and self.attrs.get("half_pixel_centers"):
            raise ValueError("align_corners and half_pixel_centers cannot both be true")
        ends = int(self.attrs["align_corners"] and length > 1)
        scale = np.float32(size - ends) / np.float32(length - ends)
        places = np.arange(length, dtype=np.float32)
        half = np.float32(self.attrs.get("half_pixel_centers", False) / 2)
        rows, weights = self.taps(((places + half) * scale - half)[:, None], scale, size)
        return np.clip(rows, 0, size - 1).astype(np.int64), weights

    def infer(self) -> StaticShape:
        batch, _, _, channels = shapes.with_rank(self.inputs[0].static_shape, 4)
        return batch, *shapes.with_rank(constants.constant_shape(self.inputs[1]), 2), channels

    def lower(self, images: ir.Value, size: ir.Value) -> ir.Value:
        shapes.with_rank((None,) * images.rank, 4)
        x = ir.cast(images, self.outputs[0].dtype.numpy)
        for axis, length in reversed(list(enumerate(size_vector(size, 2), 1))):
            rows, weights = self.mixture(x.shape[axis], length)
            spread = ir.constant(weights.reshape(*weights.shape, *[1] * (3 - axis)), x.dtype)
            x = ir.reduce("add", ir.gather(x, ir.constant(rows), axis) * spread, [axis + 1])
        return x

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        if f"{self.type}Grad" not in OP_TYPES:
            return super().gradient(grad)
        kind, x = OP_TYPES[f"{self.type}Grad"], self.inputs[0]
        original = shaping.shape(x)[1:3] if "size" in kind.signature else x
        return [kind.apply(grad, original, **declared_attrs(self)), None]


class _Transposed(_Resize):
    signature = "grads: float32, original_image: T -> T"
    allowed = {"T": dtypes.FLOATS}

    def original_size(self, original: ir.Value) -> Any:
        return original.shape[1:3]

    def infer(self) -> StaticShape:
        return self.inputs[1].static_shape

    def lower(self, grad: ir.Value, original: ir.Value) -> ir.Value:
        for axis, size in enumerate(self.original_size(original), 1):
            rows, weights = self.mixture(size, grad.shape[axis])
            order = spliced([axis, 1, 2, 3], axis, 0)
            lines = ir.transpose(grad, order)
            rest = lines.shape[1:]
            spread = ir.constant(weights[..., None, None, None], grad.dtype)
            shares = ir.reshape(lines, [len(rows), 1, *rest]) * spread
            sums = ir.scatter(ir.zeros([size, *rest], grad.dtype), ir.constant(rows), shares, "add")
            grad = ir.transpose(sums, order)
        return ir.cast(grad, self.outputs[0].dtype.numpy)


class ResizeBilinear(_Resize):
    def taps(self, places: np.ndarray, scale: np.float32, size: int) -> Taps:
        rest = places - np.floor(places)
        return np.floor(places) + np.arange(2), np.hstack([1 - rest, rest])


class ResizeBilinearGrad(_Transposed, ResizeBilinear):
    pass


class ResizeNearestNeighbor(_Resize):
    signature = "images: T, size: int32 -> T"

    def taps(self, places: np.ndarray, scale: np.float32, size: int) -> Taps:
        is_rounded = self.attrs["align_corners"] or self.attrs["half_pixel_centers"]
        return np.floor(places + np.float32(is_rounded / 2)), np.ones_like(places)


class ResizeNearestNeighborGrad(_Transposed, ResizeNearestNeighbor):
    signature = "grads: T, size: int32 -> T"

    def original_size(self, original: ir.Value) -> Any:
        return size_vector(original, 2)

    def infer(self) -> StaticShape:
        return _Resize.infer(self)


class ResizeBicubic(_Resize):
    """Keys's kernel, at the nearest of some steps between two rows."""

    def taps(self, places: np.ndarray, scale: np.float32, size: int) -> Taps:
        is_centred = self.attrs["half_pixel_centers"]
        a = -0.5 if is_centred else -0.75
        offsets = np.arange(-1, 3)
        rows = np.floor(places) + offsets
        x = abs(np.rint(places % 1 * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
        near = ((a + 2) * x - a - 3) * x * x + 1
        far = a * (((x - 5) * x + 8) * x - 4)
        weights = np.where(x <= 1, near, far)
        weights *= ((rows >= 0) & (rows < size)) | (not is_centred)
        return rows, weights / weights.sum(1, keepdims=True)


class ResizeBicubicGrad(_Transposed, ResizeBicubic):
    allowed = {"T": (dtypes.float32, dtypes.float64)}


class ResizeArea(_Resize):
    attributes = {"align_corners": False}

    def taps(self, places: np.ndarray, scale: np.float32, size: int) -> Taps:
        rows = np.floor(places) + np.arange(np.ceil(scale) + 1)
        overlaps = np.minimum(rows + 1, places + scale) - np.maximum(rows, places)
        return rows, np.clip(overlaps, 0, None) / scale
