import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X = numbers(3, 4)
CUBE = numbers(2, 3, 2)
ONE = np.int32(1)


def refused_keys(tf):
    x = tf.ones([3, 4])
    keys = [0.5, "a", tf.constant([0]), tf.constant(1.0), np.array([0, 1]), (..., ...), True]
    return [outcome(lambda key=key: x[key]) for key in keys]


CASES = [
    Op("slice", lambda tf, x: [tf.slice(x, [1, 0], [2, -1]), tf.slice(x, [3, 1], [0, 2])], X),
    Op("slice_fed_begin", lambda tf, x, n: tf.slice(x, [n, 1], [-1, -1]), X, ONE),
    Op("slice_fed_size", lambda tf, x, n: tf.slice(x, [0, 1], [n, 2]), X, ONE),
    Op("slice_beyond", lambda tf, x: tf.slice(x, [2, 0], [2, 1]), X, fails=True),
    Op("slice_negative", lambda tf, x, n: tf.slice(x, [-n, 0], [1, 1]), X, ONE, fails=True),
    Op("slice_too_few", lambda tf, x: tf.slice(x, [0], [1]), X, fails=True),
    Op("strided_slice", lambda tf, x: tf.strided_slice(x, [0, 1], [-1, 9]), X),
    Op(
        "strided_slice_masks",
        lambda tf, x: tf.strided_slice(x, [1, 0, 2], [2, 0, 0], [1, 1, -1], 0, 4, 0, 2, 1),
        X,
    ),
    Op("indices", lambda tf, x: [x[0], x[-1, 2], x[[1, 2]], x[np.int64(1)], x[()]], X),
    Op("ranges", lambda tf, x: [x[1:], x[:-1, ::3], x[-9:9, 2:1], x[::-1, 3:0:-2]], X),
    Op("new_axes", lambda tf, x: [x[None], x[..., None, 1], x[0, ..., None], x[...]], CUBE),
    Op("fed_index", lambda tf, x, i: [x[i], x[:, -i], x[i, i], x[i, 1:3]], X, ONE),
    Op("fed_bounds", lambda tf, x, i: [x[i:], x[:, :-i], x[i : i + 2], x[:: i + 1]], X, ONE),
    Op("fed_int64", lambda tf, x, i: [x[i], x[i:]], X, np.int64(-2)),
    Op("computed_index", lambda tf, x: x[tf.argmax(x[:, 0])], X),
    Op("last_by_shape", lambda tf, x: x[:, tf.shape(x)[1] - 1], X),
    Op("dimension", lambda tf, x: [x[x.shape[0] - 1], x[:, : x.shape[0]]], X, declare=["shape"]),
    Op("mask", lambda tf, x: x[np.array([True, False, True])], X),
    Op("empty", lambda tf, x: [x[::-1], x[1:, 0]], numbers(0, 2)),
    Op("strings", lambda tf, i: tf.constant(["a", "b"])[i], ONE),
    Op("index_beyond", lambda tf, x: x[3], X, fails=True),
    Op("fed_index_beyond", lambda tf, x, i: x[i], X, np.int32(-4), fails=True),
    Op("too_many_indices", lambda tf, x: x[0, 0, 0], X, fails=True),
    Op("zero_step", lambda tf, x: x[::0], X, fails=True),
    Scenario(refused_keys),
]
