"""Losses over many classes that look at only a sample of them."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import counted_as

from ..conversion import size_of

# How many nodes TensorFlow makes after its sampler, without and with the removal of hits.
_NODES = 62, 81


def _logits_and_labels(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    removes_hits: bool,
    partition_strategy: str,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The true classes come first in each row."""
    if tf.convert_to_tensor(inputs).dtype.is_integer:
        labels, inputs = inputs, labels  # the order before TensorFlow 1.0
    labels = tf.cast(labels, tf.int64)
    flat = tf.reshape(labels, [-1])
    if sampled_values is None:
        sampled_values = tf.nn.log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes, seed
        )
    with counted_as(labels.graph, _NODES[removes_hits]):
        sampled, true_counts, sampled_counts = map(tf.stop_gradient, sampled_values)
        sampled = tf.cast(sampled, tf.int64)
        inputs = tf.convert_to_tensor(inputs)
        (true_w, sampled_w), (true_b, sampled_b) = (
            [tf.nn.embedding_lookup(table, ids, partition_strategy) for ids in (flat, sampled)]
            for table in (weights, biases)
        )
        true_w = tf.reshape(true_w, [-1, num_true, size_of(inputs, -1)])
        true = tf.reduce_sum(tf.expand_dims(inputs, 1) * true_w, 2)
        true += tf.reshape(true_b, [-1, num_true])
        others = tf.matmul(inputs, sampled_w, transpose_b=True) + sampled_b
        if removes_hits:
            hits = tf.reduce_any(tf.equal(tf.expand_dims(labels, -1), sampled), 1)
            others += tf.cast(hits, others.dtype) * tf.float32.min
        true -= tf.cast(tf.log(true_counts), true.dtype)
        others -= tf.cast(tf.log(sampled_counts), true.dtype)
        logits = tf.concat([true, others], 1)
        return logits, tf.concat([tf.ones_like(true) / num_true, tf.zeros_like(others)], 1)


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    with tf.name_scope(name, values=[inputs, labels]):
        logits, targets = _logits_and_labels(
            weights,
            biases,
            labels,
            inputs,
            num_sampled,
            num_classes,
            num_true,
            sampled_values,
            remove_accidental_hits,
            partition_strategy,
        )
        return tf.reduce_sum(
            tf.nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits), 1
        )


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    with tf.name_scope(name, values=[inputs, labels]):
        logits, targets = _logits_and_labels(
            weights,
            biases,
            labels,
            inputs,
            num_sampled,
            num_classes,
            num_true,
            sampled_values,
            remove_accidental_hits,
            partition_strategy,
            seed,
        )
        return tf.nn.softmax_cross_entropy_with_logits(labels=targets, logits=logits)
