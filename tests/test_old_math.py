"""The names and argument orders of TensorFlow 0.x, which 1.15 refuses and so cannot vouch for."""

import numpy as np
import pytest

from tensorlet import tf

LOGITS = np.float32([[1, -2, 0.5], [0, 3, 1]])
LABELS = np.float32([[0, 1, 0], [0.5, 0, 0.5]])


def assert_alike(*tensors):
    first, *others = tf.Session().run(tensors)
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_old_names():
    x = tf.constant([2.0, -4.0])
    ys = [tf.mul(x, 3), tf.sub(x, 1), tf.neg(x), tf.inv(x), tf.select(x > 0, t=x, e=-x)]
    expected = [[6, -12], [1, -5], [-2, 4], [0.5, -0.25], [2, 4]]
    assert [y.tolist() for y in tf.Session().run(ys)] == expected


def test_batch_matmul():
    x = LOGITS[None]
    assert_alike(tf.batch_matmul(x, x, adj_y=True), tf.matmul(x, x, transpose_b=True))


@pytest.mark.parametrize(
    "kind, labels", [("softmax", LABELS), ("sigmoid", LABELS), ("sparse_softmax", [2, 0])]
)
def test_logits_come_first_by_position(kind, labels):
    entropy = getattr(tf.nn, f"{kind}_cross_entropy_with_logits")
    named = entropy(LOGITS, labels, "loss")
    assert named.name.startswith("loss")
    assert_alike(
        entropy(labels=labels, logits=LOGITS),
        entropy(LOGITS, labels),
        entropy(LOGITS, labels=labels),
        named,
    )


def test_class_axis_comes_third_by_position():
    entropy = tf.nn.softmax_cross_entropy_with_logits
    assert_alike(entropy(labels=LABELS, logits=LOGITS), entropy(LOGITS.T, LABELS.T, 0))


def test_labels_were_called_targets():
    entropy = tf.nn.sigmoid_cross_entropy_with_logits
    assert_alike(
        entropy(labels=LABELS, logits=LOGITS),
        entropy(logits=LOGITS, targets=LABELS),
        entropy(LOGITS, targets=LABELS),
    )
    weighted = tf.nn.weighted_cross_entropy_with_logits
    assert_alike(
        weighted(LABELS, LOGITS, 2),
        weighted(targets=LABELS, logits=LOGITS, pos_weight=2),
        weighted(LOGITS, targets=LABELS, pos_weight=2),
    )


def test_softmax_took_its_name_second():
    assert tf.nn.softmax(LOGITS, "scores").name == "scores:0"
