"""Norms and moments, and scaling by them."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, gradients, reductions, shaping
from .families import either


class L2Loss(LoweredOp):
    signature = "t: T -> T"
    allowed = {"T": dtypes.FLOATS}

    def infer(self) -> StaticShape:
        return ()

    def lower(self, t: ir.Value) -> ir.Value:
        return ir.reduce("add", t * t) * 0.5

    def gradient(self, grad: Tensor) -> Tensor:
        return self.inputs[0] * grad


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    return L2Loss.apply(t, name=name)


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squares = reductions.reduce_sum(
            elementwise.square(x), either(axis=axis, dim=dim), keepdims=True
        )
        return arithmetic.multiply(
            x, elementwise.rsqrt(arithmetic.maximum(squares, epsilon)), scope
        )


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance. `shift` is a hint for accuracy that two passes do not need."""
    with name_scope(name, "moments", [x, axes]):
        # Sums of squares overflow in half precision.
        is_half = x.dtype == dtypes.float16
        x = elementwise.cast(x, dtypes.float32) if is_half else x
        mean = reductions.reduce_mean(x, axes, keepdims=True, name="mean")
        # Deviations sum to zero, so the variance has no gradient through the mean.
        deviations = arithmetic.squared_difference(x, gradients.stop_gradient(mean))
        variance = reductions.reduce_mean(deviations, axes, keepdims=True, name="variance")
        if not either(keepdims=keepdims, keep_dims=keep_dims):
            mean = shaping.squeeze(mean, axes)
            variance = shaping.squeeze(variance, axes)
        if is_half:
            mean = elementwise.cast(mean, dtypes.float16)
            variance = elementwise.cast(variance, dtypes.float16)
        return mean, variance


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        factor = elementwise.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor *= scale
        scaled = x * elementwise.cast(factor, x.dtype)
        shift = -mean * factor if offset is None else offset - mean * factor
        return scaled + elementwise.cast(shift, x.dtype)
