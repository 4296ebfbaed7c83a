"""Pooling, over windows or over all positions."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .spatial import Spatial, padding_among


class Pooling(Spatial):
    pool_size: Any = 2
    strides: Any = None
    padding: str = "valid"
    data_format: Any = None

    function = "max_pool"

    def settle(self) -> None:
        super().settle()
        self.pool_size = self.per_axis("pool_size")
        self.strides = self.pool_size if self.strides is None else self.per_axis("strides")
        self.padding = padding_among(self.padding, "valid", "same")

    def call(self, inputs: Any) -> Tensor:
        if self.rank > 1:
            return self._pool(inputs, self.pool_size, self.strides)
        axis = self.spatial_axes[0] + 1
        pooled = self._pool(tf.expand_dims(inputs, axis), (*self.pool_size, 1), (*self.strides, 1))
        return tf.squeeze(pooled, [axis])

    def _pool(self, x: Tensor, window: tuple[int, ...], strides: tuple[int, ...]) -> Tensor:
        pool = getattr(tf.nn, f"{self.function}3d" if self.rank == 3 else self.function)
        sizes = self.arranged(1, window, 1), self.arranged(1, strides, 1)
        return pool(x, *sizes, self.padding.upper(), self.layout(len(window)))


class MaxPooling1D(Pooling):
    rank = 1
    data_format = "channels_last"


class MaxPooling2D(Pooling):
    rank = 2


class MaxPooling3D(Pooling):
    rank = 3


class AveragePooling1D(Pooling):
    rank = 1
    function = "avg_pool"
    data_format = "channels_last"


class AveragePooling2D(Pooling):
    rank = 2
    function = "avg_pool"


class AveragePooling3D(Pooling):
    rank = 3
    function = "avg_pool"


class GlobalPooling(Spatial):
    data_format: Any = None

    function = "reduce_max"

    def call(self, inputs: Any) -> Tensor:
        return getattr(tf, self.function)(inputs, self.spatial_axes)


class GlobalMaxPooling1D(GlobalPooling):
    rank = 1
    data_format = "channels_last"


class GlobalMaxPooling2D(GlobalPooling):
    rank = 2


class GlobalMaxPooling3D(GlobalPooling):
    rank = 3


class GlobalAveragePooling1D(GlobalPooling):
    rank = 1
    function = "reduce_mean"
    data_format = "channels_last"
    supports_masking = True

    def call(self, inputs: Any, mask: Any = None) -> Tensor:
        if mask is None:
            return super().call(inputs)
        kept = tf.expand_dims(tf.cast(mask, inputs.dtype), self.channel_axis)
        axes = self.spatial_axes
        return tf.reduce_sum(inputs * kept, axes) / tf.reduce_sum(kept, axes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None


class GlobalAveragePooling2D(GlobalPooling):
    rank = 2
    function = "reduce_mean"


class GlobalAveragePooling3D(GlobalPooling):
    rank = 3
    function = "reduce_mean"
