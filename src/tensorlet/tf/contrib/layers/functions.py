"""The layers of `tf.layers`, with the defaults and variable names of contrib and Slim."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.branching import smart_cond

from ...layers import classic, convolutional
from ...train.moving_averages import assign_moving_average
from ..framework import add_arg_scope, model_variable
from .priors import xavier_initializer
from .utils import collect_named_outputs

_XAVIER, _ZEROS, _ONES = xavier_initializer(), tf.zeros_initializer(), tf.ones_initializer()
_NAMES = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}


@contextmanager
def _model_scope(scope: Any, default_name: str, reuse: Any, collections: Any) -> Iterator[Any]:
    """A variable scope whose variables get Slim's names and collections."""

    def get(getter: Callable[..., Any], name: str, **options: Any) -> Any:
        prefix, slash, last = name.rpartition("/")
        if last.startswith(("biased", "local_step")):  # a moving average's own bookkeeping
            return getter(name, **options)
        last = _NAMES.get(last, last)
        own = collections.get(last) if isinstance(collections, dict) else collections
        keys = [
            *(options["collections"] or ()),
            *(own or ()),
            GraphKeys.GLOBAL_VARIABLES,
            GraphKeys.MODEL_VARIABLES,
        ]
        return getter(prefix + slash + last, **options | {"collections": keys})

    with tf.variable_scope(scope, default_name, reuse=reuse, custom_getter=get) as opened:
        yield opened


def _named(outputs: Tensor, collections: Any, alias: str) -> Tensor:
    return collect_named_outputs(collections, alias, outputs)


def _channels(data_format: str | None) -> str:
    return "channels_first" if data_format and data_format.startswith("NC") else "channels_last"


