"""Derivatives where TensorFlow gives NaN or fails, and so cannot vouch for ours."""

import pytest

from tensorlet import tf


def test_the_second_derivative_of_a_product_with_zeros():
    x = tf.placeholder(tf.float32, [3])
    hessian, session = tf.hessians(tf.reduce_prod(x), x)[0], tf.Session()
    for a, b, c in (0, 2, 3), (0, 0, 3), (0, 0, 0):
        assert session.run(hessian, {x: [a, b, c]}).tolist() == [[0, c, b], [c, 0, a], [b, a, 0]]


def test_a_loop_without_trips_that_would_write_rows_of_any_length():
    x, trips = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [])
    _, last, array = tf.while_loop(
        lambda i, h, array: i < trips,
        lambda i, h, array: (i + 1, 2 * h, array.write(i, h)),
        [0, x, tf.TensorArray(tf.float32, trips)],
    )
    gradient = tf.gradients([array.concat(), last], x)[0]
    found = [tf.Session().run(gradient, {x: [1, 2], trips: n}).tolist() for n in (0, 2)]
    assert found == [[1, 1], [7, 7]]


def test_a_python_function_counts_as_a_constant():
    x = tf.constant([1.0, 2.0])
    y = x * tf.py_func(lambda a: a * 2, [x], tf.float32)
    assert tf.Session().run(tf.gradients(y, x)[0]).tolist() == [2, 4]


def test_a_loop_over_rows_checks_the_length_of_only_the_sequences_that_it_uses():
    p, q = (tf.placeholder_with_default(tf.ones([n, 2]), [None, 2]) for n in (2, 3))
    session = tf.Session()
    assert session.run(tf.map_fn(lambda pair: pair[0], (p, q), tf.float32)).shape == (2, 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="as_long_as_the_first"):
        session.run(tf.map_fn(lambda pair: pair[1], (p, q), tf.float32))
