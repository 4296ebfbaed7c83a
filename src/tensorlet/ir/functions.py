"""Mathematical functions of values."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .values import Value, broadcast, broadcast_shapes, constant, elementwise, scalar_of


def maximum(x: Any, y: Any) -> Value:
    return elementwise("max", x, y)


def minimum(x: Any, y: Any) -> Value:
    return elementwise("min", x, y)


def remainder(x: Any, y: Any) -> Value:
    """Has the sign of `x`, as in C."""
    return elementwise("rem", x, y)


def equal(x: Any, y: Any) -> Value:
    return elementwise("equal", x, y)


def select(condition: Value, if_true: Any, if_false: Any) -> Value:
    """One of the two choices must be a value, which gives the dtype."""
    return elementwise("select", condition, if_true, if_false)


def floor(x: Value) -> Value:
    return elementwise("floor", x)


def round_to_even(x: Value) -> Value:
    return elementwise("round", x)


def sqrt(x: Value) -> Value:
    return elementwise("sqrt", x)


def exp(x: Value) -> Value:
    return elementwise("exp", x)


def expm1(x: Value) -> Value:
    return elementwise("expm1", x)


def log(x: Value) -> Value:
    return elementwise("log", x)


def log1p(x: Value) -> Value:
    return elementwise("log1p", x)


def tanh(x: Value) -> Value:
    return elementwise("tanh", x)


def sin(x: Value) -> Value:
    return elementwise("sin", x)


def cos(x: Value) -> Value:
    return elementwise("cos", x)


def bitcast(x: Value, dtype: DTypeLike) -> Value:
    """The same bits as another dtype of the same width."""
    return elementwise("bitcast", x, dtype=np.dtype(dtype))


def power(x: Value, y: Value) -> Value:
    """For integers, the exponent must not be negative."""
    exponent = scalar_of(y)
    if exponent in (1, 2, 3):
        result = x
        for _ in range(int(exponent) - 1):
            result = result * x
        return broadcast(result, broadcast_shapes(x.shape, y.shape))
    if x.dtype.kind == "f":
        return elementwise("pow", x, y)
    result = broadcast(constant(1, x.dtype), broadcast_shapes(x.shape, y.shape))
    for bit in range(np.iinfo(y.dtype).max.bit_length()):
        result = select(equal((y >> bit) & 1, 1), result * x, result)
        x = x * x
    return result
