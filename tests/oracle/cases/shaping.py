import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X = numbers(2, 3)
CUBE = numbers(2, 3, 2)
EMPTY = numbers(0, 3)
WORDS = np.array([["a", "b"], ["c", ""]], object)


def ints(*values):
    return np.array(values, "int32")


def partly_known_shapes(tf):
    x = tf.placeholder(tf.float32, [None, 3, 4])
    sizes, shapeless = tf.shape(x), tf.placeholder(tf.int32)
    tensors = [
        tf.reshape(x, [sizes[0], -1]),
        tf.reshape(x, [sizes[0], sizes[1] * sizes[2]]),
        tf.reshape(x, [shapeless, shapeless]),
        tf.reshape(x, [-1, x.get_shape()[2]]),
        tf.reshape(x, tf.concat([sizes[:2], [2, 2]], 0)),
        tf.reshape(tf.ones([6, 4]), [sizes[0], 3, 4]),
        tf.zeros([sizes[0], 4]),
        tf.zeros(sizes[1:]),
        tf.fill(tf.stack([sizes[0], sizes[2]]), 1.0),
        tf.tile(tf.ones([1, 5]), [sizes[0], 1]),
        tf.range(sizes[1]),
        tf.broadcast_to(tf.ones([4]), sizes),
    ]
    return [str(tensor.shape) for tensor in tensors]


def refused_arguments(tf):
    x = tf.ones([2, 1])
    calls = [
        lambda: tf.expand_dims(x, 0, dim=0),
        lambda: tf.expand_dims(x),
        lambda: tf.squeeze(x, [1], squeeze_dims=[1]),
        lambda: tf.reshape(x, [2.0]),
        lambda: tf.reshape(x, 2),
        lambda: tf.reshape(x, [None, 1]),
    ]
    return [outcome(call) for call in calls]


CASES = [
    Op("measures", lambda tf, x: [tf.shape(x), tf.size(x), tf.rank(x)], X),
    Op("measures_scalar", lambda tf, x: [tf.shape(x), tf.size(x), tf.rank(x)], np.int32(1)),
    Op(
        "measures_int64",
        lambda tf, x: [tf.shape(x, None, "int64"), tf.size(x, "n", "int64")],
        EMPTY,
    ),
    Op("shape_n", lambda tf, x, y: tf.shape_n([x, y]), X, CUBE),
    Op("reshape", lambda tf, x: tf.reshape(x, [3, 1, -1]), X),
    Op("reshape_by_own_shape", lambda tf, x: tf.reshape(x, [tf.shape(x)[0], -1]), CUBE),
    Op("reshape_fed", lambda tf, x, s: tf.reshape(x, s), X, np.array([-1, 2], "int64")),
    Op("reshape_to_scalar", lambda tf, x: tf.reshape(x, []), numbers(1, 1)),
    Op("reshape_empty", lambda tf, x: [tf.reshape(x, [-1, 6]), tf.reshape(x, [0, -1])], EMPTY),
    Op("reshape_strings", lambda tf, x: tf.transpose(tf.reshape(x, [1, 4])), WORDS),
    Op("reshape_misfit", lambda tf, x: tf.reshape(x, [4, -1]), X, fails=True),
    Op("reshape_two_unknown", lambda tf, x: tf.reshape(x, [-1, -1]), X, fails=True),
    Op("reshape_negative", lambda tf, x, s: tf.reshape(x, s), X, ints(-2, -3), fails=True),
    Op("expand_dims", lambda tf, x: [tf.expand_dims(x, 0), tf.expand_dims(x, dim=-1)], X),
    Op("expand_dims_fed", lambda tf, x, a: tf.expand_dims(x, a), X, np.int32(-2)),
    Op("expand_dims_beyond", lambda tf, x: tf.expand_dims(x, 3), X, fails=True),
    Op(
        "squeeze",
        lambda tf, x: [tf.squeeze(x), tf.squeeze(x, -1), tf.squeeze(x, squeeze_dims=[0, 2])],
        numbers(1, 3, 1),
    ),
    Op("squeeze_long_axis", lambda tf, x: tf.squeeze(x, [0]), X, fails=True),
    Op("transpose", lambda tf, x: [tf.transpose(x), tf.transpose(x, [1, 2, 0])], CUBE),
    Op("transpose_fed", lambda tf, x, p: tf.transpose(x, p), CUBE, ints(2, 0, 1)),
    Op("transpose_empty", lambda tf, x: tf.transpose(x), EMPTY),
    Op("transpose_repeated_axis", lambda tf, x: tf.transpose(x, [0, 0]), X, fails=True),
    Op("transpose_negative_axis", lambda tf, x: tf.transpose(x, [-1, 0]), X, fails=True),
    Op("transpose_too_few_axes", lambda tf, x: tf.transpose(x, [1, 0]), CUBE, fails=True),
    Op("invert_permutation", lambda tf, p: tf.invert_permutation(p), ints(2, 0, 3, 1)),
    Op("invert_no_permutation", lambda tf, p: tf.invert_permutation(p), ints(0, 0), fails=True),
    Op("tile", lambda tf, x: tf.tile(x, [2, 3]), X),
    Op("tile_fed", lambda tf, x, n: tf.tile(x, [n, 1]), X, np.int32(2)),
    Op("tile_to_nothing", lambda tf, x: tf.tile(x, [0, 2]), X),
    Op("tile_negative", lambda tf, x, n: tf.tile(x, n), X, ints(-1, 1), fails=True),
    Op("tile_too_few", lambda tf, x: tf.tile(x, [2]), X, fails=True),
    Op("broadcast_to", lambda tf, x: tf.broadcast_to(x, [2, 3, 2]), numbers(3, 1)),
    Op("broadcast_to_misfit", lambda tf, x: tf.broadcast_to(x, [2, 4]), X, fails=True),
    Op("reverse", lambda tf, x: [tf.reverse(x, [0, -1]), tf.reverse(x, [])], CUBE),
    Op("reverse_empty", lambda tf, x: tf.reverse(x, [0]), EMPTY),
    Op("reverse_twice", lambda tf, x: tf.reverse(x, [1, -1]), X, fails=True),
    Scenario(partly_known_shapes),
    Scenario(refused_arguments),
]
