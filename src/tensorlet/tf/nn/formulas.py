"""The builders of `tf.nn` that are short formulas over others."""

import math
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor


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
