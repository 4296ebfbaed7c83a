import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

SPECIAL = np.float32([np.nan, -np.inf, np.inf, 0, -1, 2])
HALVES = np.float32([-2.5, -1.5, -0.5, 0, 0.5, 1.5, 1.7])


def unary(name, x, suffix="", **options):
    return Op(name + suffix, lambda tf, x: getattr(tf, name)(x), x, **options)


def each(name, functions, x, **options):
    return Op(name, lambda tf, x: [getattr(tf, f)(x) for f in functions.split()], x, **options)


def casts(name, x, targets, **options):
    return Op(name, lambda tf, x: [tf.cast(x, dtype) for dtype in targets.split()], x, **options)


def refused_dtypes(tf):
    calls = [
        lambda: tf.sqrt(4),
        lambda: tf.floor(1),
        lambda: tf.negative(True),
        lambda: tf.abs("a"),
    ]
    return [outcome(call) for call in calls]


def names_for_python_numbers(tf):
    tensors = [tf.abs(1.0), tf.round(1.5), tf.round(1), tf.cast(1, "float"), tf.cast(1.0, "float")]
    return [x.name for x in tensors] + [tf.get_default_graph().version]


CASES = [
    *[
        unary(name, numbers(2, 3))
        for name in [
            "negative",
            "abs",
            "sign",
            "square",
            "exp",
            "expm1",
            "sin",
            "cos",
            "tanh",
            "sigmoid",
            "log_sigmoid",
        ]
    ],
    *[
        unary(name, numbers(2, 3, low=0.2, high=1.3))
        for name in ["sqrt", "rsqrt", "reciprocal", "log", "log1p", "tan"]
    ],
    *[
        unary(name, SPECIAL, "_special", smooth=False)
        for name in [
            "abs",
            "sign",
            "sqrt",
            "rsqrt",
            "reciprocal",
            "log",
            "exp",
            "sigmoid",
            "log_sigmoid",
        ]
    ],
    each("rounding", "floor ceil round", HALVES, smooth=False),
    each("classes_of_floats", "is_nan is_inf is_finite", SPECIAL),
    each("tiny_arguments", "expm1 log1p tanh sin", np.float32([1e-8, -3e-9])),
    each("integers", "negative abs sign square round", np.int32([-3, 0, 2])),
    each("doubles", "exp log tanh sigmoid rsqrt", numbers(3, low=0.1, dtype="float64")),
    each("half_floats", "exp sigmoid", numbers(3, dtype="float16")),
    each("empty", "exp abs", numbers(0, 2)),
    each("conversions", "to_float to_double to_int32 to_int64", np.int16([-3, 7])),
    casts("cast_floats", HALVES, "float32 float64 int32 int8 bool"),
    casts("cast_integers", np.int64([-1, 0, 300]), "float32 uint8 int32 bool"),
    casts("cast_bools", [True, False], "float32 int64"),
    casts("cast_to_string", np.int32([1]), "string", fails=True),
    Scenario(refused_dtypes),
    Scenario(names_for_python_numbers),
]
