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
