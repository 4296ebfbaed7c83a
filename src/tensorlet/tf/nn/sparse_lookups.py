"""Embeddings of sparse ids, combined row by row."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor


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
        # The gradient then has each row once, which matters to its norm.
        ids, places = tf.unique(sp_ids.values)
        distinct = tf.nn.embedding_lookup(params, ids, partition_strategy, max_norm=max_norm)
        rows = tf.gather(distinct, places)
        weights = tf.ones_like(sp_ids.values) if sp_weights is None else sp_weights.values
        weights = tf.reshape(tf.cast(weights, rows.dtype), [-1, *[1] * (len(rows.shape) - 1)])
        groups = sp_ids.indices[:, 0]
        sums = tf.segment_sum(rows * weights, groups)
        if combiner == "sum":
            return sums
        if combiner == "sqrtn":
            return tf.div_no_nan(sums, tf.sqrt(tf.segment_sum(weights**2, groups)))
        return tf.div_no_nan(sums, tf.segment_sum(weights, groups))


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
    """Combines along the last axis, without negative ids. None left gives zeros or `default_id`."""
    with tf.name_scope(name, "embedding_lookup", [sparse_ids.values]):
        ids, weights = sparse_ids, sparse_weights
        is_matrix = ids.shape.ndims in (None, 2)
        if not is_matrix:
            ids = tf.sparse_reshape(ids, [-1, ids.dense_shape[-1]])
            if weights is not None:
                weights = tf.SparseTensor(ids.indices, weights.values, ids.dense_shape)
        is_valid = ids.values >= 0
        if weights is not None:
            is_valid &= (weights.values > 0) | (combiner == "sum")
            weights, _ = tf.sparse_fill_empty_rows(tf.sparse_retain(weights, is_valid), 1.0)
        ids, is_empty = tf.sparse_fill_empty_rows(tf.sparse_retain(ids, is_valid), default_id or 0)
        rows = embedding_lookup_sparse(
            embedding_weights, ids, weights, partition_strategy, None, combiner, max_norm
        )
        if default_id is None:
            rows = tf.where(is_empty, tf.zeros_like(rows), rows)
        if is_matrix:
            return rows
        sizes = [sparse_ids.dense_shape[:-1], tf.shape(rows, out_type=tf.int64)[1:]]
        result = tf.reshape(rows, tf.concat(sizes, 0))
        result.set_shape(sparse_ids.shape[:-1].concatenate(rows.shape[1:]))
        return result
