"""The builders of pools."""

from typing import Any, NamedTuple

from tensorlet.graph import dtypes, errors
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from .. import shaping
from ..families import either
from . import pooling_ops as kinds
from .formats import Format, integers, text

_KINDS: dict[str, Any] = {
    "MAX": (kinds.MaxPool, kinds.MaxPool3D),
    "AVG": (kinds.AvgPool, kinds.AvgPool3D),
}


def _pool(
    kind: str,
    rank: int | None,
    x: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    layout: Any,
    name: str,
) -> Tensor:
    """Without a number of spatial axes, that of `x` counts."""
    with name_scope(name, values=[x]) as scope:
        x = convert_to_tensor(x, name="input")
        if rank is None and x.static_rank is None:
            raise ValueError("The rank of the input must be known.")
        format = Format.like(text(layout), rank or (x.static_rank or 0) - 2)
        sizes = {"ksize": format.for_all_axes(ksize, "ksize")}
        sizes["strides"] = format.for_all_axes(strides, "strides")
        is_line = format.rank == 3
        axis = format.spatial_axes[0]
        if is_line:
            x = shaping.expand_dims(x, axis)
            format = Format.like(format.name, 2)
            sizes = {key: [*value[:axis], 1, *value[axis:]] for key, value in sizes.items()}
        build = _KINDS[kind][format.rank - 4].apply
        pooled = build(x, name=scope, padding=text(padding), data_format=format.name, **sizes)
        return shaping.squeeze(pooled, [axis]) if is_line else pooled


def _planar(kind: str, default_name: str) -> Any:
    def build(
        value: Any = None,
        ksize: Any = None,
        strides: Any = None,
        padding: Any = None,
        data_format: str = "NHWC",
        name: str | None = None,
        input: Any = None,
    ) -> Tensor:
        x = either(input=input, value=value)
        return _pool(kind, 2, x, ksize, strides, padding, data_format, name or default_name)

    return build


def _of_rank(kind: str, rank: int | None, default_name: str) -> Any:
    def build(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: Any,
        data_format: str | None = None,
        name: str | None = None,
    ) -> Tensor:
        return _pool(kind, rank, input, ksize, strides, padding, data_format, name or default_name)

    return build


max_pool, avg_pool = _planar("MAX", "MaxPool"), _planar("AVG", "AvgPool")
max_pool1d = _of_rank("MAX", 1, "MaxPool1d")
avg_pool1d = _of_rank("AVG", 1, "AvgPool1D")
max_pool2d, avg_pool2d = _of_rank("MAX", 2, "MaxPool2d"), avg_pool
max_pool3d = _of_rank("MAX", 3, "MaxPool3D")
avg_pool3d = _of_rank("AVG", 3, "AvgPool3D")
max_pool_v2 = _of_rank("MAX", None, "MaxPool")
avg_pool_v2 = _of_rank("AVG", None, "AvgPool")


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    if pooling_type not in _KINDS:
        raise ValueError(f'pooling_type must be "MAX" or "AVG", not {pooling_type!r}.')
    rates = either(dilations=dilations, dilation_rate=dilation_rate)
    errors.reject(
        "tf.nn.pool", dilation_rate=rates is not None and max(integers(rates, "rate")) > 1
    )
    name = name or f"{pooling_type.lower()}_pool"
    return _pool(
        pooling_type, len(window_shape), input, window_shape, strides, padding, data_format, name
    )


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> MaxPoolWithArgmax:
    if data_format != "NHWC":
        raise ValueError("max_pool_with_argmax takes no data format but NHWC.")
    op = kinds.MaxPoolWithArgmax.build(
        input,
        name=name,
        ksize=Format(data_format).for_all_axes(ksize, "ksize"),
        strides=Format(data_format).for_all_axes(strides, "strides"),
        padding=text(padding),
        Targmax=dtypes.as_dtype(either(output_dtype=output_dtype, Targmax=Targmax) or dtypes.int64),
        include_batch_in_index=bool(include_batch_in_index),
    )
    return MaxPoolWithArgmax(*op.outputs)
