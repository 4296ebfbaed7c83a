import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X = numbers(2, 3)
Y = numbers(2, 3, high=5)
WIDE = numbers(2, 4)
ONE = np.int32(1)
PADDINGS = [[1, 0], [2, 1]]


def conversions(tf):
    x = tf.ones([2, 3])
    variable = tf.Variable(2.0)
    slices = tf.IndexedSlices(x, tf.constant([2, 2]), tf.constant([3, 3]))
    values = [x.shape, x.shape[0], tf.TensorShape([]), [variable, 1], slices]
    tensors = [tf.convert_to_tensor(value) for value in values]
    tensors += [tf.convert_to_tensor([tf.size(x), 2], tf.float32), tf.stack([x.shape[1], 1])]
    with tf.Session() as session:
        session.run(variable.initializer)
        return [[str(y) for y in tensors], tf.get_default_graph().version, session.run(tensors)]


def refused_arguments(tf):
    x, n = tf.placeholder(tf.float32, [None, 2]), tf.constant(1)
    calls = [
        lambda: tf.concat([x, tf.ones([1, 2], tf.int32)], 0),
        lambda: tf.stack([n, 2.5]),
        lambda: tf.stack([n, tf.constant(1, tf.int64)]),
        lambda: tf.unstack(x),
        lambda: tf.split(x, n),
        lambda: tf.pad(x, PADDINGS, "wrap"),
        lambda: tf.convert_to_tensor(x.shape),
        lambda: tf.convert_to_tensor(tf.IndexedSlices(x, n)),
    ]
    return [outcome(call) for call in calls]


CASES = [
    Op("concat", lambda tf, x, y: [tf.concat([x, y, x], 0), tf.concat([x, y], -1)], X, Y),
    Op("concat_fed_axis", lambda tf, x, y, a: tf.concat([x, y], a), X, WIDE, np.int32(-1)),
    Op("concat_one", lambda tf, x: [tf.concat([x], 1), tf.concat(x, 0)], X),
    Op("concat_empty", lambda tf, x, y: tf.concat([x, y, [[1, 2, 3]]], 0), numbers(0, 3), Y),
    Op("concat_strings", lambda tf: tf.concat([["a"], ["b", "c"]], 0)),
    Op("concat_misfit", lambda tf, x, y: tf.concat([x, y], 0), X, WIDE, fails=True),
    Op("concat_ranks", lambda tf, x, y: tf.concat([x, y], 1), X, numbers(2), fails=True),
    Op("concat_scalars", lambda tf, x: tf.concat([x, x], 0), ONE, fails=True),
    Op("split", lambda tf, x: tf.split(x, 2, -1), WIDE),
    Op("split_one_used", lambda tf, x: tf.split(x, 2)[1], X),
    Op("split_fed_axis", lambda tf, x, a: tf.split(x, 2, a), WIDE, ONE),
    Op("split_sizes", lambda tf, x: tf.split(x, [1, 0, -1], axis=1), WIDE),
    Op("split_fed_sizes", lambda tf, x, n: tf.split(x, [n, 3], 1), WIDE, ONE, declare=["shape"]),
    Op("split_uneven", lambda tf, x: tf.split(x, 2, 1), X, fails=True),
    Op("split_sizes_short", lambda tf, x: tf.split(x, [1, 1], 1), X, fails=True),
    Op("stack", lambda tf, x, y: [tf.stack([x, y]), tf.stack([x, y, x], -1)], X, Y),
    Op("stack_numbers", lambda tf, n: [tf.stack([1, 2]), tf.stack([n, 2]), tf.stack([])], ONE),
    Op("stack_misfit", lambda tf, x, y: tf.stack([x, y]), X, numbers(3, 2), fails=True),
    Op("stack_beyond", lambda tf, x: tf.stack([x, x], 3), X, fails=True),
    Op("packing", lambda tf, x: tf.identity([[x, 2], [3, 4], (5, x)]), numbers()),
    Op("unstack", lambda tf, x: tf.unstack(x), X, declare=["shape"]),
    Op("unstack_some_used", lambda tf, x: tf.unstack(x, 3, -1)[::2], X),
    Op("unstack_misfit", lambda tf, x: tf.unstack(x, 3), X, fails=True),
    Op("pad", lambda tf, x: tf.pad(x, PADDINGS), X),
    Op("pad_value", lambda tf, x: tf.pad(x, PADDINGS, constant_values=-1), X),
    Op("pad_fed", lambda tf, x, n: tf.pad(x, [[0, n], [1, 0]]), X, ONE),
    Op("pad_empty", lambda tf, x: tf.pad(x, PADDINGS), numbers(0, 1)),
    Op("pad_strings", lambda tf: tf.pad(["a"], [[1, 1]])),
    Op("pad_reflect", lambda tf, x: tf.pad(x, PADDINGS, "reflect"), X),
    Op("pad_symmetric", lambda tf, x: tf.pad(x, [[0, 2], [3, 2]], "SYMMETRIC"), X),
    Op("pad_too_wide", lambda tf, x: tf.pad(x, [[2, 0], [0, 0]], "REFLECT"), X, fails=True),
    Op("pad_negative", lambda tf, x: tf.pad(x, [[-1, 0], [0, 0]]), X, fails=True),
    Op("pad_too_few", lambda tf, x: tf.pad(x, [[1, 0]]), X, fails=True),
    Scenario(conversions),
    Scenario(refused_arguments),
]
