"""The layers of `tf.layers`, with the defaults and variable names of contrib and Slim."""

import functools
from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import as_list

from ...layers import classic, convolutional
from ..framework import add_arg_scope, model_variable
from .naming import activated, channel_order, model_scope
from .priors import xavier_initializer
from .utils import collect_named_outputs

_XAVIER, _ZEROS = xavier_initializer(), tf.zeros_initializer()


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
    with model_scope(scope, default_name, reuse, variables_collections) as opened:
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
        return activated(outputs, activation_fn, outputs_collections, opened.name)


@add_arg_scope
def fully_connected(inputs: Any, num_outputs: int, *args: Any, **kwargs: Any) -> Tensor:
    return _weighted(
        functools.partial(classic.Dense, num_outputs), "fully_connected", inputs, *args, **kwargs
    )


linear = functools.partial(fully_connected, activation_fn=None)
relu = functools.partial(fully_connected, activation_fn=tf.nn.relu)


def _convolution(name: str, *kinds: Any) -> Any:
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
            kind, num_outputs, kernel_size, stride, padding, channel_order(data_format), rate
        )
        return _weighted(layer, "Conv", inputs, *args, **kwargs)

    convolve.__name__ = name
    return add_arg_scope(convolve)


# These have TensorFlow's long names, which `repeat` and `stack` put into those of variables.
conv1d = _convolution("convolution1d", classic.Conv1D)
conv2d = _convolution("convolution2d", classic.Conv2D)
conv3d = _convolution("convolution3d", classic.Conv3D)
convolution = _convolution("convolution", classic.Conv1D, classic.Conv2D, classic.Conv3D)


@add_arg_scope
def convolution2d_transpose(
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
        classic.Conv2DTranspose,
        num_outputs,
        kernel_size,
        stride,
        padding,
        channel_order(data_format),
    )
    return _weighted(layer, "Conv2d_transpose", inputs, *args, **kwargs)


class _Depthwise(convolutional.DepthwiseConv2D, classic.Layer):
    pass


@add_arg_scope
def separable_convolution2d(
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
            "depth_multiplier": depth_multiplier,
            "data_format": channel_order(data_format),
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
    with model_scope(scope, "BiasAdd", reuse, variables_collections) as opened:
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
        return activated(outputs, activation_fn, outputs_collections, opened.name)


def _pooling(name: str, kind: Any, default_name: str) -> Any:
    def pool(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = "NHWC",
        outputs_collections: Any = None,
        scope: Any = None,
    ) -> Tensor:
        with tf.name_scope(scope, default_name, [inputs]) as opened:
            layer = kind(kernel_size, stride, padding, channel_order(data_format), _scope=opened)
            outputs = layer(tf.convert_to_tensor(inputs))
            return collect_named_outputs(outputs_collections, opened, outputs)

    pool.__name__ = name
    return add_arg_scope(pool)


max_pool2d = _pooling("max_pool2d", classic.MaxPooling2D, "MaxPool2D")
avg_pool2d = _pooling("avg_pool2d", classic.AveragePooling2D, "AvgPool2D")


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
        return collect_named_outputs(
            outputs_collections, opened.name, layer(tf.convert_to_tensor(inputs), is_training)
        )


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: Any = None) -> Tensor:
    with tf.name_scope(scope, "Flatten", [inputs]) as name:
        return collect_named_outputs(
            outputs_collections, name, classic.flatten(tf.convert_to_tensor(inputs))
        )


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
        return collect_named_outputs(
            outputs_collections, name, tf.one_hot(labels, num_classes, on_value, off_value)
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
    function = getattr(layer, "func", layer)
    label = scope or getattr(function, "__name__", default_name.lower())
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
        list(map(as_list, stack_args)),
        kwargs,
    )
