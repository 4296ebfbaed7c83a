"""A network's layers and losses as graph code, shared by training and prediction."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tensorlet import tf


class Layer(NamedTuple):
    """Arrays, or the tensors that hold them."""

    weights: Any  # by [input, output]
    biases: Any


class Head(NamedTuple):
    """What the outputs of the last layer mean, and how they are judged."""

    loss: str
    classes: int  # 0 for regression

    @property
    def outputs(self) -> int:
        """Without softmax, two classes share one output: the second one's logit."""
        is_single = self.classes == 0 or (self.classes == 2 and self.loss != "softmax")
        return 1 if is_single else self.classes

    def losses(self, outputs: tf.Tensor, labels: tf.Tensor, pos_weight: Any) -> tf.Tensor:
        """One for each row."""
        if not self.classes:
            return tf.square(outputs[:, 0] - labels)
        first = self.classes - self.outputs
        wanted = tf.one_hot(labels - first, self.outputs, dtype=outputs.dtype)
        if self.loss == "softmax":
            return tf.nn.softmax_cross_entropy_with_logits(labels=wanted, logits=outputs)
        if self.loss == "squared":
            each = tf.square(tf.sigmoid(outputs) - wanted)
        elif self.loss == "sigmoid":
            each = tf.nn.sigmoid_cross_entropy_with_logits(labels=wanted, logits=outputs)
        else:
            each = tf.nn.weighted_cross_entropy_with_logits(wanted, outputs, pos_weight)
        return tf.reduce_sum(each, axis=1)

    def probabilities(self, outputs: tf.Tensor) -> tf.Tensor:
        """By [row, class]. Sigmoids are scaled to add up to 1."""
        if self.outputs == 1:
            return tf.sigmoid(tf.concat([-outputs, outputs], axis=1))
        return tf.nn.softmax(outputs if self.loss == "softmax" else tf.log_sigmoid(outputs))

    def guesses(self, outputs: tf.Tensor) -> tf.Tensor:
        if self.outputs == 1:
            return tf.cast(outputs[:, 0] > 0, tf.int32)
        return tf.argmax(outputs, axis=1, output_type=tf.int32)


def forward(
    inputs: tf.Tensor,
    layers: Sequence[Layer],
    activation: str,
    thin: Callable[[int, tf.Tensor], tf.Tensor] = lambda depth, units: units,
) -> tf.Tensor:
    """The outputs of the last layer. `thin` may switch off units of each hidden one."""
    activate = getattr(tf.nn, activation.replace("-", "_"))
    for depth, layer in enumerate(layers):
        with tf.name_scope(f"layer_{depth + 1}/"):
            inputs = tf.nn.xw_plus_b(inputs, *layer)
            if depth < len(layers) - 1:
                inputs = thin(depth, activate(inputs))
    return inputs
