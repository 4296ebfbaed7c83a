import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

FLOATS = ["float16", "float32", "float64"]


def draws(name, build):
    """Three runs of one session, and the first of another."""

    def run(tf):
        tf.set_random_seed(7)
        x = build(tf)
        session = tf.Session()
        return [session.run(x) for _ in range(3)], tf.Session().run(x)

    return Scenario(run, name)


def sampler(function, dtype):
    return draws(f"{function}_{dtype}", lambda tf: getattr(tf, function)([3, 3], 1, 3, dtype))


def shape_changes_between_runs(tf):
    shape = tf.placeholder(tf.int32, [2])
    xs = [f(shape, seed=3) for f in (tf.random_uniform, tf.random_normal, tf.truncated_normal)]
    session = tf.Session()
    return [session.run(xs, {shape: s}) for s in ([2, 2], [1, 5], [3, 0], [3, 3], [2, 4])]


def many_truncated_numbers(tf):
    x = tf.Session().run(tf.truncated_normal([70001], seed=5))
    return x[::5000], x[32764:32772]


def seeds(tf):
    pairs = [tf.get_seed(3), tf.get_seed(-1)]
    for graph_seed in (0, 2**40, -5):
        tf.set_random_seed(graph_seed)
        pairs += [tf.get_seed(None), tf.get_seed(0), tf.get_seed(2**31)]
        tf.constant(1)
    return pairs


def refused_arguments(tf):
    calls = [
        lambda: tf.random_uniform([2], dtype=tf.int32),
        lambda: tf.random_uniform([2], 0, 2, tf.uint8),
        lambda: tf.random_uniform([2], [0, 1], 2, tf.int32),
        lambda: tf.random_uniform([2.0]),
        lambda: tf.random_normal([None, 2]),
        lambda: tf.random_normal([-2]),
        lambda: tf.random_normal(3),
        lambda: tf.random_normal([2], 0, 1, tf.int32),
    ]
    return [outcome(call) for call in calls]


def integers(tf, low, high, shape=(3,)):
    return tf.random_uniform(shape, low, high, low.dtype, seed=1)


CASES = [
    *[sampler("random_uniform", dtype) for dtype in [*FLOATS, "int32", "int64"]],
    *[sampler("random_normal", dtype) for dtype in FLOATS],
    *[sampler("truncated_normal", dtype) for dtype in FLOATS],
    draws("shuffle", lambda tf: tf.random_shuffle(np.arange(14).reshape(7, 2))),
    draws("shuffle_strings", lambda tf: tf.random.shuffle(list("abcde"))),
    draws("scalars", lambda tf: [tf.random.uniform([]), tf.random.truncated_normal(())]),
    Op(
        "uniform", lambda tf, x: tf.random_uniform([2, 3], x, 4.0, seed=1), numbers(3), smooth=False
    ),
    Op("normal", lambda tf, x: tf.random_normal([2], 1, x, seed=1), numbers(2), smooth=False),
    Op(
        "normal_like",
        lambda tf, x: tf.random_normal(tf.shape(x), seed=1),
        numbers(2, 3),
        smooth=False,
    ),
    Op("truncated", lambda tf: tf.truncated_normal(tf.TensorShape([2, 1]), seed=1, name="t")),
    Op("shuffle_scalar", lambda tf, x: tf.random_shuffle(x, seed=1), 3),
    Op("shuffle_empty", lambda tf, x: tf.random_shuffle(x, seed=1), np.zeros([3, 0], "int32")),
    Op("widest_int32", integers, np.int32(-(2**31)), np.int32(2**31 - 1)),
    Op("widest_int64", integers, -(2**63), 2**63 - 1),
    Op("empty_range", integers, 2, 2, fails=True),
    Op("nothing_from_empty_range", lambda tf, low, high: integers(tf, low, high, [0]), 2, 2),
    Op("negative_size", lambda tf, shape: tf.random_uniform(shape), [2, -1], fails=True),
    Op("truncated_negative_size", lambda tf, s: tf.truncated_normal(s), [-2, -1], fails=True),
    Scenario(shape_changes_between_runs),
    Scenario(many_truncated_numbers),
    Scenario(seeds),
    Scenario(refused_arguments),
]
