import numpy as np
from oracle.table import Op, Scenario, numbers

X = numbers(4, 2)
CUBE = numbers(2, 3, 2)
SHORT = numbers(3, 2)
MASK = np.array([[True, False, True], [False, False, True]])
RANKED = ["shape", "rank"]


def ints(*values):
    return np.array(values, "int32")


IDS = ints([3, 0], [3, 2])
SPREAD = ints(6, 0, 3, 4, 6)


def message_of_bad_index(tf):
    ids = tf.placeholder(tf.int32)
    with tf.Session() as session:
        try:
            session.run(tf.gather(X, ids), {ids: [[0, 1], [4, 9]]})
        except tf.errors.InvalidArgumentError as error:
            return [error.message.splitlines()[0], error.op.name]


def sparse_gradient(tf):
    table = tf.constant(X)
    (grad,) = tf.gradients(tf.nn.embedding_lookup(table, IDS) * 2, table)
    with tf.Session() as session:
        return session.run([grad.values, grad.indices, grad.dense_shape])


def lookup(tf, *arguments, **options):
    return tf.nn.embedding_lookup(*arguments, **options)


CASES = [
    Op("gather", lambda tf, x, i: tf.gather(x, i), X, IDS),
    Op("gather_scalar", lambda tf, x, i: tf.gather(x, i), X, np.int64(2)),
    Op("gather_nothing", lambda tf, x, i: tf.gather(x, i), X, ints()),
    Op("gather_axis", lambda tf, x: [tf.gather(x, [[1, 1, 0]], axis=a) for a in (1, -1)], CUBE),
    Op("gather_strings", lambda tf, i: tf.gather(["a", "b"], i), ints(1, 1, 0)),
    Op("gather_beyond", lambda tf, x, i: tf.gather(x, i), X, ints(0, 4), fails=True),
    Op("gather_negative", lambda tf, x: tf.gather(x, -1), X, fails=True),
    Op("gather_bad_axis", lambda tf, x: tf.gather(x, [0], axis=2), X, fails=True),
    Op("gather_nd", lambda tf, x, i: tf.gather_nd(x, i), CUBE, ints([1, 2], [0, 1], [1, 2])),
    Op("gather_nd_rows", lambda tf, x: tf.gather_nd(x, [[1], [3]]), X),
    Op("gather_nd_element", lambda tf, x: tf.gather_nd(x, [3, 1]), X, gradient=False),
    Op("gather_nd_beyond", lambda tf, x: tf.gather_nd(x, [[0, 2]]), X, fails=True),
    Op("gather_nd_too_deep", lambda tf, x: tf.gather_nd(x, [[0, 0, 0]]), X, fails=True),
    Op("scatter_nd", lambda tf, x: tf.scatter_nd([[1], [3], [1]], x, [4, 2]), SHORT),
    Op(
        "segment_sum",
        lambda tf, x, i: tf.unsorted_segment_sum(x, i, 4),
        X,
        ints(2, -1, 0, 2),
        declare=RANKED,
    ),
    Op(
        "segment_sum_fed_count",
        lambda tf, x, n: tf.unsorted_segment_sum(x, [[0, 1, 0], [2, 2, 0]], n),
        CUBE,
        np.int32(3),
    ),
    Op("segment_beyond", lambda tf, x: tf.unsorted_segment_sum(x, [0, 1, 2], 2), SHORT, fails=True),
    Op("segment_misfit", lambda tf, x: tf.unsorted_segment_sum(x, [0, 1], 2), SHORT, fails=True),
    Op("unique", lambda tf, x: tf.unique(x), ints(4, 1, 4, 7, 1)),
    Op("unique_strings", lambda tf: tf.unique(["b", "a", "b"], tf.int64)),
    Op("unique_nothing", lambda tf, x: tf.unique(x), ints()),
    Op("unique_matrix", lambda tf, x: tf.unique(x), IDS, fails=True),
    Op("where", lambda tf, x: tf.where(x), MASK),
    Op("where_numbers", lambda tf, x: tf.where(x), ints(0, 0)),
    Op("boolean_mask", lambda tf, x, m: tf.boolean_mask(x, m), CUBE, MASK, declare=RANKED),
    Op("boolean_mask_axis", lambda tf, x: tf.boolean_mask(x, MASK[0], axis=1), CUBE),
    Op(
        "boolean_mask_misfit",
        lambda tf, x: tf.boolean_mask(x, MASK),
        X,
        fails=True,
        declare=["shape"],
    ),
    Op("lookup", lookup, X, IDS),
    Op("lookup_max_norm", lambda tf, x, i: lookup(tf, [x], i, max_norm=1.5), X, IDS),
    Op("lookup_mod", lambda tf, x, y, i: lookup(tf, [x, y], i), X, SHORT, SPREAD, declare=RANKED),
    Op("lookup_div", lambda tf, x, y, i: lookup(tf, [x, y], i, "div"), X, SHORT, SPREAD),
    Op("lookup_shards_beyond", lambda tf, x, y: lookup(tf, [x, y], [7]), X, SHORT, fails=True),
    Scenario(message_of_bad_index),
    Scenario(sparse_gradient),
]
