"""Ops that move an image's elements between its axes."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.constants import constant_value
from tensorlet.graph.operation import OP_TYPES, LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from .. import filling, gathering, reductions, shaping
from ..families import declared_attrs, either
from ..sizes import size_vector
from .formats import Format, check_choice, check_sizes, integers, text
from .sliding import Slide, framed, patches, static_count


def _scaled(size: Any, up: Any, down: Any = 1) -> Any:
    if size is not None and size * up % down:
        raise ValueError(f"The size {ir.example(size * up)} is not a multiple of {down}")
    return None if size is None else size * up // down


class _Blocks(LoweredOp):
    signature = "input: T -> T"
    attributes = {"block_size": int, "data_format": OneOf("NHWC", "NCHW")}
    inverse = ""

    def shape_from(self, shape: Any) -> tuple[Any, ...]:
        check_choice(self, "data_format", ["NHWC", "NCHW"])
        format = Format(self.attrs["data_format"])
        block = self.attrs["block_size"]
        if block < 2:
            raise ValueError("block_size must be at least 2")
        shape = shapes.with_rank(shape, 4)
        up, down = (block, 1) if self.inverse == "SpaceToDepth" else (1, block)
        batch, channels = format.ends(shape)
        space = [_scaled(size, up, down) for size in format.space(shape)]
        return format.shape(batch, space, _scaled(channels, down * down, up * up))

    def infer(self) -> StaticShape:
        return self.shape_from(self.inputs[0].static_shape)

    def split(self, rows: Any, columns: Any, channels: Any, block: int) -> list[Any]:
        raise NotImplementedError

    def lower(self, x: ir.Value) -> ir.Value:
        format = Format(self.attrs["data_format"])
        shape = self.shape_from(x.shape)
        x = format.channels_last(x)
        batch, rows, columns, channels = x.shape
        x = ir.reshape(x, [batch, *self.split(rows, columns, channels, self.attrs["block_size"])])
        sizes = [shape[0], *format.space(shape), format.ends(shape)[1]]
        return format.restore(ir.reshape(ir.transpose(x, [0, 1, 3, 2, 4, 5]), sizes))

    def gradient(self, grad: Tensor) -> Tensor:
        return OP_TYPES[self.inverse].apply(grad, **declared_attrs(self))


class DepthToSpace(_Blocks):
    inverse = "SpaceToDepth"

    def split(self, rows: Any, columns: Any, channels: Any, block: int) -> list[Any]:
        return [rows, columns, block, block, channels // block**2]


def depth_to_space(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    return DepthToSpace.apply(input, name=name, block_size=int(block_size), data_format=data_format)


class SpaceToDepth(_Blocks):
    inverse = "DepthToSpace"

    def split(self, rows: Any, columns: Any, channels: Any, block: int) -> list[Any]:
        return [rows // block, block, columns // block, block, channels]


def space_to_depth(
    input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    return SpaceToDepth.apply(input, name=name, block_size=int(block_size), data_format=data_format)


class _Interleaving(LoweredOp):
    """TensorFlow's dilated convolutions are plain ones between these two ops."""

    def shape_from(self, shape: Any, blocks: list[int], borders: Any) -> list[Any]:
        raise NotImplementedError

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        blocks, borders = map(constant_value, self.inputs[1:])
        if shape is None or blocks is None:
            return shape and (None,) * len(shape)
        if borders is None:
            shape = (shape[0], *[None] * len(blocks), *shape[1 + len(blocks) :])
            borders = blocks[:, None]
        return tuple(self.shape_from(shape, blocks.tolist(), borders.tolist()))

    def sizes(self, x: ir.Value, blocks: ir.Value, borders: ir.Value) -> tuple[Any, Any, Any]:
        counts = [int(n) for n in size_vector(blocks)]
        widths = ir.known_sizes(borders)
        if borders.shape != (len(counts), 2) or x.rank <= len(counts) or min(counts) < 1:
            raise ValueError(f"Blocks of {counts} do not fit shape {ir.examples(x.shape)}")
        if any(width < 0 for pair in widths for width in pair):
            raise ValueError("Paddings and crops must not be negative")
        return counts, widths, self.shape_from(x.shape, counts, widths)


