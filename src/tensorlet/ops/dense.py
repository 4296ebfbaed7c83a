"""What a dense layer needs besides a product and an activation: biases and dropout."""

from numbers import Real
from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.convert import convert_to_tensor, holds_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import as_static_shape

from . import arithmetic, elementwise, filling, linalg, random, shaping
from .families import either


class _AlongChannels(LoweredOp):
    allowed = {"T": dtypes.NUMBERS}
    attributes = {"data_format": OneOf("NHWC", "NCHW")}

    def channel_axis(self, rank: int) -> int:
        if rank < 2:
            raise ValueError(f"Shape must be at least rank 2 but is rank {rank}")
        return 1 if self.attrs["data_format"] == "NCHW" else rank - 1


class BiasAdd(_AlongChannels):
    signature = "value: T, bias: T -> T"
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        (length,) = shapes.with_rank(self.inputs[1].static_shape, 1)
        if shape is None:
            return None
        axis = self.channel_axis(len(shape))
        return (*shape[:axis], shapes.merge_sizes(shape[axis], length), *shape[axis + 1 :])

    def lower(self, value: ir.Value, bias: ir.Value) -> ir.Value:
        axis = self.channel_axis(value.rank)
        if bias.shape != (value.shape[axis],):
            raise ValueError(
                f"Must provide one bias for each channel: {ir.examples(bias.shape)} "
                f"vs. axis {axis} of {ir.examples(value.shape)}"
            )
        return value + ir.reshape(bias, bias.shape + (1,) * (value.rank - 1 - axis))

    def gradient(self, grad: Any) -> list[Any]:
        return [grad, BiasAddGrad.apply(grad, data_format=self.attrs["data_format"])]


class BiasAddGrad(_AlongChannels):
    signature = "out_backprop: T -> T"

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        return (None if shape is None else shape[self.channel_axis(len(shape))],)

    def lower(self, grad: ir.Value) -> ir.Value:
        return ir.reduce("add", grad, set(range(grad.rank)) - {self.channel_axis(grad.rank)})

    def gradient(self, grad: Tensor) -> Tensor:
        return bias_add(filling.zeros_like(self.inputs[0]), grad, self.attrs["data_format"])


def bias_add(
    value: Any, bias: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    if data_format is None or (data_format.startswith("N") and data_format.endswith("C")):
        data_format = "NHWC"
    elif data_format.startswith("NC"):
        data_format = "NCHW"
    else:
        raise ValueError(f"data_format must be of the form N...C or NC..., not {data_format!r}.")
    with name_scope(name, "BiasAdd", [value, bias]) as scope:
        value = convert_to_tensor(value, name="input")
        bias = convert_to_tensor(bias, value.dtype, name="bias")
        return BiasAdd.apply(value, bias, name=scope, data_format=data_format)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return bias_add(linalg.matmul(x, weights), biases, name=scope)


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    rate = either(rate=rate, keep_prob=None if keep_prob is None else 1.0 - keep_prob)
    if rate is None:
        raise ValueError("dropout needs `keep_prob` or `rate`.")
    if isinstance(rate, Real) and not 0 <= float(rate) < 1:
        raise ValueError(f"The dropout rate, 1 - keep_prob, must be in [0, 1), but is {rate:g}.")
    with name_scope(name, "dropout", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            raise ValueError(f"dropout scales its input, which must not be {x.dtype.name}.")
        if isinstance(rate, Real) and rate == 0:
            return x
        rate = convert_to_tensor(rate, x.dtype, name="rate")
        rate.shape.assert_has_rank(0)
        noise = random.random_uniform(_noise_shape(x, noise_shape), seed=seed, dtype=x.dtype)
        scale = 1 / (1 - rate)
        result = x * scale * elementwise.cast(arithmetic.greater_equal(noise, rate), x.dtype)
        result.set_shape(x.static_shape)
        return result


def _noise_shape(x: Tensor, given: Any) -> Any:
    """A size of None stands for that of `x`."""
    if given is None:
        return shaping.shape(x)
    sizes = None if holds_tensor(given) else as_static_shape(given)
    if sizes is None or x.static_shape is None or len(sizes) != len(x.static_shape):
        return given
    return [own if size is None else size for size, own in zip(sizes, x.static_shape, strict=True)]
