"""`tf.math`."""

from tensorlet.ops.activations import log_sigmoid, softplus, softsign
from tensorlet.ops.arithmetic import (
    add,
    add_n,
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    not_equal,
    pow,
    scalar_mul,
    squared_difference,
    subtract,
)
from tensorlet.ops.division import divide, floordiv, floormod, mod, truediv
from tensorlet.ops.elementwise import (
    abs,
    ceil,
    cos,
    exp,
    expm1,
    floor,
    is_finite,
    is_inf,
    is_nan,
    log,
    log1p,
    negative,
    reciprocal,
    round,
    rsqrt,
    sigmoid,
    sign,
    sin,
    sqrt,
    square,
    tan,
    tanh,
)
from tensorlet.ops.gathering import unsorted_segment_sum
from tensorlet.ops.normalization import l2_normalize
from tensorlet.ops.reductions import (
    argmax,
    argmin,
    count_nonzero,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from tensorlet.ops.softmax import log_softmax, softmax

from ._members import MATH as _MATH
from ._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    members=_MATH
    | {
        "tensorlet.ops.sorting": "in_top_k top_k",
        "tensorlet.tf.formulas": """accumulate_n divide_no_nan=div_no_nan multiply_no_nan
            reduce_std reduce_variance xdivy xlogy""",
        "tensorlet.tf.nn.statistics": "zero_fraction",
    },
)
