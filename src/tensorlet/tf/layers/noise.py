"""Layers that disturb their inputs in training, and pass them on otherwise."""

import math
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Operand, Tensor
from tensorlet.ops.control.branching import smart_cond

from ..keras.state import seed_or_drawn
from .base import training_or_phase
from .declared import Declared
from .spatial import Spatial

# What SELU gives for very negative inputs.
_SELU_FLOOR = -1.6732632423543772 * 1.0507009873554805


class Noise(Declared):
    supports_masking = True

    def call(self, inputs: Any, training: Any = None) -> Tensor:
        return smart_cond(
            training_or_phase(training), lambda: self.disturb(inputs), lambda: tf.identity(inputs)
        )

    def disturb(self, x: Tensor) -> Tensor:
        raise NotImplementedError


class Dropout(Noise):
    rate: Any
    noise_shape: Any = None
    seed: int | None = None

    def disturb(self, x: Tensor) -> Tensor:
        shape = self.mask_shape()
        if shape is not None and not isinstance(shape, Operand):
            sizes = tf.shape(x)
            shape = tf.convert_to_tensor(
                [sizes[i] if n is None else n for i, n in enumerate(shape)]
            )
        return tf.nn.dropout(x, noise_shape=shape, seed=self.seed, rate=self.rate)

    def mask_shape(self) -> Any:
        return self.noise_shape


class SpatialDropout(Spatial, Dropout):
    """Drops whole channels."""

    arguments = ("rate", "data_format", "noise_shape", "seed")
    unlisted = ("data_format",)

    def mask_shape(self) -> Any:
        return self.arranged(None, [1] * self.rank, None)


class SpatialDropout1D(SpatialDropout):
    rank = 1
    data_format = "channels_last"


class SpatialDropout2D(SpatialDropout):
    rank = 2


class SpatialDropout3D(SpatialDropout):
    rank = 3


class GaussianNoise(Noise):
    stddev: float

    def disturb(self, x: Tensor) -> Tensor:
        return x + tf.random_normal(tf.shape(x), 0.0, self.stddev, x.dtype, seed_or_drawn())


class GaussianDropout(Noise):
    rate: float

    def disturb(self, x: Tensor) -> Tensor:
        if not 0 < self.rate < 1:
            return tf.identity(x)
        stddev = math.sqrt(self.rate / (1 - self.rate))
        return x * tf.random_normal(tf.shape(x), 1.0, stddev, x.dtype, seed_or_drawn())


class AlphaDropout(Dropout):
    """Keeps the mean at 0 and the variance at 1."""

    unlisted = ("noise_shape", "seed")

    def disturb(self, x: Tensor) -> Tensor:
        if not 0 < self.rate < 1:
            return tf.identity(x)
        shape = tf.shape(x) if self.noise_shape is None else self.noise_shape
        draws = tf.random_uniform(shape, seed=seed_or_drawn(self.seed))
        kept = tf.cast(draws >= self.rate, x.dtype)
        scale = 1 / math.sqrt((1 - self.rate) * (1 + self.rate * _SELU_FLOOR**2))
        return scale * (x * kept + _SELU_FLOOR * (1 - kept)) - scale * _SELU_FLOOR * self.rate
