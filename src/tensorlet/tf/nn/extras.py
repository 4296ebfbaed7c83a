"""The compositions of `tf.nn`."""

import math
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import either


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return tf.nn.relu(tf.nn.bias_add(tf.matmul(x, weights), biases), scope)


def crelu(features: Any, name: str | None = None, axis: int = -1) -> Tensor:
    with tf.name_scope(name, "CRelu", [features]) as scope:
        x = tf.convert_to_tensor(features, name="features")
        return tf.nn.relu(tf.concat([x, -x], axis, name=scope))


def swish(features: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "swish", [features]):
        return features * tf.sigmoid(features)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "zero_fraction", [value]):
        x = tf.convert_to_tensor(value, name="value")
        return tf.reduce_mean(
            tf.cast(tf.equal(x, tf.zeros([], x.dtype)), tf.float32), name="fraction"
        )


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    with tf.name_scope(name, "log_poisson_loss", [log_input, targets]):
        targets, logs = tf.convert_to_tensor(targets), tf.convert_to_tensor(log_input)
        loss = tf.exp(logs) - logs * targets
        if not compute_full_loss:
            return loss
        stirling = targets * tf.log(targets) - targets + 0.5 * tf.log(math.tau * targets)
        return loss + tf.where((targets >= 0) & (targets <= 1), tf.zeros_like(targets), stirling)


def batch_norm_with_global_normalization(
    t: Any,
    m: Any,
    v: Any,
    beta: Any,
    gamma: Any,
    variance_epsilon: Any,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    scale = gamma if scale_after_normalization else None
    return tf.nn.batch_normalization(t, m, v, beta, scale, variance_epsilon, name)


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: Any = None,
    name: str | None = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor, Tensor, Any]:
    with tf.name_scope(name, "sufficient_statistics", [x, shift]):
        x, keep = tf.convert_to_tensor(x, name="x"), either(keepdims=keepdims, keep_dims=keep_dims)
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
        return (
            moments
            if either(keepdims=keepdims, keep_dims=keep_dims)
            else tuple(tf.squeeze(m, axes) for m in moments)
        )


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Tensor:
    if combiner not in (None, "mean", "sqrtn", "sum"):
        raise ValueError(f'combiner must be "mean", "sqrtn" or "sum", not {combiner!r}.')
    with tf.name_scope(name, "embedding_lookup_sparse", [sp_ids.values]):
        rows = tf.nn.embedding_lookup(params, sp_ids.values, partition_strategy, max_norm=max_norm)
        weights = tf.ones_like(sp_ids.values) if sp_weights is None else sp_weights.values
        weights = tf.reshape(tf.cast(weights, rows.dtype), [-1, *[1] * (len(rows.shape) - 1)])
        groups = sp_ids.indices[:, 0]
        sums = tf.segment_sum(rows * weights, groups)
        if combiner == "sum":
            return sums
        totals = (
            tf.sqrt(tf.segment_sum(weights**2, groups))
            if combiner == "sqrtn"
            else tf.segment_sum(weights, groups)
        )
        return tf.div_no_nan(sums, totals)


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Tensor:
    """For a matrix of ids. Negative ones are dropped. An empty row gives zeros or `default_id`."""
    with tf.name_scope(name, "embedding_lookup", [sparse_ids.values]):
        is_valid = sparse_ids.values >= 0
        if sparse_weights is not None:
            is_valid &= (sparse_weights.values > 0) | (combiner == "sum")
            sparse_weights = tf.sparse_fill_empty_rows(
                tf.sparse_retain(sparse_weights, is_valid), 1.0
            )[0]
        ids, is_empty = tf.sparse_fill_empty_rows(
            tf.sparse_retain(sparse_ids, is_valid), default_id or 0
        )
        rows = embedding_lookup_sparse(
            embedding_weights, ids, sparse_weights, partition_strategy, None, combiner, max_norm
        )
        return rows if default_id is not None else tf.where(is_empty, tf.zeros_like(rows), rows)
