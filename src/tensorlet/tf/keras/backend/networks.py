"""The backend's cross-entropies and other parts of networks."""

from typing import Any

from tensorlet import tf

from ..settings import epsilon, is_channels_first
from ..state import seed_or_drawn


def _logits_of(output: Any, activation: str) -> Any:
    """What went into the activation, if it made `output`: that gives a loss without rounding."""
    op = output.op
    while op.type == "Identity":
        op = op.inputs[0].op
    return op.inputs[0] if op.type == activation else None


def _clipped(x: Any) -> Any:
    return tf.clip_by_value(x, epsilon(), 1 - epsilon())


def categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Any:
    output = tf.convert_to_tensor(output)
    logits = output if from_logits else _logits_of(output, "Softmax")
    if logits is not None:
        return tf.nn.softmax_cross_entropy_with_logits_v2(labels=target, logits=logits, axis=axis)
    shares = _clipped(output / tf.reduce_sum(output, axis, True))
    return -tf.reduce_sum(target * tf.log(shares), axis)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Any:
    output = tf.convert_to_tensor(output)
    logits = output if from_logits else _logits_of(output, "Softmax")
    logits = tf.log(_clipped(output)) if logits is None else logits
    rank = len(logits.shape)
    if axis % rank != rank - 1:
        logits = tf.transpose(logits, [*(i for i in range(rank) if i != axis % rank), axis % rank])
    labels = tf.reshape(tf.cast(target, tf.int64), tf.shape(logits)[:-1])
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Any:
    output = tf.convert_to_tensor(output)
    logits = output if from_logits else _logits_of(output, "Sigmoid")
    if logits is not None:
        return tf.nn.sigmoid_cross_entropy_with_logits(labels=target, logits=logits)
    p = _clipped(output)
    return -(target * tf.log(p + epsilon()) + (1 - target) * tf.log(1 - p + epsilon()))


def softmax(x: Any, axis: int = -1) -> Any:
    return tf.nn.softmax(x, axis)


def dropout(x: Any, level: Any, noise_shape: Any = None, seed: Any = None) -> Any:
    return tf.nn.dropout(x, rate=level, noise_shape=noise_shape, seed=seed_or_drawn(seed))


def in_top_k(predictions: Any, targets: Any, k: int) -> Any:
    return tf.nn.in_top_k(predictions, targets, k)


def _layout(data_format: str | None) -> str:
    return "NCHW" if is_channels_first(data_format) else "NHWC"


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Any:
    if len(bias.shape) == 1:
        return tf.nn.bias_add(x, bias, _layout(data_format))
    if is_channels_first(data_format):
        # Keras only reshapes such a bias, where a transposition might be expected.
        *spatial, channels = bias.shape.as_list()
        bias = tf.reshape(bias, [channels, *spatial])
    return x + bias


def conv2d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Any:
    layout = _layout(data_format)
    return tf.nn.convolution(x, kernel, padding.upper(), strides, dilation_rate, None, layout)


def pool2d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Any:
    if pool_mode not in ("max", "avg"):
        raise ValueError(f"pool_mode must be 'max' or 'avg', not {pool_mode!r}.")
    pool = tf.nn.max_pool if pool_mode == "max" else tf.nn.avg_pool
    return pool(x, list(pool_size), list(strides), padding.upper(), _layout(data_format))
