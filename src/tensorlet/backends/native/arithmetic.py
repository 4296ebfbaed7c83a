"""The elementwise primitives, on registers."""

import operator
from collections.abc import Callable

import numpy as np

from . import elementary
from .assembler import Reg


def _maximum(x: Reg, y: Reg) -> Reg:
    return _with_nan(x < y, y).select(y, x)


def _minimum(x: Reg, y: Reg) -> Reg:
    return _with_nan(x > y, y).select(y, x)


def _with_nan(takes_y: Reg, y: Reg) -> Reg:
    return takes_y | (y != y) if y.dtype.kind == "f" else takes_y


def _absolute(x: Reg) -> Reg:
    return x.intrinsic("fabs") if x.dtype.kind == "f" else (x < 0).select(-x, x)


def _shift(x: Reg, count: Reg, apply: Callable[[Reg, Reg | int], Reg]) -> Reg:
    """LLVM leaves a shift by the whole width undefined."""
    bits = 8 * x.dtype.itemsize
    in_range = (count >= 0) & (count < bits)
    return in_range.select(apply(x, count), apply(apply(x, bits - 1), 1))


def _cast(x: Reg, dtype: np.dtype) -> Reg:
    if x.dtype.kind != "f" or dtype.kind != "i":
        return x.to(dtype)
    least = int(np.iinfo(dtype).min)
    return (x.intrinsic("fabs") < -least).select(x.to(dtype), least)


CONVERSIONS: dict[str, Callable[[Reg, np.dtype], Reg]] = {"cast": _cast, "bitcast": Reg.view}

OPERATIONS: dict[str, Callable[..., Reg]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda x, y: x / y if x.dtype.kind == "f" else divmod(x, y)[0],
    "floor_div": operator.floordiv,
    "rem": lambda x, y: x % y if x.dtype.kind == "f" else divmod(x, y)[1],
    "pow": lambda x, y: x.intrinsic("pow", y),
    "max": _maximum,
    "min": _minimum,
    "neg": operator.neg,
    "abs": _absolute,
    "floor": lambda x: x.intrinsic("floor"),
    "round": lambda x: x.intrinsic("rint"),
    "sqrt": elementary.sqrt,
    "exp": elementary.exp,
    "expm1": elementary.expm1,
    "log": elementary.log,
    "log1p": elementary.log1p,
    "tanh": elementary.tanh,
    "sin": elementary.sin,
    "cos": elementary.cos,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda x, count: _shift(x, count, operator.lshift),
    "shift_right": lambda x, count: _shift(x, count, operator.rshift),
    "equal": operator.eq,
    "less": operator.lt,
    "less_equal": operator.le,
    "select": Reg.select,
}