def _weighted(
    make_layer: Callable[..., Any],
    default_name: str,
    inputs: Any,
    activation_fn: Any = tf.nn.relu,
    normalizer_fn: Any = None,
    normalizer_params: Any = None,
    weights_initializer: Any = _XAVIER,
    weights_regularizer: Any = None,
    biases_initializer: Any = _ZEROS,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """The arguments from `activation_fn` on follow those of each layer that has weights."""
    with _model_scope(scope, default_name, reuse, variables_collections) as opened:
        layer = make_layer(
            use_bias=not normalizer_fn and biases_initializer is not None,
            kernel_initializer=weights_initializer,
            kernel_regularizer=weights_regularizer,
            bias_initializer=biases_initializer,
            bias_regularizer=biases_regularizer,
            trainable=trainable,
            name=opened.name,
            _scope=opened,
            _reuse=reuse,
        )
        outputs = layer(tf.convert_to_tensor(inputs))
        if normalizer_fn:
            outputs = normalizer_fn(outputs, **normalizer_params or {})
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


@add_arg_scope
def fully_connected(inputs: Any, num_outputs: int, *args: Any, **kwargs: Any) -> Tensor:
    return _weighted(
        functools.partial(classic.Dense, num_outputs), "fully_connected", inputs, *args, **kwargs
    )


linear = functools.partial(fully_connected, activation_fn=None)
relu = functools.partial(fully_connected, activation_fn=tf.nn.relu)


def _convolution(*kinds: Any) -> Any:
    """With several kinds of layer, the input's rank chooses."""

    def convolve(
        inputs: Any,
        num_outputs: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: str = "SAME",
        data_format: str | None = None,
        rate: Any = 1,
        *args: Any,
        **kwargs: Any,
    ) -> Tensor:
        kind = kinds[len(tf.convert_to_tensor(inputs).shape) - 3 if len(kinds) > 1 else 0]
        layer = functools.partial(
            kind, num_outputs, kernel_size, stride, padding, _channels(data_format), rate
        )
        return _weighted(layer, "Conv", inputs, *args, **kwargs)

    return add_arg_scope(convolve)


conv1d, conv2d, conv3d = map(_convolution, (classic.Conv1D, classic.Conv2D, classic.Conv3D))
convolution = _convolution(classic.Conv1D, classic.Conv2D, classic.Conv3D)


@add_arg_scope
def conv2d_transpose(
    inputs: Any,
    num_outputs: int,
    kernel_size: Any,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    layer = functools.partial(
        classic.Conv2DTranspose, num_outputs, kernel_size, stride, padding, _channels(data_format)
    )
    return _weighted(layer, "Conv2d_transpose", inputs, *args, **kwargs)


class _Depthwise(convolutional.DepthwiseConv2D, classic.Layer):
    pass


@add_arg_scope
def separable_conv2d(
    inputs: Any,
    num_outputs: int | None,
    kernel_size: Any,
    depth_multiplier: int = 1,
    stride: Any = 1,
    padding: str = "SAME",
    data_format: str = "NHWC",
    rate: Any = 1,
    *args: Any,
    pointwise_initializer: Any = None,
    **kwargs: Any,
) -> Tensor:
    """Without `num_outputs`, there is only the depthwise part."""

    def make_layer(kernel_initializer: Any, kernel_regularizer: Any, **options: Any) -> Any:
        options |= {
            "depthwise_initializer": kernel_initializer,
            "depthwise_regularizer": kernel_regularizer,
        }
        options |= {
            "depth_multiplier": depth_multiplier,
            "data_format": _channels(data_format),
            "dilation_rate": rate,
        }
        if num_outputs is None:
            return _Depthwise(kernel_size, stride, padding, **options)
        options |= {
            "pointwise_initializer": pointwise_initializer or kernel_initializer,
            "pointwise_regularizer": kernel_regularizer,
        }
        return classic.SeparableConv2D(num_outputs, kernel_size, stride, padding, **options)

    return _weighted(make_layer, "SeparableConv2d", inputs, *args, **kwargs)


@add_arg_scope
def bias_add(
    inputs: Any,
    activation_fn: Any = None,
    initializer: Any = _ZEROS,
    regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    with _model_scope(scope, "BiasAdd", reuse, variables_collections) as opened:
        x = tf.convert_to_tensor(inputs)
        biases = tf.get_variable(
            "biases",
            [x.shape[1 if data_format == "NCHW" else -1]],
            x.dtype,
            initializer,
            regularizer,
            trainable,
        )
        outputs = tf.nn.bias_add(x, biases, data_format)
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


class _BatchNorm(classic.BatchNormalization):
    is_beta_first = is_debiased = False
    is_training = True

    def add_scale_and_offset(self, shape: list[int]) -> None:
        """Programs that load weights from a list depend on the order."""
        if not self.is_beta_first:
            return super().add_scale_and_offset(shape)
        self.beta = self.weight("beta", shape) if self.center else None
        self.gamma = self.weight("gamma", shape) if self.scale else None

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
    **others: Any,
) -> Tensor:
    errors.reject("batch_norm", batch_weights=batch_weights)
    others |= {f"{name}_initializer": x for name, x in (param_initializers or {}).items()}
    others |= {f"{name}_regularizer": x for name, x in (param_regularizers or {}).items()}
    with _model_scope(scope, "BatchNorm", reuse, variables_collections) as opened:
        x, axis = tf.convert_to_tensor(inputs), 1 if data_format == "NCHW" else -1
        # Rows count as images here, which makes their moving variance the unbiased one.
        is_flat = x.static_rank == 2 and fused is not False
        options = {
            "fused": fused,
            "trainable": trainable,
            "name": opened.name,
            "_scope": opened,
            "_reuse": reuse,
        }
        layer = _BatchNorm(
            -1 if is_flat else axis, decay, epsilon, center, scale, **options, **others
        )
        layer.is_debiased, layer.is_training = zero_debias_moving_mean, is_training
        layer.is_beta_first = (
            is_flat or updates_collections != GraphKeys.UPDATE_OPS or zero_debias_moving_mean
        )
        outputs = (
            layer(x[:, None, None], is_training)[:, 0, 0] if is_flat else layer(x, is_training)
        )
        for update in layer.updates:
            tf.get_collection_ref(GraphKeys.UPDATE_OPS).remove(update)
            tf.add_to_collections(updates_collections or [], update)
        with tf.control_dependencies(layer.updates if updates_collections is None else []):
            outputs = tf.identity(outputs)
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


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
    with _model_scope(scope, "LayerNorm", reuse, variables_collections) as opened:
        x, parts = (
            tf.convert_to_tensor(inputs),
            {"beta": _ZEROS if center else None, "gamma": _ONES if scale else None},
        )
        axes = list(range(len(x.shape)))[begin_norm_axis:]
        outputs = _standardized(x, axes, x.shape[begin_params_axis:], parts, 1e-12, trainable)
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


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
    with _model_scope(scope, "InstanceNorm", reuse, variables_collections) as opened:
        x, first = (
            tf.convert_to_tensor(inputs),
            {"beta": _ZEROS, "gamma": _ONES} | (param_initializers or {}),
        )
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
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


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
    rank, channels = len(x.shape), int(x.shape[channels_axis])
    if channels % groups:
        raise ValueError(f"{channels} channels cannot be split into {groups} equal groups.")
    with _model_scope(scope, "GroupNorm", reuse, variables_collections) as opened:
        axis, shape = channels_axis % rank, tf.shape(x)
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
        return _named(
            activation_fn(outputs) if activation_fn else outputs, outputs_collections, opened.name
        )


def _pooling(kind: Any, default_name: str) -> Any:
    def pool(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = "NHWC",
        outputs_collections: Any = None,
        scope: Any = None,
    ) -> Tensor:
        with tf.name_scope(scope, default_name, [inputs]) as name:
            layer = kind(kernel_size, stride, padding, _channels(data_format), _scope=name)
            return _named(layer(tf.convert_to_tensor(inputs)), outputs_collections, name)

    return add_arg_scope(pool)


max_pool2d, avg_pool2d = (
    _pooling(classic.MaxPooling2D, "MaxPool2D"),
    _pooling(classic.AveragePooling2D, "AvgPool2D"),
)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Tensor:
    with tf.variable_scope(scope, "Dropout", [inputs]) as opened:
        layer = classic.Dropout(1 - keep_prob, noise_shape, seed, name=opened.name, _scope=opened)
        return _named(
            layer(tf.convert_to_tensor(inputs), is_training), outputs_collections, opened.name
        )


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: Any = None) -> Tensor:
    with tf.name_scope(scope, "Flatten", [inputs]) as name:
        return _named(classic.flatten(tf.convert_to_tensor(inputs)), outputs_collections, name)


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Tensor:
    with tf.variable_scope(scope, "softmax", [logits]):
        return tf.nn.softmax(logits)


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: int,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    with tf.name_scope(scope, "OneHotEncoding", [labels]) as name:
        return _named(
            tf.one_hot(labels, num_classes, on_value, off_value), outputs_collections, name
        )


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", [vocab_size, embed_dim], None, initializer, regularizer, trainable
        )
        return tf.nn.embedding_lookup(table, ids)


def _chain(
    default_name: str,
    inputs: Any,
    layer: Callable[..., Tensor],
    arguments: list[Any],
    options: dict[str, Any],
) -> Tensor:
    scope = options.pop("scope", None)
    function = inspect.unwrap(getattr(layer, "func", layer))
    label = (
        scope
        or {conv2d: "convolution2d"}.get(layer)
        or getattr(function, "__name__", default_name.lower())
    )
    with tf.variable_scope(scope, default_name, [inputs]):
        for number, given in enumerate(arguments, 1):
            inputs = layer(inputs, *given, **options, scope=f"{label}_{number}")
        return inputs


def repeat(
    inputs: Any, repetitions: int, layer: Callable[..., Tensor], *args: Any, **kwargs: Any
) -> Tensor:
    return _chain("Repeat", inputs, layer, [args] * repetitions, kwargs)


def stack(inputs: Any, layer: Callable[..., Tensor], stack_args: Any, **kwargs: Any) -> Tensor:
    return _chain(
        "Stack",
        inputs,
        layer,
        [x if isinstance(x, list | tuple) else [x] for x in stack_args],
        kwargs,
    )
