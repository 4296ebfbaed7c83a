import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X = numbers(2, 3, 2)
TIES = np.float32([[1, 3, 3, 1], [2, 2, 2, 2]])
NANS = np.float32([[np.nan, 1, 2], [2, np.nan, 1], [np.nan] * 3, [np.nan, -np.inf, np.inf]])
MASK = np.array([[True, False], [True, True]])
NUMERIC = "reduce_sum reduce_mean reduce_prod reduce_max reduce_min"


def each(name, functions, x, *arguments, options=None, **keywords):
    def build(tf, x):
        return [getattr(tf, f)(x, *arguments, **keywords) for f in functions.split()]

    return Op(name, build, x, **(options or {}))


def over_several_axes(name):
    def build(tf, x):
        reduce = getattr(tf, name)
        return [reduce(x), reduce(x, -2), reduce(x, [0, -1]), reduce(x, 1, True)]

    return Op(name, build, X)


def fed_axes(tf, x, axes):
    return [tf.reduce_mean(x, axes), tf.reduce_max(x, axes, keepdims=True)]


def refused_arguments(tf):
    x = tf.constant(X)
    calls = [
        lambda: tf.reduce_sum(x, 0, reduction_indices=0),
        lambda: tf.reduce_sum(x, keepdims=True, keep_dims=True),
        lambda: tf.reduce_sum(x, 1.0),
        lambda: tf.reduce_sum(x > 0),
        lambda: tf.reduce_all(x),
        lambda: tf.argmax(x, 0, dimension=0),
        lambda: tf.argmax(x, output_type=tf.float32),
    ]
    return [outcome(call) for call in calls]


EDGE, FAILS, NO_GRADIENT = {"smooth": False}, {"fails": True}, {"gradient": False}

CASES = [
    *map(over_several_axes, [*NUMERIC.split(), "reduce_logsumexp"]),
    each("old_keywords", "reduce_sum reduce_logsumexp", X, reduction_indices=[1], keep_dims=True),
    each("no_axes", NUMERIC, TIES, []),
    each("repeated_axis", "reduce_sum", TIES, [0, 0]),
    each("scalar", NUMERIC, numbers()),
    each("integers", NUMERIC, np.int32([[-1, -2], [3, 4]]), 1),
    each("empty", NUMERIC + " reduce_logsumexp", numbers(2, 0), 1, options=NO_GRADIENT),
    each("empty_gradient", "reduce_sum reduce_mean", numbers(0, 2), 1),
    each("empty_integers", NUMERIC, np.int32([])),
    each("ties", "reduce_max reduce_min", TIES, 1, options=EDGE),
    each("nans", "reduce_max reduce_min", NANS, 1, options=NO_GRADIENT),
    each("prod_zeros", "reduce_prod", np.float32([[0, 2, 3], [0, 0, 3]]), 1, options=EDGE),
    each(
        "logsumexp_large",
        "reduce_logsumexp",
        np.float32([[1e3, 999], [-np.inf] * 2]),
        1,
        options=EDGE,
    ),
    each("bad_axis", "reduce_sum", X, 3, options=FAILS),
    each("logic", "reduce_all reduce_any", MASK, 0),
    each("logic_empty", "reduce_all reduce_any", MASK[:0]),
    each("count_nonzero", "count_nonzero", np.float32([[0, -0.0, 1], [np.nan, 2, 0]])),
    each("count_strings", "count_nonzero", np.array([[b"", b"a"]], object), 1, dtype="int32"),
    each("arg", "argmax argmin", X),
    each("arg_ties", "argmax argmin arg_max arg_min", TIES, -1),
    each("arg_nans", "argmax argmin", NANS, dimension=1),
    each("arg_integers", "argmax argmin", np.uint8([3, 0, 255, 0]), output_type="int32"),
    each("arg_no_rows", "argmax", numbers(0, 2), 1),
    each("arg_empty_axis", "argmax", numbers(2, 0), 1, options=FAILS),
    each("arg_bad_axis", "argmin", X, -4, options=FAILS),
    Op("fed_axes", fed_axes, X, np.int32([2, 0]), smooth=False),
    Op(
        "list_of_tensors", lambda tf, x: tf.reduce_mean([x, x * x]), TIES, declare=("shape", "rank")
    ),
    Scenario(refused_arguments),
]
