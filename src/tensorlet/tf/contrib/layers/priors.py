"""The initializers and regularizers of `tf.contrib.layers`."""

from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph import dtypes

from ...initializers import TRUNCATED_STDDEV, VarianceScaling

__all__ = [
    "apply_regularization",
    "l1_l2_regularizer",
    "l1_regularizer",
    "l2_regularizer",
    "sum_regularizer",
    "variance_scaling_initializer",
    "xavier_initializer",
    "xavier_initializer_conv2d",
]

Regularizer = Callable[[Any], Any]


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> VarianceScaling:
    if uniform:
        return VarianceScaling(factor, mode.lower(), "uniform", seed, dtype)
    # Contrib makes up for the truncation with a round 1.3, in place of the exact factor.
    scale = factor * 1.3 * TRUNCATED_STDDEV**2
    return VarianceScaling(scale, mode.lower(), "truncated_normal", seed, dtype)


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> VarianceScaling:
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer


def _scaled(measure: Regularizer, scale: Any, scope: str) -> Regularizer:
    if isinstance(scale, int) or (isinstance(scale, float) and scale < 0):
        raise ValueError(f"A regularizer's scale must be a float of 0 or more, not {scale!r}.")

    def regularize(weights: Any, name: str | None = None) -> Any:
        if isinstance(scale, float) and scale == 0:
            return None
        with tf.name_scope(scope, values=[weights]) as name:
            factor = tf.convert_to_tensor(scale, weights.dtype.base_dtype, "scale")
            return tf.multiply(factor, measure(weights), name)

    return regularize


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    return _scaled(lambda weights: tf.reduce_sum(tf.abs(weights)), scale, scope or "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    return _scaled(tf.nn.l2_loss, scale, scope or "l2_regularizer")


def l1_l2_regularizer(
    scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None
) -> Regularizer:
    return sum_regularizer(
        [l1_regularizer(scale_l1), l2_regularizer(scale_l2)], scope or "l1_l2_regularizer"
    )


def sum_regularizer(regularizer_list: Any, scope: str | None = None) -> Regularizer:
    def regularize(weights: Any) -> Any:
        with tf.name_scope(scope, "sum_regularizer", [weights]) as name:
            penalties = [x for f in regularizer_list if f and (x := f(weights)) is not None]
            return tf.add_n(penalties, name) if penalties else None

    return regularize


def apply_regularization(regularizer: Regularizer, weights_list: Any = None) -> Any:
    weights = weights_list or tf.get_collection(tf.GraphKeys.WEIGHTS)
    if not weights:
        raise ValueError("No weights to regularize.")
    with tf.name_scope("get_regularization_penalty", values=weights) as name:
        total = tf.add_n(
            [tf.constant(0.0) if x is None else x for x in map(regularizer, weights)], name
        )
    tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, total)
    return total
