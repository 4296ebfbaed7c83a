import numpy as np
from oracle.table import Op, Scenario, outcome


def example(tf, **features):
    message = tf.train.Example()
    for key, (kind, values) in features.items():
        feature = message.features.feature[key]
        if kind:
            getattr(feature, kind).SetInParent()
            getattr(feature, kind).value.extend(values)
    return message.SerializeToString()


def every_kind_of_feature(tf):
    features = {
        "label": tf.FixedLenFeature([], tf.int64),
        "name": tf.FixedLenFeature([], tf.string, "nobody"),
        "box": tf.FixedLenFeature([2, 1], tf.float32, [7.0, 8.0]),
        "size": tf.FixedLenFeature([1], tf.int64, tf.constant([4], tf.int64)),
        "words": tf.VarLenFeature(tf.string),
        "marks": tf.io.VarLenFeature(tf.float32),
        "pairs": tf.FixedLenSequenceFeature([2], tf.int64, True, -1),
        "notes": tf.FixedLenSequenceFeature([], tf.string, True),
    }
    full = example(
        tf,
        label=("int64_list", [2**40]),
        name=("bytes_list", [b"a\0"]),
        box=("float_list", [0.1, -2]),
        words=("bytes_list", [b"x", b""]),
        pairs=("int64_list", [1, 2, 3, 4]),
        notes=("bytes_list", [b"n"]),
    )
    bare = example(tf, label=("int64_list", [-1]), words=("bytes_list", [b"y"]))
    record, batch = tf.placeholder(tf.string), tf.placeholder(tf.string, [None])
    one, many = tf.parse_single_example(record, features), tf.parse_example(batch, features)
    dense = [tf.sparse_tensor_to_dense(many[key]) for key in ["words", "marks"]]
    tensors = [getattr(x, "values", x) for parsed in [one, many] for x in parsed.values()] + dense
    session = tf.Session()
    return [
        [[x.name, x.dtype.name, str(x.shape)] for x in tensors],
        tf.get_default_graph().version,
        [session.run(one, {record: x}) for x in [full, bare]],
        [session.run([many, dense], {batch: x}) for x in [[bare, full, bare], []]],
    ]


def missing_and_misshapen_features(tf):
    specs = [
        tf.FixedLenFeature([2], tf.int64),
        tf.FixedLenFeature([2], tf.int64, [7, 8]),
        tf.FixedLenFeature([2], tf.float32, [7, 8]),
        tf.FixedLenFeature([0], tf.int64),
        tf.FixedLenSequenceFeature([2], tf.int64, True),
        tf.VarLenFeature(tf.float32),
    ]
    records = [example(tf, a=("int64_list", values)) for values in [[1, 2], [1, 2, 3], []]]
    records += [example(tf, a=(None, None)), b"", records[0][:-1]]
    record, session = tf.placeholder(tf.string, []), tf.Session()
    return [
        [outcome(lambda x=x, y=y: session.run(y, {record: x})) for x in records]
        for y in [tf.parse_single_example(record, {"a": spec}) for spec in specs]
    ]


def refused_features(tf):
    specs = [
        tf.FixedLenSequenceFeature([2], tf.int64),
        tf.FixedLenFeature([2], tf.int32),
        tf.FixedLenFeature([None], tf.int64),
        tf.FixedLenFeature(None, tf.int64),
        tf.FixedLenFeature([2], tf.int64, 7),
        tf.int64,
    ]
    requests = [{}, *({"a": spec} for spec in specs)]
    good = {"a": tf.VarLenFeature(tf.int64)}
    return [
        [outcome(lambda x=x: tf.parse_example([""], x)) for x in requests],
        outcome(lambda: tf.parse_example("", good)),
        outcome(lambda: tf.parse_single_example([""], good)),
    ]


def sparse_tensors(tf):
    sparse = tf.SparseTensor([[0, 1], [1, 0]], [2.0, 3.0], [2, 2])
    dense, session = tf.sparse_tensor_to_dense(sparse, -1), tf.Session()
    fed = tf.SparseTensor(*map(tf.placeholder, [tf.int64, tf.float32, tf.int64]))
    value = tf.SparseTensorValue([[1, 1], [0, 0]], [5.0, 6.0], [2, 2])
    return [
        [str(sparse.get_shape()), sparse.dtype.name, dense.name, str(dense.shape)],
        session.run([sparse, dense]),
        fed.eval({fed: value}, session).values,
        outcome(lambda: tf.SparseTensor([[0]], [1, 2], [3])),
    ]


def raw(name, texts, dtype, fails=False, **options):
    def build(tf, x):
        return tf.decode_raw(x, dtype, **options)

    return Op(f"decode_raw_{name}", build, np.array(texts, object), fails=fails)


def placed(name, indices, shape, values, fails=False, **options):
    def build(tf, indices, values):
        return tf.sparse_to_dense(indices, shape, values, 9, **options)

    return Op(f"sparse_to_dense_{name}", build, np.int32(indices), np.int32(values), fails=fails)


CASES = [
    Scenario(every_kind_of_feature),
    Scenario(missing_and_misshapen_features),
    Scenario(refused_features),
    Scenario(sparse_tensors),
    raw("bytes", b"a\0\xff\0", "uint8"),
    raw("batch", [[b"abcd"], [b"\0\0\0\x80"]], "int16"),
    raw("big_endian", b"abcdefgh", "int32", little_endian=False),
    raw("floats", np.float32([1.5, -2]).tobytes(), "float32"),
    raw("bool", b"\0\1", "bool"),
    raw("empty", b"", "int32"),
    raw("no_strings", [], "uint8"),
    raw("odd_length", b"abc", "int16", fails=True),
    raw("uneven", [b"ab", b"a"], "uint8", fails=True),
    raw("to_strings", b"ab", "string", fails=True),
    placed("matrix", [[0, 1], [1, 0]], [2, 3], [1, 2]),
    placed("one_value", [0, 2], [3], 1),
    placed("one_index", 1, [3], 1),
    placed("unchecked", [2, 0, 0], [3], [1, 2, 3], validate_indices=False),
    placed("unordered", [2, 0], [3], 1, fails=True),
    placed("repeated", [0, 0], [3], 1, fails=True),
    placed("negative", [-1], [3], 1, fails=True, validate_indices=False),
    placed("too_far", [3], [3], 1, fails=True),
    placed("too_few_values", [0, 1], [3], [1], fails=True),
]
