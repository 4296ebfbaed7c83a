"""Convolutions as op types. Each has two transposes, and the three are each other's gradients."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.operation import OP_TYPES, LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from .. import shaping
from ..families import declared_attrs
from ..sizes import size_vector, static_vector
from . import correlation
from .formats import Format, check_choice, check_sizes
from .sliding import Slide, static_count, widened

_DEPTHWISE = {
    "strides": list,
    "padding": str,
    "data_format": OneOf("NHWC", "NCHW"),
    "dilations": [1, 1, 1, 1],
}
_PLANAR = _DEPTHWISE | {"use_cudnn_on_gpu": True, "explicit_paddings": []}
_SOLID = _DEPTHWISE | {"data_format": OneOf("NDHWC", "NCDHW"), "dilations": [1, 1, 1, 1, 1]}


class _Convolution(LoweredOp):
    allowed = {"T": dtypes.FLOATS, "Tshape": dtypes.INDICES}
    # The forward op, and those for the gradients of its input and its filter.
    family: ClassVar[tuple[str, str, str]]
    is_depthwise: ClassVar[bool] = False

    @property
    def format(self) -> Format:
        return Format(self.attrs["data_format"])

    def movements(self) -> list[tuple[int, int, Any]]:
        """The stride, dilation and padding of each spatial axis."""
        attrs, format = self.attrs, self.format
        check_choice(self, "data_format", self.attributes["data_format"].values)
        explicit = ["EXPLICIT"] if "explicit_paddings" in attrs else []
        check_choice(self, "padding", ["SAME", "VALID", *explicit])
        check_sizes(self, format.rank, "strides", "dilations")
        paddings = [attrs["padding"]] * format.rank
        if attrs["padding"] == "EXPLICIT":
            widths = attrs["explicit_paddings"]
            paddings = list(zip(widths[::2], widths[1::2], strict=True))
            if (
                len(paddings) != format.rank
                or min(widths) < 0
                or any(sum(format.ends(paddings), ()))
            ):
                raise ValueError(f"Only spatial axes can be padded, by 0 or more, not by {widths}")
        return format.space(list(zip(attrs["strides"], attrs["dilations"], paddings, strict=True)))

    def of_rank(self, shape: StaticShape) -> tuple[int | None, ...]:
        self.movements()
        return shapes.with_rank(shape, self.format.rank)

    def geometry(self, image: Sequence[ir.Size], filter: Sequence[ir.Size]) -> "_Geometry":
        format = self.format
        if not len(image) == len(filter) == format.rank:
            raise ValueError(
                f"The input and the filter must have rank {format.rank}, "
                f"but have shapes {ir.examples(image)} and {ir.examples(filter)}"
            )
        if {*format.ends(self.attrs["strides"]), *format.ends(self.attrs["dilations"])} != {1}:
            raise ValueError("Strides and dilations must be 1 for the batch and the channels")
        batch, channels = format.ends(image)
        *window, inputs, outputs = filter
        if any(size == 0 for size in filter[:-1]):
            raise ValueError(f"The filter must not be empty, but has shape {ir.examples(filter)}")
        groups = 1 if channels == inputs else channels // inputs
        if (
            groups == 0
            or channels != groups * inputs
            or outputs % groups
            or (self.is_depthwise and groups != 1)
        ):
            raise ValueError(
                f"An input with {ir.example(channels)} channels "
                f"does not fit a filter of shape {ir.examples(filter)}"
            )
        if self.is_depthwise:
            grouping = [channels, 1, outputs]
        else:
            grouping = [groups, inputs, outputs // groups]
        axes = zip(format.space(image), window, self.movements(), strict=True)
        slides = [Slide(size, length, *movement) for size, length, movement in axes]
        return _Geometry(format, batch, slides, grouping)

    def relative(self, position: int, *inputs: Any) -> Tensor:
        return OP_TYPES[self.family[position]].apply(*inputs, **declared_attrs(self))

    def forward(self, x: Tensor, filter: Tensor) -> Tensor:
        return self.relative(0, x, filter)

    def for_input(self, x: Tensor, filter: Tensor, grad: Tensor) -> Tensor:
        return self.relative(1, shaping.shape(x), filter, grad)

    def for_filter(self, x: Tensor, filter: Tensor, grad: Tensor) -> Tensor:
        return self.relative(2, x, shaping.shape(filter), grad)


class _Geometry:
    """Converts between TensorFlow's layouts and those of `correlation`."""

    def __init__(
        self, format: Format, batch: ir.Size, slides: list[Slide], grouping: Sequence[ir.Size]
    ) -> None:
        self.slides = slides
        self._format, self._batch = format, batch
        self._groups, self._inputs, self._outputs = grouping
        self._window = [slide.length for slide in slides]

    def image(self, x: ir.Value) -> ir.Value:
        x = self._format.channels_last(widened(x))
        return ir.reshape(x, [*x.shape[:-1], self._groups, x.shape[-1] // self._groups])

    def gradient(self, grad: ir.Value) -> ir.Value:
        counts = [slide.count for slide in self.slides]
        wanted = self._format.shape(self._batch, counts, self._groups * self._outputs)
        if grad.shape != wanted:
            raise ValueError(
                f"The convolution of an input of these sizes has shape {ir.examples(wanted)}, "
                f"but out_backprop has shape {ir.examples(grad.shape)}"
            )
        return self.image(grad)

    def filter(self, w: ir.Value) -> ir.Value:
        w = ir.reshape(widened(w), [*self._window, self._inputs, self._groups, self._outputs])
        return _swap_groups(w)

    def restore_image(self, x: ir.Value) -> ir.Value:
        return self._format.restore(ir.reshape(x, [*x.shape[:-2], ir.product(x.shape[-2:])]))


def _swap_groups(w: ir.Value) -> ir.Value:
    n = w.rank - 3
    return ir.transpose(w, [*range(n), n + 1, n, n + 2])


def _check_groups(channels: int, inputs: int, outputs: int | None) -> None:
    """A filter for fewer channels than the input has splits both input and output into groups."""
    groups, rest = divmod(channels, inputs)
    if rest or (outputs and outputs % groups):
        raise ValueError(f"The input's {channels} channels do not fit the filter's {inputs}")


class _Forward(_Convolution):
    signature = "input: T, filter: T -> T"

    def infer(self) -> StaticShape:
        image, (*window, inputs, outputs) = (self.of_rank(x.static_shape) for x in self.inputs)
        batch, channels = self.format.ends(image)
        if self.is_depthwise:
            outputs = shapes.count((shapes.merge_sizes(channels, inputs), outputs))
        elif channels and inputs:
            _check_groups(channels, inputs, outputs)
        axes = zip(self.format.space(image), window, self.movements(), strict=True)
        counts = [static_count(size, length, *movement) for size, length, movement in axes]
        return self.format.shape(batch, counts, outputs)

    def lower(self, x: ir.Value, filter: ir.Value) -> ir.Value:
        geometry = self.geometry(x.shape, filter.shape)
        y = correlation.convolve(geometry.image(x), geometry.filter(filter), geometry.slides)
        return ir.cast(geometry.restore_image(y), x.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, filter = self.inputs
        return [self.for_input(x, filter, grad), self.for_filter(x, filter, grad)]


class _ForInput(_Convolution):
    signature = "input_sizes: int32, filter: T, out_backprop: T -> T"

    def infer(self) -> StaticShape:
        return self.of_rank(static_vector(self.inputs[0]))

    def lower(self, sizes: ir.Value, filter: ir.Value, grad: ir.Value) -> ir.Value:
        geometry = self.geometry(size_vector(sizes), filter.shape)
        operands = geometry.gradient(grad), geometry.filter(filter)
        x = correlation.input_gradient(*operands, geometry.slides)
        return ir.cast(geometry.restore_image(x), grad.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        _, filter, y = self.inputs
        return [None, self.for_filter(grad, filter, y), self.forward(grad, filter)]


class _ForFilter(_Convolution):
    signature = "input: T, filter_sizes: int32, out_backprop: T -> T"

    def infer(self) -> StaticShape:
        return self.of_rank(static_vector(self.inputs[1]))

    def lower(self, x: ir.Value, sizes: ir.Value, grad: ir.Value) -> ir.Value:
        shape = size_vector(sizes)
        geometry = self.geometry(x.shape, shape)
        w = correlation.filter_gradient(geometry.image(x), geometry.gradient(grad), geometry.slides)
        return ir.cast(ir.reshape(_swap_groups(w), shape), x.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        x, _, y = self.inputs
        return [self.for_input(x, grad, y), None, self.forward(x, grad)]


class _Planar(_Convolution):
    attributes = _PLANAR
    family = "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"


class _Solid(_Convolution):
    attributes = _SOLID
    family = "Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"


class _Depthwise(_Convolution):
    attributes = _DEPTHWISE
    is_depthwise = True
    family = (
        "DepthwiseConv2dNative",
        "DepthwiseConv2dNativeBackpropInput",
        "DepthwiseConv2dNativeBackpropFilter",
    )


class Conv2D(_Forward, _Planar):
    pass


class Conv2DBackpropInput(_ForInput, _Planar):
    pass


class Conv2DBackpropFilter(_ForFilter, _Planar):
    pass


class Conv3D(_Forward, _Solid):
    pass


class Conv3DBackpropInputV2(_ForInput, _Solid):
    signature = "input_sizes: Tshape, filter: T, out_backprop: T -> T"


class Conv3DBackpropFilterV2(_ForFilter, _Solid):
    pass


class DepthwiseConv2dNative(_Forward, _Depthwise):
    pass


class DepthwiseConv2dNativeBackpropInput(_ForInput, _Depthwise):
    pass


class DepthwiseConv2dNativeBackpropFilter(_ForFilter, _Depthwise):
    pass
