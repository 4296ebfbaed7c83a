"""Losses as functions, which give a value for each example."""

import functools
from typing import Any

from tensorlet import tf

from .. import backend
from ..backend import networks


def _on_tensors(function: Any) -> Any:
    @functools.wraps(function)
    def loss(y_true: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        y_pred = tf.convert_to_tensor(y_pred)
        return function(tf.cast(y_true, y_pred.dtype), y_pred, *args, **kwargs)

    return loss


def _floored(x: Any) -> Any:
    return tf.maximum(x, backend.epsilon())


@_on_tensors
def mean_squared_error(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(tf.squared_difference(y_pred, y_true), -1)


@_on_tensors
def mean_absolute_error(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(tf.abs(y_pred - y_true), -1)


@_on_tensors
def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Any:
    return 100 * tf.reduce_mean(tf.abs(y_true - y_pred) / _floored(tf.abs(y_true)), -1)


@_on_tensors
def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Any:
    return mean_squared_error(tf.log(_floored(y_true) + 1), tf.log(_floored(y_pred) + 1))


def _shortfall(y_true: Any, y_pred: Any) -> Any:
    is_binary = tf.reduce_all(tf.equal(y_true, 0) | tf.equal(y_true, 1))
    return tf.maximum(1 - tf.where_v2(is_binary, 2 * y_true - 1, y_true) * y_pred, 0)


@_on_tensors
def hinge(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(_shortfall(y_true, y_pred), -1)


@_on_tensors
def squared_hinge(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(tf.square(_shortfall(y_true, y_pred)), -1)


@_on_tensors
def categorical_hinge(y_true: Any, y_pred: Any) -> Any:
    lead = tf.reduce_sum(y_true * y_pred, -1) - tf.reduce_max((1 - y_true) * y_pred, -1)
    return tf.nn.relu(1 - lead)


@_on_tensors
def huber_loss(y_true: Any, y_pred: Any, delta: float = 1.0) -> Any:
    distance = tf.abs(y_pred - y_true)
    near = tf.minimum(distance, delta)
    return 0.5 * near * near + delta * (distance - near)


@_on_tensors
def logcosh(y_true: Any, y_pred: Any) -> Any:
    x = y_pred - y_true
    return tf.reduce_mean(x + tf.nn.softplus(-2 * x) - tf.log(tf.cast(2.0, x.dtype)), -1)


def _smoothed(y_true: Any, amount: Any, classes: Any) -> Any:
    if not backend.is_tensor(amount) and not amount:
        return y_true
    return y_true * (1 - amount) + amount / tf.cast(classes, y_true.dtype)


@_on_tensors
def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0
) -> Any:
    y_true = _smoothed(y_true, label_smoothing, tf.shape(y_true)[-1])
    return networks.categorical_crossentropy(y_true, y_pred, from_logits)


def sparse_categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, axis: int = -1
) -> Any:
    return networks.sparse_categorical_crossentropy(y_true, y_pred, from_logits, axis)


@_on_tensors
def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0
) -> Any:
    y_true = _smoothed(y_true, label_smoothing, 2)
    return tf.reduce_mean(networks.binary_crossentropy(y_true, y_pred, from_logits), -1)


@_on_tensors
def kullback_leibler_divergence(y_true: Any, y_pred: Any) -> Any:
    p, q = (tf.clip_by_value(y, backend.epsilon(), 1) for y in (y_true, y_pred))
    return tf.reduce_sum(p * tf.log(p / q), -1)


@_on_tensors
def poisson(y_true: Any, y_pred: Any) -> Any:
    return tf.reduce_mean(y_pred - y_true * tf.log(y_pred + backend.epsilon()), -1)


@_on_tensors
def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    return tf.reduce_sum(tf.nn.l2_normalize(y_true, axis) * tf.nn.l2_normalize(y_pred, axis), axis)


@_on_tensors
def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Any:
    """More than an alias, since a metric's key in the logs is its function's name."""
    return cosine_similarity(y_true, y_pred, axis)


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
mape = MAPE = mean_absolute_percentage_error
msle = MSLE = mean_squared_logarithmic_error
kld = KLD = kullback_leibler_divergence
cosine = cosine_similarity

# The name of the class, among both losses and metrics, that wraps each function.
CLASSES = {
    "MeanSquaredError": mse,
    "MeanAbsoluteError": mae,
    "MeanAbsolutePercentageError": mape,
    "MeanSquaredLogarithmicError": msle,
    "Hinge": hinge,
    "SquaredHinge": squared_hinge,
    "CategoricalHinge": categorical_hinge,
    "CategoricalCrossentropy": categorical_crossentropy,
    "SparseCategoricalCrossentropy": sparse_categorical_crossentropy,
    "BinaryCrossentropy": binary_crossentropy,
    "KLDivergence": kld,
    "Poisson": poisson,
    "CosineSimilarity": cosine,
}
FUNCTIONS = {
    name: value for name, value in dict(globals()).items() if hasattr(value, "__wrapped__")
} | {"sparse_categorical_crossentropy": sparse_categorical_crossentropy}
