import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X, Y = numbers(2, 3), numbers(2, 3, low=0.5)
INTEGERS = np.int32([7, -7, 7, -7, 6, 0]), np.int32([2, 2, -2, -2, -3, 5])
TIES = np.float32([1, 2, 3, np.nan, 1]), np.float32([2, 2, 2, 1, np.nan])
MASK = np.array([[True, False, True], [False, False, True]])


def each(name, functions, x, y, **options):
    return Op(
        name, lambda tf, x, y: [getattr(tf, f)(x, y) for f in functions.split()], x, y, **options
    )


def where(name, *inputs, **options):
    return Op(name, lambda tf, *xs: tf.where(*xs), *inputs, **options)


def operators(tf, x, y):
    return [x + y, x - y, x * y, x / y, x // y, x % y, y**2, -x, abs(x), x < y, x >= y]


def reflected_operators(tf, y):
    return [3 + y, 3 - y, 3 * y, 3 / y, 3 // y, 3 % y, 3**y, y.__div__(2), y.__rdiv__(3)]


def numpy_on_the_left(tf, y):
    return [np.ones(3) * y, np.float64(2) - y, np.ones((1, 2)) @ y, np.ones(3) < y]


def refused_operands(tf):
    x, i = tf.constant([1.0, 2.0]), tf.constant([1, 2])
    calls = [
        lambda: x + i,
        lambda: x / i,
        lambda: i * 1.5,
        lambda: x + None,
        lambda: x * [1, 2, 3],
        lambda: tf.multiply(2, x),
        lambda: tf.div(x, i),
        lambda: x & x,
        lambda: tf.add_n([]),
        lambda: tf.scalar_mul(x, x),
        lambda: tf.where(x > 0, x),
    ]
    return [outcome(call) for call in calls]


def operators_on_variables(tf):
    v = tf.Variable([1.0, 2.0])
    ys = [
        v + 1,
        2 * v,
        v / v,
        -v,
        v > 1,
        v[0],
        tf.cast(v, tf.float32),
        tf.cast(v, "int32"),
        tf.reduce_sum(v),
    ]
    facts = [y.name for y in ys], tf.get_default_graph().version
    with tf.Session() as session:
        session.run(v.initializer)
        return facts, session.run(ys)


def sizes_stay_usable(tf, x):
    size = tf.shape(x)[0]
    return tf.zeros([size // 2 + size % 3, tf.maximum(size - 3, 1)])


CASES = [
    *[
        each(name, name, X, Y)
        for name in [
            "add",
            "subtract",
            "multiply",
            "realdiv",
            "floormod",
            "maximum",
            "minimum",
            "squared_difference",
        ]
    ],
    each("quotients", "div divide truediv floordiv floor_div truncatediv", X, Y, smooth=False),
    each("truncatemod", "truncatemod", X, Y, gradient=False),
    each("floormod_signs", "mod floor_div", *np.float32(INTEGERS), smooth=False),
    each("float_by_zero", "div mod floordiv", np.float32([1, 0]), np.float32(0), gradient=False),
    each("integer_quotients", "div divide floordiv mod truncatediv truncatemod", *INTEGERS),
    each("byte_quotients", "truediv div", np.uint8([7, 200]), np.uint8([2, 3])),
    each("div_by_zero", "div", np.int32([1, 2]), np.int32([1, 0]), fails=True),
    each("mod_by_zero", "mod", np.int64([1, 2]), np.int64(0), fails=True),
    each("pow", "pow", Y, X),
    each(
        "pow_edges",
        "pow",
        np.float32([0, 0, 0, -2, -2]),
        np.float32([0, 1, 2, 2, 0.5]),
        smooth=False,
    ),
    each("pow_integers", "pow", np.int32([2, -3, 0, 5]), np.int32([10, 3, 0, 1])),
    each("pow_negative", "pow", np.int32([2]), np.int32([-1]), fails=True),
    each("extremes_at_ties", "maximum minimum", *TIES, smooth=False),
    each("integer_extremes", "maximum minimum squared_difference", *INTEGERS),
    each("broadcast_both", "multiply subtract maximum", numbers(2, 1, 3), numbers(4, 1)),
    each("broadcast_same_rank", "multiply add", numbers(1), numbers(3)),
    each("broadcast_scalar", "multiply divide", numbers(), Y),
    each("broadcast_to_empty", "multiply", numbers(0, 3), numbers(1, 3)),
    each("broadcast_mismatch", "add", numbers(2), numbers(3), fails=True),
    each("comparisons", "equal not_equal less less_equal greater greater_equal", *TIES),
    each("compare_bools", "equal not_equal", MASK, MASK[0]),
    each("strings", "equal not_equal add", np.array([b"a", b"bc"], object), np.array(b"a", object)),
    each("logic", "logical_and logical_or logical_xor", MASK, MASK[0]),
    Op("logic_operators", lambda tf, a, b: [a & b, a | False, True ^ a, ~a], MASK, MASK[0]),
    Op("float_operators", operators, X, Y),
    Op("integer_operators", operators, *INTEGERS),
    Op("reflected_operators", reflected_operators, Y),
    Op("reflected_on_integers", reflected_operators, np.int32([1, 2, 4])),
    Op("numpy_on_the_left", numpy_on_the_left, Y),
    Op("same_operand_twice", lambda tf, x: x * x, X),
    Op("named_divide", lambda tf, x: tf.divide(x, 2, name="half"), INTEGERS[0]),
    Op("scalar_mul", lambda tf, x: tf.scalar_mul(2, x), X),
    Op("add_n", lambda tf, x, y: [tf.add_n([x, y, x]), tf.add_n([x], name="one")], X, Y),
    Op("add_n_mismatch", lambda tf, x, y: tf.add_n([x, y]), numbers(2), numbers(1), fails=True),
    Op("sizes_stay_usable", sizes_stay_usable, numbers(5)),
    where("where", MASK, X, Y),
    where("where_rows", [True, False], numbers(2, 2), numbers(2, 2, low=0)),
    where("where_scalar", False, X, Y),
    where(
        "where_strings",
        [True, False],
        np.array([b"a", b"b"], object),
        np.array([b"c", b"d"], object),
    ),
    where("where_indices", MASK),
    where("where_wrong_rows", MASK[0], X, Y, fails=True),
    where("where_never_broadcasts", MASK, X, Y[:1], fails=True),
    Scenario(refused_operands),
    Scenario(operators_on_variables),
]
