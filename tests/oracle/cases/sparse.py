import os
import tempfile

import numpy as np
from oracle.table import Op, Scenario, Values, numbers, outcome

PLACES, VALUES = [[0, 1], [0, 3], [2, 0], [2, 1]], numbers(4)
WORDS = [b" a,b  c", b"", b"d, e"]


def sparse(tf, values=VALUES, places=PLACES):
    return tf.SparseTensor(places, values, [3, 4])


def fetched(name, build):
    return Scenario(lambda tf: tf.Session().run(build(tf)), name)


def product(name, shape, **options):
    return Op(
        name,
        lambda tf, v, b: tf.sparse_tensor_dense_matmul(sparse(tf, v), b, **options),
        VALUES,
        numbers(*shape),
        declare=["shape"],
    )


def hashed(tf, places):
    """No number can count all the places of this shape."""
    return tf.SparseTensor(places, VALUES[: len(places)], [4, 2**63 - 1])


def printing(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "log")
        session = tf.Session()
        count = tf.py_func(lambda: np.int64(7), [], tf.int64)
        line = tf.print("n", count, output_stream="file://" + path)
        for _ in range(2):
            session.run(line)
        with open(path) as file:
            return file.read(), session.run(tf.Print(1, [1], ""))


def placeholders(tf):
    xs = [tf.sparse_placeholder(tf.float32, shape) for shape in (None, [None, 4], [3, 4])]
    return tf.Session().run(
        [tf.sparse_tensor_to_dense(x) for x in xs], {x: (PLACES, VALUES, [3, 4]) for x in xs}
    )


def tables(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "words")
        with open(path, "w") as file:
            file.write("one\ntwo\n")
        lookup = tf.contrib.lookup
        pairs = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a", "b"], [1.5, 2]), -1
        )
        found = [
            pairs.lookup(tf.constant([["b", "c"]])),
            pairs.size(),
            lookup.index_table_from_file(path).lookup(tf.constant(["two", "three"])),
            lookup.index_to_string_table_from_file(path).lookup(tf.constant([1, 5], tf.int64)),
            lookup.index_table_from_tensor(tf.constant(["x", "y"])).lookup(tf.constant("y")),
            lookup.index_to_string(tf.constant([0], tf.int64), tf.constant(["x"])),
        ]
        session = tf.Session()
        early = outcome(lambda: session.run(found[0]))
        session.run(tf.tables_initializer())
        return early, session.run(found)


def python_functions(tf):
    x = tf.constant([1.0, 2.0])
    double, text = tf.py_func(lambda a, s: (a * 2, s + b"!"), [x, "hi"], [tf.float32, tf.string])
    wrong = [
        tf.py_func(f, [x], tf.float32)
        for f in (lambda a: a.astype("d"), lambda a: int("x"), lambda a: 1 / 0)
    ]
    session = tf.Session()
    return session.run([double, text, tf.Print(x, [x], "x: ")]), [
        outcome(lambda y=y: session.run(y)) for y in wrong
    ]


def assertions(tf):
    x, session = tf.placeholder(tf.float32), tf.Session()
    checks = [
        tf.assert_positive(x),
        tf.assert_less(x, 2.0),
        tf.assert_equal(x, 1.0),
        tf.assert_rank(x, 1),
        tf.assert_near(x, 1.0),
    ]
    checks += [tf.check_numerics(1 / (x - 1), "x").op, tf.ensure_shape(x, [2]).op]
    early = [outcome(lambda: tf.assert_equal(1, 2)), outcome(lambda: tf.assert_rank([1], 2))]
    return early, [
        [outcome(lambda c=c, v=v: session.run(c, {x: v})) for c in checks] for v in (1, [-1, 3])
    ]


def own_gradients(tf):
    @tf.custom_gradient
    def clipped(x):
        return x * 2, lambda grad: tf.clip_by_value(grad, -1, 1)

    x, graph = tf.constant([0.5, -2.0]), tf.get_default_graph()
    name = f"Tripled{os.urandom(4).hex()}"
    tf.RegisterGradient(name)(lambda op, grad: grad * 3 * op.inputs[0])
    with graph.gradient_override_map({"Sign": "Identity", "Relu": name}):
        ys = [clipped(x) ** 2, tf.sign(x), tf.nn.relu(x)]
    return tf.Session().run([ys, [tf.gradients(y, x) for y in ys]])


def templates(tf):
    scale = tf.make_template("scale", lambda x, k: x * k * tf.get_variable("w", []), k=2.0)
    other = tf.make_template("scale", lambda: tf.get_variable("w", []), create_scope_now_=True)
    scale(1.0), scale(2.0), other(), other()
    return [v.name for v in tf.global_variables()]


