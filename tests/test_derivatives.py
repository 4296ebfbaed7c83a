"""Derivatives where TensorFlow gives NaN, and so cannot vouch for ours."""

from tensorlet import tf


def test_the_second_derivative_of_a_product_with_zeros():
    x = tf.placeholder(tf.float32, [3])
    hessian, session = tf.hessians(tf.reduce_prod(x), x)[0], tf.Session()
    for a, b, c in (0, 2, 3), (0, 0, 3), (0, 0, 0):
        assert session.run(hessian, {x: [a, b, c]}).tolist() == [[0, c, b], [c, 0, a], [b, a, 0]]
