import numpy as np
from oracle.cases.variables import started
from oracle.table import Op, Scenario, Values, numbers

X, ROWS = numbers(3, 5), numbers(5, 2)
SORTED, IDS = np.array([0, 0, 1, 3, 3], "int32"), np.array([2, 0, -1, 2, 0], "int32")
LENGTHS, TIES = np.array([2, 5, 0], "int32"), np.array([[1, 3, 3, 0], [2, 2, 2, 2]], "float32")


def segments(kind):
    rows = [
        Op(
            f"segment_{kind}",
            lambda tf, x, i: getattr(tf, f"segment_{kind}")(x, i),
            ROWS,
            SORTED,
            gradient=kind != "prod",
        )
    ]
    build = lambda tf, x, i: getattr(tf, f"unsorted_segment_{kind}")(x, i, 3)[::2]  # noqa: E731
    return [
        *rows,
        Values(f"unsorted_segment_{kind}", build, ROWS, abs(IDS) if kind == "prod" else IDS),
    ]


def scatters(tf):
    results = []
    for name in ["mul", "div", "max", "min", "nd_update", "nd_add", "nd_sub"]:
        v = tf.Variable(ROWS, use_resource=name in ("mul", "nd_add"))
        places = [[3], [1]] if name.startswith("nd") else [3, 1]
        results.append(getattr(tf, f"scatter_{name}")(v, places, numbers(2, 2)))
    return started(tf).run(results)


def assignment_to_a_slice(tf):
    v = tf.Variable(X)
    session = started(tf)
    session.run(v[1].assign(numbers(5)))
    session.run(v[:, 1:4:2].assign(numbers(3, 2)))
    return session.run(v)


def broadcast_shapes(tf):
    static = tf.broadcast_static_shape(tf.TensorShape([None, 1, 3]), tf.TensorShape([2, 1]))
    return str(static), tf.Session().run(tf.broadcast_dynamic_shape([4, 1, 3], [2, 1]))


CASES = [
    Scenario(broadcast_shapes),
    Op("cumsum", lambda tf, x: tf.cumsum(x, 1), X),
    Op("cumsum_backwards", lambda tf, x: tf.cumsum(x, exclusive=True, reverse=True), X),
    Op("cumprod", lambda tf, x: tf.cumprod(x, -1, exclusive=True), X),
    Op(
        "reverse_sequence",
        lambda tf, x, n: tf.reverse_sequence(x, n, 1),
        X,
        LENGTHS,
        declare=["shape"],
    ),
    Values(
        "reverse_sequence_by_time",
        lambda tf, x, n: tf.reverse_sequence(x, n, 0, 2),
        numbers(5, 2, 3),
        LENGTHS,
    ),
    Values("sequence_mask", lambda tf, n: tf.sequence_mask(n, 6, tf.float32), LENGTHS),
    Values("sequence_mask_to_the_longest", lambda tf, n: tf.sequence_mask(n), LENGTHS),
    Op("roll", lambda tf, x: tf.roll(x, [1, -7], [0, 1]), X),
    Op("top_k", lambda tf, x: tf.nn.top_k(x, 2), X),
    Op("top_k_ties", lambda tf, x: tf.nn.top_k(x, 2), TIES, smooth=False),
    Op("top_k_of_many", lambda tf, x: tf.nn.top_k(x, 3), numbers(2, 3, 20).round(), smooth=False),
    Op("top_k_too_many", lambda tf, x: tf.nn.top_k(x, 6), X, fails=True),
    Op(
        "in_top_k",
        lambda tf, x, y: tf.nn.in_top_k(x, y, 1),
        TIES,
        np.array([2, 7], "int32"),
        gradient=False,
    ),
    Values("sort", lambda tf, x: [tf.sort(x), tf.sort(x, 0, "DESCENDING"), tf.argsort(x, 0)], X),
    Values(
        "searchsorted",
        lambda tf, x, y: tf.searchsorted(tf.sort(x), y, "right"),
        TIES,
        TIES,
        gradient=False,
    ),
    Op("unique_with_counts", lambda tf, x: tf.unique_with_counts(x), IDS),
    Op("setdiff1d", lambda tf, x, y: tf.setdiff1d(x, y), IDS, SORTED),
    Values(
        "bincount",
        lambda tf, x: [tf.bincount(x), tf.bincount(x, [1.0, 2, 3, 4, 5], minlength=6)],
        SORTED,
    ),
    Values("histogram", lambda tf, x: tf.histogram_fixed_width(x, [-1.0, 1.0], 4), X),
    Values("confusion_matrix", lambda tf, x, y: tf.confusion_matrix(x, abs(y)), SORTED, IDS),
    *(row for kind in ["sum", "mean", "prod", "max", "min"] for row in segments(kind)),
    Op(
        "segments_out_of_order",
        lambda tf, x, i: tf.segment_sum(x, abs(i)),
        ROWS,
        IDS[::-1],
        fails=True,
    ),
    Values(
        "sparse_segment_mean",
        lambda tf, x, i: tf.sparse_segment_mean(x, i[::-1], [0, 0, 1, 1, 1], num_segments=2),
        ROWS,
        SORTED,
        gradient=False,
    ),
    Values("dynamic_partition", lambda tf, x, i: tf.dynamic_partition(x, i % 2, 2), ROWS, SORTED),
    Values(
        "dynamic_stitch",
        lambda tf, x: tf.dynamic_stitch([[0, 3], [1, 2, 4]], [x[:2], x[2:]]),
        ROWS,
        declare=["rank"],
    ),
    Values(
        "batch_gather",
        lambda tf, x: tf.reshape(tf.batch_gather(x, [[0, 4], [1, 1], [3, 2]]), [-1]),
        X,
        declare=["rank"],
    ),
    Op(
        "tensor_scatter_update",
        lambda tf, x, y: tf.tensor_scatter_update(x, [[0, 1], [2, 2]], y),
        X,
        numbers(2),
    ),
    Op(
        "tensor_scatter_sub",
        lambda tf, x, y: tf.tensor_scatter_sub(x, [[1], [1]], y),
        X,
        numbers(2, 5),
    ),
    Values(
        "meshgrid",
        lambda tf, x, y: tf.meshgrid(x, y) + tf.meshgrid(x, y, indexing="ij"),
        numbers(2),
        numbers(3),
    ),
    Values("repeat", lambda tf, x: tf.repeat(x, [2, 0, 1], 0) + 0, X, gradient=False),
    Values("unravel_index", lambda tf, i: tf.unravel_index(i, [2, 3]), LENGTHS, declare=["rank"]),
    Scenario(scatters),
    Scenario(assignment_to_a_slice),
    Scenario(
        lambda tf: tf.Session().run(tf.sort(numbers(3, 2), tf.constant(0))), "sort_tensor_axis"
    ),
    Op(
        "histogram_on_edges",
        lambda tf, x: tf.histogram_fixed_width(x, [0.1, 0.9], 8),
        np.array([0.1, 0.2, 0.3, 0.7, -np.inf, np.inf]),
        gradient=False,
    ),
]
