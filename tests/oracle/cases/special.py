import numpy as np
from oracle.table import Op, Values, numbers

ANY, UNIT, ABOVE_ONE = (
    numbers(2, 5, low=-4, high=4),
    numbers(7, low=-0.95, high=0.95),
    numbers(6, low=1.1, high=30),
)
POSITIVE = numbers(9, low=0.1, high=15)


def function(name, x):
    return [
        Op(f"{name}_{x.astype(t).dtype}", lambda tf, x: getattr(tf, name)(x), x.astype(t))
        for t in "fd"
    ]


CASES = [
    *(
        row
        for name in ["atan", "sinh", "cosh", "asinh", "erf", "erfc"]
        for row in function(name, ANY)
    ),
    *(row for name in ["asin", "acos", "atanh"] for row in function(name, UNIT)),
    *(row for name in ["lgamma", "digamma"] for row in function(name, POSITIVE)),
    *function("acosh", ABOVE_ONE),
    Op("erfc_far_out", lambda tf, x: tf.log(tf.erfc(x)), np.array([3.0, 9, 20]), gradient=False),
    Op(
        "gamma_of_negatives",
        lambda tf, x: [tf.lgamma(x), tf.digamma(x)],
        np.array([-0.5, -2.3, 0.2]),
        gradient=False,
    ),
    Op("atan2", lambda tf, y, x: tf.atan2(y, x), ANY, numbers(2, 5)),
    Op(
        "atan2_on_the_axes",
        lambda tf, y, x: tf.atan2(y, x),
        [0.0, 0, 1, -1, 0],
        [1.0, -1, 0, 0, 0],
        gradient=False,
    ),
    Values(
        "polygamma",
        lambda tf, x: tf.polygamma(tf.cast(2, x.dtype), x),
        POSITIVE.astype("d"),
        gradient=False,
    ),
    Values("lbeta", lambda tf, x: tf.lbeta(x), POSITIVE.reshape(3, 3).astype("d")),
    Values(
        "xlogy",
        lambda tf, x, y: [tf.math.xlogy(x, y), tf.math.xdivy(x, y)],
        [0.0, 2],
        [0.0, 3],
        gradient=False,
    ),
    Values(
        "div_no_nan",
        lambda tf, x, y: tf.div_no_nan(x, y),
        ANY,
        np.array([0, 1, 2, 0, 3], "f"),
        smooth=False,
    ),
    Values("where_v2", lambda tf, x, y: tf.where_v2(x > 0, x, y), ANY, numbers(5)),
    Values("reduce_std", lambda tf, x: [tf.math.reduce_std(x, 1), tf.math.reduce_variance(x)], ANY),
    Values("saturate_cast", lambda tf, x: tf.saturate_cast(x * 100, tf.uint8), ANY),
    Values(
        "crelu",
        lambda tf, x: [tf.nn.crelu(x), tf.nn.swish(x), tf.nn.zero_fraction(tf.nn.relu(x))],
        ANY,
        gradient=False,
    ),
    Values(
        "log_poisson_loss", lambda tf, x, y: tf.nn.log_poisson_loss(x, y, True), POSITIVE[:7], UNIT
    ),
    Values("weighted_moments", lambda tf, x, w: tf.nn.weighted_moments(x, [1], w), ANY, abs(ANY)),
    Values(
        "normalize_moments",
        lambda tf, x: tf.nn.normalize_moments(*tf.nn.sufficient_statistics(x, [1])),
        ANY,
    ),
    Op(
        "atan2_signed_zeros",
        lambda tf, y, x: tf.atan2(y, x),
        np.float32([-0.0, 0.0, 0.0, -0.0]),
        np.float32([-1, -1, -0.0, -0.0]),
        gradient=False,
    ),
    Op(
        "lgamma_infinite",
        lambda tf, x: tf.lgamma(x),
        np.float32([np.inf, -np.inf, 0]),
        gradient=False,
    ),
]
