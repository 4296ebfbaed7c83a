"""Batch normalisation of images as one op."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import OP_TYPES, LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import elementwise, reductions, shaping
from .families import declared_attrs
from .spatial.formats import Format, check_choice, text

# TensorFlow raises a smaller epsilon to this, which is the least that cuDNN takes.
_LEAST_EPSILON = 1.001e-5
_MIXED = {"T": (dtypes.float16, dtypes.float32), "U": (dtypes.float32,)}


class _Normalizing(LoweredOp):
    allowed: ClassVar[Mapping[str, Any]] = {"T": (dtypes.float32,)}
    attributes = {"epsilon": 0.0001, "data_format": OneOf("NHWC", "NCHW"), "is_training": True}

    @property
    def format(self) -> Format:
        return Format(self.attrs["data_format"])

    def static_shapes(self, image: Tensor, *vectors: Tensor) -> tuple[StaticShape, StaticShape]:
        check_choice(self, "data_format", ["NHWC", "NCHW"])
        shape = shapes.with_rank(image.static_shape, 4)
        batch, channels = self.format.ends(shape)
        (channels,) = shapes.merge((channels,), *(x.static_shape for x in vectors)) or ()
        return self.format.shape(batch, self.format.space(shape), channels), (channels,)

    def channels_last(self, image: ir.Value, *vectors: ir.Value) -> ir.Value:
        image = self.format.channels_last(image)
        for vector in vectors:
            if vector.shape != image.shape[3:]:
                raise ValueError(
                    f"Expected one number for each of {ir.example(image.shape[3])} channels, "
                    f"but got shape {ir.examples(vector.shape)}"
                )
        return ir.cast(image, np.float32)

    def inverse_deviation(self, variance: ir.Value) -> ir.Value:
        return 1 / ir.sqrt(variance + self.attrs["epsilon"])


def _sums(x: ir.Value) -> ir.Value:
    return ir.reduce("add", x, range(3))


class FusedBatchNorm(_Normalizing):
    """Gives the result, the mean, the unbiased variance, and the two moments that it used."""

    signature = "x: T, scale: T, offset: T, mean: T, variance: T -> T, T, T, T, T"

    def infer(self) -> list[StaticShape]:
        image, vector = self.static_shapes(*self.inputs[: 3 if self.attrs["is_training"] else 5])
        return [image, *[vector] * 4]

    def lower(self, image: ir.Value, scale: ir.Value, offset: ir.Value, *given: ir.Value) -> Any:
        if self.attrs["is_training"]:
            x = self.channels_last(image, scale, offset)
            count = ir.constant(ir.product(x.shape[:3]), np.float32)
            mean = _sums(x) / count
            variance = _sums((x - mean) * (x - mean)) / count
            unbiased = variance * (count / ir.maximum(count - 1, 1))
        else:
            x = self.channels_last(image, scale, offset, *given)
            mean, variance = given
            unbiased = variance
        y = (x - mean) * (self.inverse_deviation(variance) * scale) + offset
        return [ir.cast(self.format.restore(y), image.dtype), mean, unbiased, mean, variance]

    def gradient(self, grad: Tensor | None, *unused: Any) -> list[Tensor | None]:
        """As in TensorFlow, nothing flows back from the moments."""
        if grad is None:
            return [None] * 5
        moments = self.outputs[3:5] if self.attrs["is_training"] else self.inputs[3:]
        kind = OP_TYPES[self.type.replace("Norm", "NormGrad")]
        op = kind.build(grad, *self.inputs[:2], *moments, *self.outputs[5:], **declared_attrs(self))
        return [*op.outputs[:3], None, None]


class FusedBatchNormV2(FusedBatchNorm):
    signature = "x: T, scale: U, offset: U, mean: U, variance: U -> T, U, U, U, U"
    allowed = _MIXED


class FusedBatchNormV3(FusedBatchNormV2):
    """The sixth output is room for cuDNN."""

    signature = FusedBatchNormV2.signature + ", U"

    def infer(self) -> list[StaticShape]:
        return [*super().infer(), None]

    def lower(self, image: ir.Value, scale: ir.Value, offset: ir.Value, *given: ir.Value) -> Any:
        return [*super().lower(image, scale, offset, *given), ir.constant(0, np.float32)]


class FusedBatchNormGrad(_Normalizing):
    signature = (
        "y_backprop: T, x: T, scale: T, reserve_space_1: T, reserve_space_2: T -> T, T, T, T, T"
    )

    def infer(self) -> list[StaticShape]:
        image, vector = self.static_shapes(*self.inputs[1:5])
        spare = (0,) if self.attrs["is_training"] else vector
        return [image, vector, vector, spare, spare]

    def lower(self, y_grad: ir.Value, image: ir.Value, *vectors: ir.Value) -> list[ir.Value]:
        scale, mean, variance = vectors[:3]
        grad = self.channels_last(y_grad)
        x = self.channels_last(image, scale, mean, variance)
        inverse = self.inverse_deviation(variance)
        offset_grad = _sums(grad)
        scale_grad = _sums(grad * (x - mean)) * inverse
        if self.attrs["is_training"]:
            count = ir.constant(ir.product(x.shape[:3]), np.float32)
            grad = grad - offset_grad / count - (x - mean) * (scale_grad * inverse / count)
        x_grad = ir.cast(self.format.restore(grad * (scale * inverse)), image.dtype)
        spare = ir.zeros([0] if self.attrs["is_training"] else scale.shape, scale.dtype)
        return [x_grad, scale_grad, offset_grad, spare, spare]

    def gradient(self, *grads: Any) -> list[Tensor | None]:
        """In training, this counts the moments as functions of `x`, and so gives them nothing."""
        axes = [0, *self.format.spatial_axes]

        def per_channel(vector: Tensor | None) -> Any:
            if vector is None:
                return 0.0
            return shaping.reshape(vector, self.format.shape(1, [1, 1], -1))

        def mean(image: Tensor) -> Tensor:
            return reductions.reduce_mean(image, axes, keepdims=True)

        dy, x = (elementwise.cast(image, dtypes.float32) for image in self.inputs[:2])
        scale, center, variance = map(per_channel, self.inputs[2:5])
        if self.attrs["is_training"]:
            center = mean(x)
            variance = mean(elementwise.square(x - center))
        inverse = elementwise.rsqrt(variance + self.attrs["epsilon"])
        normal = (x - center) * inverse

        def projected(image: Tensor) -> Tensor:
            if not self.attrs["is_training"]:
                return image
            return image - mean(image) - normal * mean(image * normal)

        for_x = 0 * x if grads[0] is None else elementwise.cast(grads[0], dtypes.float32)
        for_scale, for_offset = map(per_channel, grads[1:3])
        dy_grad = scale * inverse * projected(for_x) + for_scale * normal + for_offset
        overlap = inverse * for_x * projected(dy)
        x_grad = inverse * projected(for_scale * dy)
        if self.attrs["is_training"]:
            turned = for_x * mean(dy * normal) + dy * mean(for_x * normal)
            x_grad -= scale * inverse * (inverse * projected(turned) + normal * mean(overlap))
        images = [elementwise.cast(image, self.attrs["T"]) for image in (dy_grad, x_grad)]
        return [*images, reductions.reduce_sum(overlap, axes), *[None] * (len(self.inputs) - 3)]


class FusedBatchNormGradV2(FusedBatchNormGrad):
    signature = (
        "y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U"
        " -> T, U, U, U, U"
    )
    allowed = _MIXED


class FusedBatchNormGradV3(FusedBatchNormGradV2):
    signature = FusedBatchNormGradV2.signature.replace(" ->", ", reserve_space_3: U ->")


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    if is_training and (mean is not None or variance is not None):
        raise ValueError("In training, `mean` and `variance` must be None.")
    named = {"input": x, "scale": scale, "offset": offset}
    inputs = [convert_to_tensor(value, name=key) for key, value in named.items()]
    moments = [convert_to_tensor([]) if given is None else given for given in (mean, variance)]
    op = FusedBatchNormV3.build(
        *inputs,
        *moments,
        epsilon=max(float(epsilon), _LEAST_EPSILON),
        data_format=text(data_format),
        is_training=bool(is_training),
        name=name,
    )
    return tuple(op.outputs[:3])
