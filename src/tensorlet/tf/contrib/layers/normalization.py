"""The normalizations of contrib and Slim."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.branching import smart_cond

from ...layers import classic
from ...train.moving_averages import assign_moving_average
from ..framework import add_arg_scope
from .naming import activated, model_scope

_ZEROS, _ONES = tf.zeros_initializer(), tf.ones_initializer()


class _BatchNorm(classic.BatchNormalization):
    is_beta_first = is_debiased = False
    is_training = trains_parameters = True

    def add_scale_and_offset(self, shape: list[int]) -> None:
        """Programs that load weights from a list depend on the order."""
        self.beta = self.gamma = None
        wanted = {"beta": self.center, "gamma": self.scale}
        for name in ("beta", "gamma") if self.is_beta_first else ("gamma", "beta"):
            if wanted[name]:
                setattr(self, name, self.weight(name, shape, trainable=self.trains_parameters))

    def _follow(self, moving: Any, value: Tensor) -> Tensor:
        if not self.is_debiased or moving is not self.moving_mean:
            return super()._follow(moving, value)
        return smart_cond(
            self.is_training,
            lambda: assign_moving_average(moving, value, self.momentum),
            lambda: value,
        )


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm_decay: float = 0.99,
    **others: Any,
) -> Tensor:
    errors.reject("batch_norm", batch_weights=batch_weights)
    others |= {f"{name}_initializer": x for name, x in (param_initializers or {}).items()}
    others |= {f"{name}_regularizer": x for name, x in (param_regularizers or {}).items()}
    with model_scope(scope, "BatchNorm", reuse, variables_collections) as opened:
        x = tf.convert_to_tensor(inputs)
        # Rows count as images here, which makes their moving variance the unbiased one.
        is_flat = x.static_rank == 2 and fused is not False
        axis = 1 if data_format == "NCHW" and not is_flat else -1
        # For these cases TensorFlow has older code, which makes beta before gamma, and which
        # moves the statistics even if they are not `trainable`.
        is_old = is_flat or updates_collections != GraphKeys.UPDATE_OPS or zero_debias_moving_mean
        options = {
            "renorm_momentum": renorm_decay,
            "fused": fused,
            "trainable": trainable or is_old,
            "name": opened.name,
            "_scope": opened,
            "_reuse": reuse,
        }
        layer = _BatchNorm(axis, decay, epsilon, center, scale, **options, **others)
        layer.is_beta_first = is_old
        layer.is_debiased = zero_debias_moving_mean
        layer.is_training = is_training
        layer.trains_parameters = trainable
        if is_flat:
            outputs = layer(x[:, None, None], is_training)[:, 0, 0]
        else:
            outputs = layer(x, is_training)
        for update in layer.updates:
            tf.get_collection_ref(GraphKeys.UPDATE_OPS).remove(update)
            tf.add_to_collections(updates_collections or [], update)
        if updates_collections is None:
            with tf.control_dependencies(layer.updates):
                outputs = tf.identity(outputs)
        return activated(outputs, activation_fn, outputs_collections, opened.name)


def _standardized(
    x: Tensor, axes: list[int], shape: Any, parts: dict[str, Any], epsilon: float, trainable: bool
) -> Tensor:
    """`parts` has the initializers of `beta` and `gamma`, or None for one that is left out."""
    beta, gamma = (
        first and tf.get_variable(name, shape, x.dtype, first, trainable=trainable)
        for name, first in parts.items()
    )
    return tf.nn.batch_normalization(
        x, *tf.nn.moments(x, axes, keep_dims=True), beta, gamma, epsilon
    )


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Tensor:
    with model_scope(scope, "LayerNorm", reuse, variables_collections) as opened:
        x = tf.convert_to_tensor(inputs)
        parts = {"beta": _ZEROS if center else None, "gamma": _ONES if scale else None}
        axes = list(range(len(x.shape)))[begin_norm_axis:]
        outputs = _standardized(x, axes, x.shape[begin_params_axis:], parts, 1e-12, trainable)
        return activated(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    with model_scope(scope, "InstanceNorm", reuse, variables_collections) as opened:
        x = tf.convert_to_tensor(inputs)
        first = {"beta": _ZEROS, "gamma": _ONES} | (param_initializers or {})
        parts = {
            "beta": first["beta"] if center else None,
            "gamma": first["gamma"] if scale else None,
        }
        axes = list(range(1, len(x.shape) - 1))
        if data_format == "NCHW":
            x = tf.transpose(x, [0, *(axis + 1 for axis in axes), 1])
        outputs = _standardized(x, axes, x.shape[-1:], parts, epsilon, trainable)
        if data_format == "NCHW":
            outputs = tf.transpose(outputs, [0, len(axes) + 1, *axes])
        return activated(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Any = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Tensor:
    x = tf.convert_to_tensor(inputs)
    rank = len(x.shape)
    channels = int(x.shape[channels_axis])
    if channels % groups:
        raise ValueError(f"{channels} channels cannot be split into {groups} equal groups.")
    with model_scope(scope, "GroupNorm", reuse, variables_collections) as opened:
        axis = channels_axis % rank
        shape = tf.shape(x)
        split = [shape[:axis], [groups, channels // groups], shape[axis + 1 :]]
        grouped = tf.reshape(x, tf.concat(split, 0))
        axes = [axis + 1, *(a % rank + (a % rank > axis) for a in reduction_axes)]
        outputs = _standardized(grouped, axes, None, {"beta": None, "gamma": None}, epsilon, False)
        outputs = tf.reshape(outputs, shape)
        outputs.set_shape(x.shape)
        first = {"beta": _ZEROS, "gamma": _ONES} | (param_initializers or {})

        def parameter(name: str) -> Tensor:
            made = tf.get_variable(name, [channels], x.dtype, first[name], trainable=trainable)
            return tf.reshape(made, [channels] + [1] * (rank - axis - 1))

        beta = parameter("beta") if center else 0
        outputs = (outputs * parameter("gamma") if scale else outputs) + beta
        return activated(outputs, activation_fn, outputs_collections, opened.name)