CASES = [
    product("sparse_dense_matmul", (4, 2)),
    product("sparse_dense_matmul_adjoints", (2, 3), adjoint_a=True, adjoint_b=True),
    Scenario(placeholders),
    fetched("retain", lambda tf: tf.sparse_retain(sparse(tf), [True, False, False, True])),
    fetched("times_and_over", lambda tf: [sparse(tf) * 2, sparse(tf) / numbers(4, low=1)]),
    fetched("reorder", lambda tf: tf.sparse_reorder(sparse(tf, places=PLACES[::-1]))),
    fetched("reshape", lambda tf: tf.sparse_reshape(sparse(tf), [2, -1])),
    fetched("transpose", lambda tf: tf.sparse_transpose(sparse(tf))),
    fetched(
        "concat",
        lambda tf: [tf.sparse_concat(axis, [sparse(tf), sparse(tf, -VALUES)]) for axis in (0, 1)],
    ),
    fetched(
        "add",
        lambda tf: [
            tf.sparse_add(sparse(tf), x)
            for x in (sparse(tf, places=[[0, 0], *PLACES[1:]]), tf.ones([3, 4]))
        ],
    ),
    fetched(
        "reduce_sum",
        lambda tf: [tf.sparse_reduce_sum(sparse(tf), *x) for x in ([], [1], [0, True])],
    ),
    fetched("softmax", lambda tf: tf.sparse_softmax(sparse(tf))),
    fetched("fill_empty_rows", lambda tf: tf.sparse_fill_empty_rows(sparse(tf), 9)),
    fetched("to_indicator", lambda tf: tf.sparse_to_indicator(sparse(tf, [1, 4, 0, 0]), 5)),
    fetched("from_dense", lambda tf: tf.sparse.from_dense([[0, 2], [3, 0]])),
    fetched(
        "edit_distance",
        lambda tf: [
            tf.edit_distance(
                sparse(tf, list("abcd")),
                sparse(tf, list("bxcd"), [[0, 0], [1, 0], [2, 0], [2, 1]]),
                x,
            )
            for x in (True, False)
        ],
    ),
    fetched(
        "embedding_lookup_sparse",
        lambda tf: [
            tf.nn.embedding_lookup_sparse(numbers(5, 2), sparse(tf, [1, 4, 0, 0]), None, combiner=x)
            for x in ("sum", "mean", "sqrtn")
        ],
    ),
    fetched(
        "safe_embedding_lookup_sparse",
        lambda tf: tf.nn.safe_embedding_lookup_sparse(
            [tf.constant(numbers(5, 2))],
            tf.cast(sparse(tf, np.array([1, -1, 0, 3], np.int32)), tf.int64),
            sparse(tf, abs(VALUES)),
        ),
    ),
    fetched(
        "string_split",
        lambda tf: [
            tf.string_split(WORDS),
            tf.string_split(WORDS, ", ", False),
            tf.string_split(WORDS, ""),
        ],
    ),
    fetched("strings_split", lambda tf: [tf.strings.split(WORDS), tf.strings.split(WORDS, ", ")]),
    fetched(
        "reduce_join",
        lambda tf: [
            tf.reduce_join([["a", "b"], ["c", "d"]], x, separator="-") for x in (None, 0, [0, 1])
        ],
    ),
    fetched(
        "string_maps",
        lambda tf: [f(WORDS) for f in (tf.strings.strip, tf.strings.upper, tf.strings.length)],
    ),
    fetched("substr", lambda tf: [tf.substr(["hello", "hi"], 1, 3), tf.substr("hello", -2, 1)]),
    fetched(
        "regex",
        lambda tf: [
            tf.regex_replace(WORDS, r"(\w),", r"\1\1"),
            tf.strings.regex_full_match(WORDS, "d.*"),
        ],
    ),
    fetched(
        "as_string",
        lambda tf: [
            tf.as_string(1.5),
            tf.as_string([3, 40], width=3, fill="0"),
            tf.as_string(2.5, 1, True),
            tf.as_string(True),
        ],
    ),
    fetched(
        "serialize_tensor", lambda tf: tf.parse_tensor(tf.serialize_tensor(VALUES), tf.float32)
    ),
    Values("tuple", lambda tf, x: tf.tuple([x, x * 2]), VALUES),
    Scenario(tables),
    Scenario(python_functions),
    Scenario(assertions),
    Scenario(own_gradients),
    Scenario(templates),
    Scenario(printing),
    fetched("measures", lambda tf: [f(sparse(tf)) for f in (tf.shape, tf.size, tf.rank)]),
    fetched(
        "functions_that_keep_zero",
        lambda tf: [
            f(sparse(tf, abs(VALUES)))
            for f in (tf.abs, tf.negative, tf.sign, tf.square, tf.sqrt, tf.tanh, tf.erf)
        ],
    ),
    fetched("dense_times_sparse", lambda tf: tf.constant(numbers(3, 1)) * sparse(tf)),
    *(
        Values(
            f"times_{len(shape)}_axes",
            lambda tf, v, x: (sparse(tf, v) * x).values,
            VALUES,
            numbers(*shape),
            declare=["shape"],
        )
        for shape in [(4,), (3, 1)]
    ),
    *(
        Values(
            f"to_dense_{len(shape)}_axes",
            lambda tf, v, x: tf.sparse_to_dense(PLACES, [3, 4], v, x),
            numbers(*shape),
            numbers(low=0),
            gradient=bool(shape),
        )
        for shape in [(4,), ()]
    ),
    fetched(
        "add_hashed", lambda tf: tf.sparse_add(hashed(tf, [[0, 2], [3, 1]]), hashed(tf, [[3, 1]]))
    ),
    fetched(
        "fill_empty_rows_hashed",
        lambda tf: tf.sparse_fill_empty_rows(hashed(tf, [[0, 2**62], [0, 1], [3, 5]]), 9),
    ),
    fetched(
        "fill_empty_rows_of_rank_3",
        lambda tf: tf.sparse_fill_empty_rows(tf.SparseTensor([[1, 2, 1]], [1], [3, 3, 2]), 9),
    ),
    fetched("reduce_join_nothing", lambda tf: [tf.reduce_join(WORDS, []), tf.reduce_join("a")]),
    fetched(
        "regex_classes_and_whole_match",
        lambda tf: [
            tf.regex_replace(WORDS, "[[:punct:][:space:]]+", r"<\0\\0>"),
            tf.regex_replace("a:b p", "[:punct:]", "_"),
            tf.regex_replace(WORDS, "([^[:alpha:]])", r"\10"),
        ],
    ),
    fetched("as_string_bytes", lambda tf: tf.as_string(np.int8(-3))),
]
