"""`tensorflow.examples.tutorials.mnist.mnist`: a network with two hidden layers."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

NUM_CLASSES = 10
IMAGE_SIZE = 28
IMAGE_PIXELS = IMAGE_SIZE**2


def inference(images: Any, hidden1_units: int, hidden2_units: int) -> Tensor:
    x = images
    width = IMAGE_PIXELS
    for name, units in {
        "hidden1": hidden1_units,
        "hidden2": hidden2_units,
        "softmax_linear": NUM_CLASSES,
    }.items():
        with tf.name_scope(name):
            weights = tf.Variable(
                tf.truncated_normal([width, units], stddev=width**-0.5), name="weights"
            )
            x = tf.matmul(x, weights) + tf.Variable(tf.zeros([units]), name="biases")
            width = units
            x = tf.nn.relu(x) if name.startswith("hidden") else x
    return x


def loss(logits: Any, labels: Any) -> Tensor:
    return tf.losses.sparse_softmax_cross_entropy(tf.cast(labels, tf.int64), logits)


def training(loss: Any, learning_rate: Any) -> Any:
    tf.summary.scalar("loss", loss)
    step = tf.Variable(0, False, name="global_step")
    return tf.train.GradientDescentOptimizer(learning_rate).minimize(loss, step)


def evaluation(logits: Any, labels: Any) -> Tensor:
    return tf.count_nonzero(tf.nn.in_top_k(logits, labels, 1), dtype=tf.int32)