class SpaceToBatchND(_Interleaving):
    signature = "input: T, block_shape: Tblock_shape, paddings: Tpaddings -> T"
    allowed = {"Tblock_shape": dtypes.INDICES, "Tpaddings": dtypes.INDICES}

    def shape_from(self, shape: Any, blocks: list[int], borders: Any) -> list[Any]:
        axes = zip(shape[1:], blocks, borders, strict=False)
        space = [None if n is None else _scaled(n + sum(pads), 1, block) for n, block, pads in axes]
        return [_scaled(shape[0], ir.product(blocks)), *space, *shape[1 + len(blocks) :]]

    def lower(self, x: ir.Value, block_shape: ir.Value, paddings: ir.Value) -> ir.Value:
        blocks, widths, shape = self.sizes(x, block_shape, paddings)
        n, rest = len(blocks), shape[1 + len(blocks) :]
        pairs = list(zip(shape[1:], blocks, strict=False))
        starts = [0, *(-before for before, _ in widths), *[0] * len(rest)]
        x = framed(x, starts, [x.shape[0], *(a * b for a, b in pairs), *rest])
        x = ir.reshape(x, [x.shape[0], *(size for pair in pairs for size in pair), *rest])
        order = [*range(2, 2 * n + 1, 2), 0, *range(1, 2 * n, 2), *range(2 * n + 1, x.rank)]
        return ir.reshape(ir.transpose(x, order), shape)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [BatchToSpaceND.apply(grad, *self.inputs[1:]), None, None]


def space_to_batch_nd(
    input: Any, block_shape: Any, paddings: Any, name: str | None = None
) -> Tensor:
    return SpaceToBatchND.apply(input, block_shape, paddings, name=name)


def space_to_batch(input: Any, paddings: Any, block_size: int, name: str | None = None) -> Tensor:
    return space_to_batch_nd(input, [block_size] * 2, paddings, name)


class BatchToSpaceND(_Interleaving):
    signature = "input: T, block_shape: Tblock_shape, crops: Tcrops -> T"
    allowed = {"Tblock_shape": dtypes.INDICES, "Tcrops": dtypes.INDICES}

    def shape_from(self, shape: Any, blocks: list[int], borders: Any) -> list[Any]:
        axes = zip(shape[1:], blocks, borders, strict=False)
        space = [None if n is None else n * block - sum(crops) for n, block, crops in axes]
        return [_scaled(shape[0], 1, ir.product(blocks)), *space, *shape[1 + len(blocks) :]]

    def lower(self, x: ir.Value, block_shape: ir.Value, crops: ir.Value) -> ir.Value:
        blocks, widths, shape = self.sizes(x, block_shape, crops)
        n, rest = len(blocks), shape[1 + len(blocks) :]
        space = [size * block for size, block in zip(x.shape[1:], blocks, strict=False)]
        x = ir.reshape(x, [*blocks, shape[0], *x.shape[1:]])
        order = [n, *(i + side for i in range(n) for side in (n + 1, 0)), *range(2 * n + 1, x.rank)]
        x = ir.reshape(ir.transpose(x, order), [shape[0], *space, *rest])
        return ir.slice(x, [0, *(before for before, _ in widths), *[0] * len(rest)], shape)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [SpaceToBatchND.apply(grad, *self.inputs[1:]), None, None]


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    return BatchToSpaceND.apply(input, block_shape, crops, name=name)


def batch_to_space(input: Any, crops: Any, block_size: int, name: str | None = None) -> Tensor:
    return batch_to_space_nd(input, [block_size] * 2, crops, name)


class ExtractImagePatches(LoweredOp):
    signature = "images: T -> T"
    allowed = {"T": dtypes.NUMBERS}
    attributes = {"ksizes": list, "strides": list, "rates": list, "padding": str}

    def axes(self, shape: Any) -> list[tuple[Any, ...]]:
        check_sizes(self, 4, "ksizes", "strides", "rates")
        check_choice(self, "padding", ["SAME", "VALID"])
        settings = [self.attrs[name] for name in ("ksizes", "strides", "rates")]
        if any(sizes[0] != 1 or sizes[3] != 1 for sizes in settings):
            raise ValueError("ksizes, strides and rates must be 1 for the batch and the channels")
        return [
            (*axis, self.attrs["padding"])
            for axis in zip(shapes.with_rank(shape, 4), *settings, strict=True)
        ]

    def infer(self) -> StaticShape:
        *counts, channels = (static_count(*axis) for axis in self.axes(self.inputs[0].static_shape))
        return (*counts, _scaled(channels, ir.product(self.attrs["ksizes"])))

    def lower(self, images: ir.Value) -> ir.Value:
        x = patches(images, [Slide(*axis) for axis in self.axes(images.shape)])
        x = ir.transpose(x, [0, 2, 4, 1, 3, 5, 6, 7])
        return ir.reshape(x, [*x.shape[:3], ir.product(x.shape[3:])])

    def gradient(self, grad: Tensor) -> Tensor:
        """The same patches of the elements' numbers say where each came from. Padding gives -1."""
        shape = shaping.shape(self.inputs[0])
        size = reductions.reduce_prod(shape)
        numbers = shaping.reshape(filling.range(1, size + 1), shape)
        origins = self.apply(numbers, **declared_attrs(self)) - 1
        return shaping.reshape(gathering.unsorted_segment_sum(grad, origins, size), shape)


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    settings = {"ksizes": either(sizes=sizes, ksizes=ksizes), "strides": strides, "rates": rates}
    attrs = {key: integers(value, key) for key, value in settings.items()}
    return ExtractImagePatches.apply(images, name=name, padding=text(padding), **attrs)
