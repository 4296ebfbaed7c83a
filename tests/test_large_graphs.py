"""Graphs far deeper than Python's recursion allows, and loops that stay in one program."""

import numpy as np
import pytest

from tensorlet import tf


@pytest.mark.parametrize("backend", ["interpreter", "native"])
def test_a_long_chain_and_its_gradient(backend, monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", backend)
    x = h = tf.placeholder(tf.float64, [3])
    for _ in range(2500):
        h = h * 1.0002
    value, (slope,) = tf.Session().run([h, tf.gradients(h, x)], {x: [1, 2, 3]})
    np.testing.assert_allclose([value, slope], np.array([[1, 2, 3], [1, 1, 1]]) * 1.0002**2500)


def test_a_long_chain_of_writes():
    variables, last = [tf.Variable(1) for _ in range(1500)], tf.constant(0)
    for variable in variables:
        last = variable.assign_add(last)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    assert session.run([last, variables[700]]) == [1500, 701]


def branching(x):
    def body(i, h):
        return i + 1, tf.cond(tf.reduce_sum(h) > 4, lambda: h / 3, lambda: tf.exp(h))

    return tf.while_loop(lambda i, h: i < 6, body, [0, x])[1]


def with_arrays(x):
    rows = tf.TensorArray(tf.float32, 4).unstack(x)

    def body(i, h, out):
        h = tf.tanh(h + rows.read(i))
        return i + 1, h, out.write(i, h)

    start = [0, x[0], tf.TensorArray(tf.float32, 4)]
    return tf.while_loop(lambda i, h, out: i < 4, body, start)[2].stack()


def recurrent(x):
    return tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(5), x[None], [3], dtype=tf.float32)[0]


@pytest.mark.parametrize("build", [branching, with_arrays, recurrent])
def test_loops_and_their_gradients_are_not_run_trip_by_trip(build, monkeypatch):
    monkeypatch.delattr("tensorlet.runtime.stepping.LoopStep._repeat")
    x = tf.placeholder(tf.float32, [4, 2])
    (slope,) = tf.gradients(build(x), x)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    assert session.run(slope, {x: np.full((4, 2), 0.1)}).any()
