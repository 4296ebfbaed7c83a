"""`tf.losses`."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import places
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.tensor import Tensor

from ._namespace import missing_names as _missing_names


class Reduction:
    NONE = "none"
    SUM = "weighted_sum"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    MEAN = "weighted_mean"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return (
            cls.NONE,
            cls.SUM,
            cls.MEAN,
            cls.SUM_OVER_BATCH_SIZE,
            cls.SUM_OVER_NONZERO_WEIGHTS,
            cls.SUM_BY_NONZERO_WEIGHTS,
        )

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in cls.all():
            raise ValueError(f"Invalid Reduction Key {key}.")


_LOSSES = GraphKeys.LOSSES
_USUAL = Reduction.SUM_BY_NONZERO_WEIGHTS


def add_loss(loss: Tensor, loss_collection: str | None = _LOSSES) -> None:
    if loss_collection:
        tf.add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = _LOSSES) -> list[Tensor]:
    return tf.get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    return tf.get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    losses = get_regularization_losses(scope)
    return tf.add_n(losses, name) if losses else tf.constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    losses = get_losses(scope)
    if add_regularization_losses:
        losses += get_regularization_losses(scope)
    return tf.add_n(losses, name)


def spread_weights(weights: Any, values: Tensor) -> Tensor:
    """Weights are a scalar, or have the rank of their values."""
    weights = tf.cast(weights, values.dtype)
    if weights.static_rank and values.static_rank not in (None, weights.static_rank):
        raise ValueError(f"Weights of shape {weights.shape} cannot be broadcast to {values.shape}.")
    return tf.broadcast_to(weights, tf.shape(values))


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    Reduction.validate(reduction)
    with tf.name_scope(scope, "weighted_loss", [losses, weights]):
        losses = tf.convert_to_tensor(losses)
        values = tf.cast(losses, tf.float32)
        weights = spread_weights(weights, values)
        loss = values * weights
        if reduction != Reduction.NONE:
            loss = tf.reduce_sum(loss)
        if reduction == Reduction.SUM_OVER_BATCH_SIZE:
            loss = tf.div_no_nan(loss, tf.cast(tf.size(values), tf.float32), "value")
        elif reduction == Reduction.MEAN:
            loss = tf.div_no_nan(loss, tf.reduce_sum(weights), "value")
        elif reduction == Reduction.SUM_BY_NONZERO_WEIGHTS:
            count = tf.reduce_sum(tf.cast(tf.not_equal(weights, 0.0), tf.float32))
            loss = tf.div_no_nan(loss, count, "value")
        loss = tf.cast(loss, losses.dtype)
        add_loss(loss, loss_collection)
        return loss


def _floats(labels: Any, predictions: Any, dtype: Any = tf.float32) -> tuple[Tensor, Tensor]:
    if labels is None or predictions is None:
        raise ValueError("Neither the labels nor the predictions may be None.")
    labels, predictions = tf.cast(labels, dtype), tf.cast(predictions, dtype)
    places.check_same_shape(predictions, labels)
    return labels, predictions


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "absolute_difference", [predictions, labels]) as scope:
        labels, predictions = _floats(labels, predictions)
        return compute_weighted_loss(
            abs(predictions - labels), weights, scope, loss_collection, reduction
        )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "mean_squared_error", [predictions, labels]) as scope:
        labels, predictions = _floats(labels, predictions)
        losses = tf.squared_difference(predictions, labels)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "huber_loss", [predictions, labels]) as scope:
        size = abs(tf.subtract(*_floats(labels, predictions)))
        near = tf.minimum(size, delta)
        losses = 0.5 * near * near + delta * (size - near)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "log_loss", [predictions, labels]) as scope:
        labels, p = _floats(labels, predictions)
        losses = -labels * tf.log(p + epsilon) - (1 - labels) * tf.log(1 - p + epsilon)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "hinge_loss", [logits, labels]) as scope:
        labels, logits = _floats(labels, logits)
        losses = tf.nn.relu(1 - (2 * labels - 1) * logits)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
    dim: int | None = None,
) -> Tensor:
    if (axis is None) == (dim is None):
        raise ValueError("Specify one of `axis` and `dim`.")
    with tf.name_scope(scope, "cosine_distance_loss", [predictions, labels]) as scope:
        products = tf.multiply(*_floats(labels, predictions))
        losses = 1 - tf.reduce_sum(products, [dim if axis is None else axis], keepdims=True)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "sigmoid_cross_entropy_loss", [logits, multi_class_labels]) as scope:
        logits = tf.convert_to_tensor(logits)
        labels = _floats(multi_class_labels, logits, logits.dtype)[0]
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = tf.nn.sigmoid_cross_entropy_with_logits(
            labels=labels, logits=logits, name="xentropy"
        )
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "softmax_cross_entropy_loss", [logits, onehot_labels]) as scope:
        logits = tf.convert_to_tensor(logits)
        labels = _floats(onehot_labels, logits, logits.dtype)[0]
        if label_smoothing > 0:
            classes = tf.cast(tf.shape(labels)[-1], logits.dtype)
            labels = labels * (1 - label_smoothing) + label_smoothing / classes
        losses = tf.nn.softmax_cross_entropy_with_logits(
            labels=labels, logits=logits, name="xentropy"
        )
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def without_last_one(x: Any, rank: int | None) -> Tensor:
    """Drops a last axis of length 1, if that gives `x` this rank."""
    x = tf.convert_to_tensor(x)
    is_longer = rank is not None and x.static_rank == rank + 1 and x.shape[-1].is_compatible_with(1)
    return tf.squeeze(x, [-1]) if is_longer else x


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    with tf.name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels]) as scope:
        logits = tf.convert_to_tensor(logits)
        rank = logits.static_rank and logits.static_rank - 1
        labels = without_last_one(labels, rank)
        weights = without_last_one(weights, rank)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
            labels=labels, logits=logits, name="xentropy"
        )
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


__getattr__ = _missing_names(__name__)
