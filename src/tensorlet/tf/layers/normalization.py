"""Batch and layer normalisation."""

from functools import partial
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.branching import smart_cond, smart_constant_value

from .base import training_or_phase
from .calls import InputSpec
from .declared import Declared, known_size

# TensorFlow's batch normalization has this many more nodes, whose count seeds random ops. The keys
# say whether it is fused, and whether it trains, which is None if a run decides that.
_UNMADE_NODES: dict[tuple[Any, Any], int] = {
    (False, None): 21,
    (True, None): 7,
    (True, True): 3,
    (True, False): 1,
}


class _Normalization(Declared):
    arguments: tuple[str, ...] = ()
    axis: Any = -1
    epsilon: float = 1e-3
    center: bool = True
    scale: bool = True
    beta_initializer: Any = "zeros"
    gamma_initializer: Any = "ones"
    beta_regularizer: Any = None
    gamma_regularizer: Any = None
    beta_constraint: Any = None
    gamma_constraint: Any = None

    supports_masking = True

    def _measure(self, input_shape: Any) -> list[int]:
        """Settles the axes, and gives their sizes."""
        rank = len(input_shape)
        self.axis = [axis + rank if axis < 0 else axis for axis in nest.flatten(self.axis)]
        if len(set(self.axis) & set(range(rank))) < len(self.axis):
            raise ValueError(f"Layer {self.name} cannot use axes {self.axis} of {input_shape}.")
        sizes = {axis: known_size(self, input_shape, axis) for axis in self.axis}
        self.input_spec = InputSpec(ndim=rank, axes=sizes)
        self.spread_shape = [sizes.get(axis, 1) for axis in range(rank)]
        return list(sizes.values())

    def add_scale_and_offset(self, shape: list[int]) -> None:
        self.gamma = self.weight("gamma", shape) if self.scale else None
        self.beta = self.weight("beta", shape) if self.center else None

    def _spread(self, x: Any) -> Any:
        """A parameter or statistic, shaped to broadcast against the inputs."""
        rank = len(self.spread_shape)
        if x is None or len(x.shape) == rank or self.axis == [rank - 1]:
            return x
        return tf.reshape(x, self.spread_shape)


class LayerNormalization(_Normalization):
    arguments = tuple(_Normalization.__annotations__)

    def build(self, input_shape: Any) -> None:
        self.add_scale_and_offset(self._measure(input_shape))
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        mean, variance = tf.nn.moments(inputs, self.axis, keep_dims=True)
        scale, offset = self._spread(self.gamma), self._spread(self.beta)
        return tf.nn.batch_normalization(inputs, mean, variance, offset, scale, self.epsilon)


class BatchNormalization(_Normalization):
    """As in TensorFlow, the moving variance is the unbiased one only where the layer is `fused`."""

    axis: Any
    momentum: Any = 0.99
    epsilon: float
    center: bool
    scale: bool
    beta_initializer: Any
    gamma_initializer: Any
    moving_mean_initializer: Any = "zeros"
    moving_variance_initializer: Any = "ones"
    beta_regularizer: Any
    gamma_regularizer: Any
    beta_constraint: Any
    gamma_constraint: Any
    renorm: bool = False
    renorm_clipping: Any = None
    renorm_momentum: float = 0.99
    fused: bool | None = None
    virtual_batch_size: int | None = None
    adjustment: Any = None

    unlisted = (
        *("renorm", "renorm_clipping", "renorm_momentum"),
        *("fused", "virtual_batch_size", "adjustment"),
    )

    def settle(self) -> None:
        errors.reject(
            "batch normalization",
            renorm=self.renorm,
            virtual_batch_size=self.virtual_batch_size,
            adjustment=self.adjustment,
        )

    def build(self, input_shape: Any) -> None:
        sizes = self._measure(input_shape)
        shape = sizes if len(sizes) == 1 else self.spread_shape
        self.fused = self.fused is not False and len(input_shape) == 4 and self.axis in ([1], [3])
        self.add_scale_and_offset(shape)
        if self.fused:
            self._scale = self.gamma if self.scale else tf.constant(1, self.dtype, shape)
            self._offset = self.beta if self.center else tf.constant(0, self.dtype, shape)
        self.moving_mean = self.weight("moving_mean", shape, trainable=False)
        self.moving_variance = self.weight("moving_variance", shape, trainable=False)
        self.built = True

    def call(self, inputs: Any, training: Any = None) -> Tensor:
        training = training_or_phase(training)
        normalize = self._fused if self.fused else self._plain
        outputs, mean, variance = normalize(inputs, training)
        known = smart_constant_value(training)
        outputs.graph.node_count += _UNMADE_NODES.get((self.fused, known), 0)
        if known in (None, True):
            # Outside training these statistics are the moving ones, so nothing moves.
            for moving, value in (self.moving_mean, mean), (self.moving_variance, variance):
                self.add_update(partial(self._follow, moving, value), inputs)
        outputs.set_shape(inputs.shape)
        return outputs

    def _fused(self, x: Tensor, training: Any) -> Any:
        layout = "NCHW" if self.axis == [1] else "NHWC"
        normalize = partial(
            tf.nn.fused_batch_norm,
            *(x, self._scale, self._offset),
            epsilon=self.epsilon,
            data_format=layout,
        )

        def infer() -> tuple[Tensor, ...]:
            moving = tuple(map(tf.convert_to_tensor, (self.moving_mean, self.moving_variance)))
            return normalize(*moving, is_training=False)[0], *moving

        return smart_cond(training, lambda: tuple(normalize()), infer)

    def _plain(self, x: Tensor, training: Any) -> Any:
        scale, offset = self._spread(self.gamma), self._spread(self.beta)
        others = [axis for axis in range(len(x.shape)) if axis not in self.axis]
        mean, variance = smart_cond(
            training,
            lambda: tf.nn.moments(x, others, keep_dims=len(self.axis) > 1),
            lambda: tuple(map(tf.convert_to_tensor, (self.moving_mean, self.moving_variance))),
        )
        statistics = self._spread(mean), self._spread(variance)
        return (
            tf.nn.batch_normalization(x, *statistics, offset, scale, self.epsilon),
            mean,
            variance,
        )

    def _follow(self, moving: Any, value: Tensor) -> Tensor:
        with tf.name_scope("AssignMovingAvg") as scope:
            rate = tf.cast(tf.convert_to_tensor(1.0 - self.momentum, name="decay"), value.dtype)
            return tf.assign_sub(moving, (moving - value) * rate, name=scope)
