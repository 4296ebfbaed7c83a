import numpy as np
from oracle.table import Op, Scenario, numbers, outcome


def dtypes_of_constants(tf):
    values = [1, 1.5, True, "a", 2**40, [], [1, 2.5], np.float64(1), np.zeros(2, "uint8"), [b"a"]]
    return [str(tf.constant(value)) for value in values]


def refused_constants(tf):
    arguments = [
        (None,),
        ([[1], [2, 3]],),
        (1.0, tf.int32),
        (1, tf.bool),
        ("a", tf.float32),
        (1, tf.string),
        ([1, "a"],),
        ([1, 2, 3], None, [2]),
    ]
    return [outcome(lambda args=args: tf.constant(*args)) for args in arguments]


def spellings_of_dtypes(tf):
    spellings = ["float", "double", "half", "int64", float, bool, np.uint8, np.dtype("S3"), object]
    return [repr(tf.as_dtype(spelling)) for spelling in spellings]


def defaults(tf):
    count = tf.placeholder_with_default(2, [])
    sizes = tf.placeholder_with_default([1], [None], "sizes")
    tensors = [count, sizes, tf.range(count)]
    with tf.Session() as session:
        values = [session.run(tensors, feeds) for feeds in ({}, {count: 3, sizes: [4, 5]})]
    return [[str(x) for x in tensors], values, outcome(lambda: tf.placeholder_with_default(1, [2]))]


def groups(tf):
    x, variable, op = tf.constant(1), tf.Variable(1), tf.no_op()
    made = [tf.group(), tf.group(x, [op, (variable,)], name="all"), tf.group({"a": x})]
    facts = [[op.name, op.type, sorted(x.name for x in op.control_inputs)] for op in made]
    return [facts, outcome(lambda: tf.group(x, None)), outcome(lambda: tf.group([1]))]


CASES = [
    Op("identity", lambda tf, x: tf.identity(x), numbers(2, 3)),
    Op("constant_fills", lambda tf: tf.constant([1, 2], shape=[2, 2])),
    Op("constant_repeats", lambda tf: tf.constant(0.1, shape=[3, 2])),
    Op("constant_casts", lambda tf: tf.constant(np.arange(3), "float")),
    Op("constant_string", lambda tf: tf.constant([["a", "é"]])),
    Op("constant_empty_strings", lambda tf: tf.constant([], tf.string, [2])),
    Op("default_gradient", lambda tf, x: tf.placeholder_with_default(x, None), numbers(2)),
    Scenario(defaults),
    Scenario(groups),
    Scenario(dtypes_of_constants),
    Scenario(refused_constants),
    Scenario(spellings_of_dtypes),
]
