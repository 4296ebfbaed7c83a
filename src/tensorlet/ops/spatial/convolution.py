"""The builders of convolutions."""

from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from .. import joining, shaping
from ..families import counted_as, either
from . import convolution_ops as kinds
from .formats import Format, integers, text


def _attrs(
    strides: Any, padding: Any, data_format: Any, dilations: Any, rank: int
) -> dict[str, Any]:
    format = Format.like(text(data_format), rank)
    attrs = {
        "strides": format.for_all_axes(strides, "strides"),
        "dilations": format.for_all_axes(dilations, "dilations"),
        "data_format": text(data_format) or format.name,
        "padding": text(padding),
    }
    if isinstance(padding, list | tuple) and rank == 2:
        widths = [width for pair in padding for width in integers(pair, "padding")]
        attrs |= {"padding": "EXPLICIT", "explicit_paddings": widths}
    return attrs


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = True,
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    attrs = _attrs(strides, padding, data_format, dilations, 2)
    return kinds.Conv2D.apply(input, either(filters=filters, filter=filter), name=name, **attrs)


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str | None = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    attrs = _attrs(strides, padding, data_format, dilations, 3)
    return kinds.Conv3D.apply(input, either(filters=filters, filter=filter), name=name, **attrs)


def _flat_attrs(strides: Any, padding: Any, data_format: Any, dilations: Any) -> tuple[int, Any]:
    """A line is an image of one row. Returns the axis of that row, and the image's attributes."""
    line = Format.like(text(data_format), 1)
    sizes = [[1, *line.space(line.for_all_axes(x, "stride"))] for x in (strides, dilations)]
    planar = Format.like(line.name, 2)
    return planar.spatial_axes[0], _attrs(sizes[0], padding, planar.name, sizes[1], 2)


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    value = either(input=input, value=value)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        axis, attrs = _flat_attrs(stride, padding, data_format, dilations)
        inputs = shaping.expand_dims(value, axis), shaping.expand_dims(filters, 0)
        return shaping.squeeze(kinds.Conv2D.apply(*inputs, name=scope, **attrs), [axis])


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    inputs = input_sizes, either(filters=filters, filter=filter), out_backprop
    attrs = _attrs(strides, padding, data_format, dilations, 2)
    return kinds.Conv2DBackpropInput.apply(*inputs, name=name, **attrs)


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    attrs = _attrs(strides, padding, data_format, dilations, 2)
    return kinds.Conv2DBackpropFilter.apply(input, filter_sizes, out_backprop, name=name, **attrs)


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    inputs = output_shape, either(filters=filters, filter=filter), either(input=input, value=value)
    attrs = _attrs(strides, padding, data_format, dilations, 2)
    return kinds.Conv2DBackpropInput.apply(*inputs, name=name or "conv2d_transpose", **attrs)


def conv3d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    inputs = output_shape, either(filters=filters, filter=filter), either(input=input, value=value)
    attrs = _attrs(strides, padding, data_format, dilations, 3)
    return kinds.Conv3DBackpropInputV2.apply(*inputs, name=name or "conv3d_transpose", **attrs)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "conv1d_transpose", [input, filters]) as scope:
        axis, attrs = _flat_attrs(strides, padding, data_format, dilations)
        shape = convert_to_tensor(output_shape)
        shape = joining.concat([shape[:axis], [1], shape[axis:]], 0)
        inputs = shape, shaping.expand_dims(filters, 0), shaping.expand_dims(input, axis)
        return shaping.squeeze(
            kinds.Conv2DBackpropInput.apply(*inputs, name=scope, **attrs), [axis]
        )


def convolution(
    input: Any,
    filter: Any = None,
    padding: Any = None,
    strides: Any = None,
    dilation_rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    with name_scope(name, "convolution", [input, filter]) as scope:
        x = convert_to_tensor(input, name="input")
        filter = convert_to_tensor(either(filters=filters, filter=filter), name="filters")
        rank = x.static_rank or filter.static_rank
        if rank is None:
            raise ValueError("The rank of the input or of the filter must be known.")
        build: Any = {3: conv1d, 4: conv2d, 5: conv3d}.get(rank)
        if build is None:
            raise ValueError(f"The input must have rank 3, 4 or 5, not {rank}.")
        dilations = either(dilations=dilations, dilation_rate=dilation_rate)
        return build(
            x, filter, strides, padding, data_format=data_format, dilations=dilations, name=scope
        )


def atrous_conv2d(
    value: Any, filters: Any, rate: Any, padding: Any, name: str | None = None
) -> Tensor:
    return convolution(value, filters, padding, dilation_rate=rate, name=name)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: Any, padding: Any, name: str | None = None
) -> Tensor:
    name = name or "atrous_conv2d_transpose"
    return conv2d_transpose(value, filters, output_shape, 1, padding, name=name, dilations=rate)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    attrs = _attrs(strides, padding, data_format, dilations, 2)
    return kinds.DepthwiseConv2dNative.apply(input, filter, name=name, **attrs)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    rate = either(dilations=dilations, rate=rate)
    with name_scope(name, "depthwise", [input, filter]) as scope:
        x = convert_to_tensor(input, name="tensor_in")
        filter = convert_to_tensor(filter, name="filter_in")
        with counted_as(x.graph, 3):
            return depthwise_conv2d_native(x, filter, strides, padding, data_format, rate, scope)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        x = depthwise_conv2d(
            input, depthwise_filter, strides, padding, rate, None, data_format, dilations
        )
        return conv2d(x, pointwise_filter, 1, "VALID", data_format=data_format, name=scope)
