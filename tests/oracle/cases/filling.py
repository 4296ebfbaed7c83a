import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X = numbers(2, 3)
THREE = np.int32(3)
LABELS = np.array([[0, 2], [-1, 3]], "int32")


def large_fills(tf):
    tensors = [tf.zeros([999]), tf.zeros([10, 100]), tf.ones(np.array([1000]))]
    with tf.Session() as session:
        sums = [value.sum() for value in session.run(tensors)]
    return [[x.op.type for x in tensors], tf.get_default_graph().version, sums]


def refused_arguments(tf):
    calls = [
        lambda: tf.zeros([None, 2]),
        lambda: tf.zeros([-1, 2]),
        lambda: tf.zeros(tf.TensorShape([None])),
        lambda: tf.fill(2, 1.0),
        lambda: tf.fill([-1], 1.0),
        lambda: tf.range(0, 3.5, dtype=tf.int32),
        lambda: tf.linspace(0, 1, 3),
        lambda: tf.one_hot([0], 2, 1, 0.0),
        lambda: tf.one_hot([0], 2, 1, dtype=tf.float32),
        lambda: tf.one_hot([0.0], 2),
        lambda: tf.one_hot([0], 2, axis=-2),
    ]
    return [outcome(call) for call in calls]


CASES = [
    Op("zeros", lambda tf: [tf.zeros(s) for s in ([2, 1], [], 3, (0, 2), tf.TensorShape([2]))]),
    Op("zeros_dtypes", lambda tf: [tf.zeros([2], t) for t in (tf.bool, tf.string, "int64")]),
    Op("ones_dtypes", lambda tf: [tf.ones([2], t) for t in (tf.bool, tf.float16, tf.uint8)]),
    Op("zeros_fed", lambda tf, n: [tf.zeros(s) for s in ([n, 2], [1, 2, n, n], [n], n)], THREE),
    Op("ones_by_shape", lambda tf, x: tf.ones(tf.shape(x), tf.int32), X),
    Op("zeros_negative", lambda tf, n: tf.zeros([n]), np.int32(-1), fails=True),
    Op(
        "zeros_like",
        lambda tf, x: [
            tf.zeros_like(x),
            tf.zeros_like(x, "bool"),
            tf.zeros_like(x, optimize=False),
        ],
        X,
    ),
    Op("ones_like", lambda tf, x: [tf.ones_like(x), tf.ones_like([1], tf.float64)], X),
    Op("like_scalar", lambda tf, x: [tf.zeros_like(x), tf.ones_like(x)], THREE),
    Op("fill", lambda tf, x, n: tf.fill([2, n], x), numbers(), THREE),
    Op("fill_strings", lambda tf: tf.fill([2], "a")),
    Op("fill_with_vector", lambda tf, x: tf.fill([2], x), numbers(2), fails=True),
    Op("range", lambda tf: [tf.range(3), tf.range(2, 2), tf.range(1, 8, 3), tf.range(5, -1, -2)]),
    Op("range_fed", lambda tf, n: [tf.range(n), tf.range(9, n, -n), tf.range(n, n + 2)], THREE),
    Op("range_widens", lambda tf, n: [tf.range(n), tf.range(n, 4.5)], np.int64(2)),
    Op("range_floats", lambda tf: [tf.range(0, 2, 0.1), tf.range(3, dtype=tf.float64)]),
    Op("range_fed_floats", lambda tf, x: tf.range(x, -1.0, -0.75), np.float32(1), smooth=False),
    Op("range_backwards", lambda tf, n: tf.range(n, 1), THREE, fails=True),
    Op("range_standing", lambda tf: tf.range(0, 1, 0), fails=True),
    Op("linspace", lambda tf: [tf.linspace(-1.0, 0.3, n) for n in (1, 2, 7)]),
    Op("linspace_fed", lambda tf, x, n: tf.lin_space(x, 1, n), np.float64(-2), THREE),
    Op("linspace_of_nothing", lambda tf, n: tf.linspace(0.0, 1.0, n), np.int32(0), fails=True),
    Op("one_hot", lambda tf, i: [tf.one_hot(i, 3), tf.one_hot(i, 3, axis=0)], LABELS),
    Op(
        "one_hot_values",
        lambda tf, i: [tf.one_hot(i, 3, 5, -1), tf.one_hot(i, 2, "y", "n")],
        LABELS,
    ),
    Op("one_hot_fed", lambda tf, i, n: tf.one_hot(i, n, dtype=tf.int64), np.uint8(1), THREE),
    Op("one_hot_empty", lambda tf, i: tf.one_hot(i, 2), np.zeros(0, "int64")),
    Op("one_hot_negative", lambda tf, n: tf.one_hot([0], n), np.int32(-1), fails=True),
    Op("eye", lambda tf: [tf.eye(2), tf.eye(3, 2, [2], tf.int32), tf.eye(0), tf.eye(1, 3)]),
    Op("eye_fed", lambda tf, n: [tf.eye(n), tf.eye(2, n), tf.eye(2, batch_shape=[n])], THREE),
    Scenario(large_fills),
    Scenario(refused_arguments),
]
