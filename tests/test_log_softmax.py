"""`log(softmax(x))` stays finite where TensorFlow's does not, and is otherwise as written."""

import numpy as np
import pytest

from tensorlet import tf

FAR_APART = [[0.0, 200.0, -200.0]]
LABELS = np.float32([[1, 0, 0]])


@pytest.fixture(params=[(1, 3), (None, 3), (None, None), None])
def logits(request, backend):
    return tf.placeholder(tf.float32, request.param)


def cross_entropy(probabilities):
    return -tf.reduce_sum(LABELS * tf.log(probabilities))


def test_loss_and_gradient_stay_finite(logits):
    loss = cross_entropy(tf.nn.softmax(logits))
    value, (grad,) = tf.Session().run([loss, tf.gradients(loss, logits)], {logits: FAR_APART})
    assert value == 200
    assert grad.tolist() == [[-1, 1, 0]]


def test_other_uses_of_the_probabilities_still_count(logits):
    def gradient(log):
        y = tf.nn.softmax(logits)
        loss = -tf.reduce_sum(y * log(y)) + tf.reduce_sum(y * y - LABELS * log(y))
        return tf.Session().run(tf.gradients(loss, logits)[0], {logits: [[0.5, -200, 1]]})

    expected = gradient(lambda y: tf.nn.log_softmax(logits))
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(gradient(tf.log), expected, atol=1e-6)


def test_fed_probabilities_are_used(logits):
    y = tf.nn.softmax(logits)
    loss = cross_entropy(y)
    feeds = {y: [[0.5, 0.25, 0.25]], logits: FAR_APART}
    value, (grad,) = tf.Session().run([loss, tf.gradients(loss, logits)], feeds)
    assert value == pytest.approx(np.log(2))
    assert grad.tolist() == [[-0.5, 0.25, 0.25]]


def test_gradient_for_the_probabilities(logits):
    y = tf.nn.softmax(logits)
    grads = tf.gradients(cross_entropy(y), [y, logits])
    for_y, for_logits = tf.Session().run(grads, {logits: np.log([[1, 1, 2]])})
    np.testing.assert_allclose(for_y, [[-4, 0, 0]], atol=1e-6)
    np.testing.assert_allclose(for_logits, [[-0.75, 0.25, 0.5]], atol=1e-6)


def test_a_fed_gradient_is_used(logits):
    y = tf.nn.softmax(logits)
    for_y, for_logits = tf.gradients(cross_entropy(y), [y, logits])
    grad = tf.Session().run(for_logits, {logits: np.log([[1, 1, 2]]), for_y: [[0, 0, 4]]})
    np.testing.assert_allclose(grad, [[-0.5, -0.5, 1]], atol=1e-6)


def test_a_later_write_to_the_logits_is_not_seen(backend):
    logits = tf.Variable([0.0, 0.0])
    y = tf.nn.softmax(logits)
    with tf.control_dependencies([tf.assign(logits, y * [0, 9])]):
        log = tf.log(y)
    session = tf.Session()
    session.run(logits.initializer)
    np.testing.assert_allclose(session.run(log), np.log([0.5, 0.5]), rtol=1e-6)
