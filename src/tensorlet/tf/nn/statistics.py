"""Moments and other statistics of a tensor."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import either


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "zero_fraction", [value]):
        x = tf.convert_to_tensor(value, name="value")
        return tf.reduce_mean(
            tf.cast(tf.equal(x, tf.zeros([], x.dtype)), tf.float32), name="fraction"
        )


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: Any = None,
    name: str | None = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor, Tensor, Any]:
    with tf.name_scope(name, "sufficient_statistics", [x, shift]):
        x = tf.convert_to_tensor(x, name="x")
        keep = either(keepdims=keepdims, keep_dims=keep_dims)
        count = tf.cast(tf.reduce_prod(tf.gather(tf.shape(x), list(axes))), x.dtype)
        x = x if shift is None else x - shift
        return count, tf.reduce_sum(x, axes, keep), tf.reduce_sum(x * x, axes, keep), shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    with tf.name_scope(name, "normalize", [counts, mean_ss, variance_ss]):
        mean = tf.divide(mean_ss, counts)
        return mean if shift is None else mean + shift, variance_ss / counts - mean * mean


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: str | None = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Tensor, ...]:
    with tf.name_scope(name, "weighted_moments", [x, frequency_weights]):
        x = tf.convert_to_tensor(x, name="x")
        weights = tf.cast(frequency_weights, x.dtype) + tf.zeros_like(x)
        weights /= tf.reduce_sum(weights, axes, keepdims=True)
        mean = tf.reduce_sum(weights * x, axes, keepdims=True)
        moments = mean, tf.reduce_sum(weights * tf.square(x - mean), axes, keepdims=True)
        if either(keepdims=keepdims, keep_dims=keep_dims):
            return moments
        return tuple(tf.squeeze(moment, axes) for moment in moments)
