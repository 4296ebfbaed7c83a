"""Layers that only move, repeat, pad or drop values."""

import math
from typing import Any

from tensorlet import tf
from tensorlet.graph import shapes
from tensorlet.graph.tensor import Tensor

from .calls import InputSpec
from .declared import Declared
from .spatial import Spatial, repeated


class Flatten(Spatial):
    data_format: Any = None

    rank = 0

    def settle(self) -> None:
        super().settle()
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Tensor:
        if self.channel_axis == 1 and len(inputs.shape) > 1:
            inputs = tf.transpose(inputs, [0, *range(2, len(inputs.shape)), 1])
        batch = inputs.shape[0].value
        outputs = tf.reshape(inputs, (batch or tf.shape(inputs)[0], -1))
        outputs.set_shape([batch, inputs.shape[1:].num_elements()])
        return outputs


class Reshape(Declared):
    target_shape: Any

    def settle(self) -> None:
        self.target_shape = tuple(map(int, self.target_shape))

    def call(self, inputs: Any) -> Tensor:
        outputs = tf.reshape(inputs, (tf.shape(inputs)[0], *self.target_shape))
        if (count := shapes.count(inputs.shape[1:].sizes)) is not None:
            given = abs(math.prod(self.target_shape))
            sizes = [count // max(given, 1) if size < 0 else size for size in self.target_shape]
            if math.prod(sizes) != count:
                raise ValueError(f"Cannot reshape {inputs.shape[1:]} to {self.target_shape}.")
            outputs.set_shape([inputs.shape[0], *sizes])
        return outputs


class Permute(Declared):
    dims: Any

    def settle(self) -> None:
        self.dims = tuple(self.dims)
        if sorted(self.dims) != list(range(1, len(self.dims) + 1)):
            raise ValueError(f"`dims` must list each axis once, from 1 on, but is {self.dims}.")
        self.input_spec = InputSpec(ndim=len(self.dims) + 1)

    def call(self, inputs: Any) -> Tensor:
        return tf.transpose(inputs, (0, *self.dims))


class RepeatVector(Declared):
    n: int

    input_spec = InputSpec(ndim=2)

    def call(self, inputs: Any) -> Tensor:
        return tf.tile(tf.expand_dims(inputs, 1), tf.stack([1, self.n, 1]))


class _Bordered(Spatial):
    """Its first argument gives the widths before and after each spatial axis."""

    def settle(self) -> None:
        super().settle()
        name = self.arguments[0]
        widths = getattr(self, name)
        if self.rank == 1 or not hasattr(widths, "__len__"):
            widths = [widths] * self.rank
        if len(widths) != self.rank:
            raise ValueError(f"`{name}` must be given for {self.rank} axes, but is {widths}.")
        self.borders = tuple(repeated(pair, 2, name) for pair in widths)
        setattr(self, name, self.borders[0] if self.rank == 1 else self.borders)


class ZeroPadding(_Bordered):
    padding: Any = 1
    data_format: Any = None

    def call(self, inputs: Any) -> Tensor:
        return tf.pad(inputs, self.arranged((0, 0), self.borders, (0, 0)))


class ZeroPadding1D(ZeroPadding):
    rank = 1
    data_format = "channels_last"
    unlisted = ("data_format",)


class ZeroPadding2D(ZeroPadding):
    rank = 2


class ZeroPadding3D(ZeroPadding):
    rank = 3


class Cropping(_Bordered):
    cropping: Any = 1
    data_format: Any = None

    def call(self, inputs: Any) -> Tensor:
        kept = [slice(before, -after or None) for before, after in self.borders]
        return inputs[tuple(self.arranged(slice(None), kept, slice(None)))]


class Cropping1D(Cropping):
    rank = 1
    data_format = "channels_last"
    unlisted = ("data_format",)


class Cropping2D(Cropping):
    rank = 2
    cropping = 0


class Cropping3D(Cropping):
    rank = 3


class UpSampling(Spatial):
    size: Any = 2
    data_format: Any = None

    def settle(self) -> None:
        super().settle()
        self.factors = self.per_axis("size")
        self.size = self.factors[0] if self.rank == 1 else self.factors

    def call(self, inputs: Any) -> Tensor:
        for axis, factor in zip(self.spatial_axes, self.factors, strict=True):
            inputs = tf.keras.backend.repeat_elements(inputs, factor, axis)
        return inputs


class UpSampling1D(UpSampling):
    rank = 1
    data_format = "channels_last"
    unlisted = ("data_format",)


class UpSampling2D(UpSampling):
    size: Any
    data_format: Any
    interpolation: str = "nearest"

    rank = 2

    def call(self, inputs: Any) -> Tensor:
        resize = tf.keras.backend.resize_images
        return resize(inputs, *self.factors, self.data_format, self.interpolation)


class UpSampling3D(UpSampling):
    rank = 3
