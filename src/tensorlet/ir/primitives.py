"""The primitives, each with its meaning in NumPy.

Every primitive is total: none fails or touches memory outside its operands, whatever their values.
What must be an error is tested by a `check` before it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from .contraction import contract


def _divide(x: ndarray, y: ndarray) -> ndarray:
    """Integers round towards zero, and a zero divisor counts as one."""
    if x.dtype.kind == "f":
        return x / y
    return _floor_divide(x - _remainder(x, y), y)


def _floor_divide(x: ndarray, y: ndarray) -> ndarray:
    """For integers only. A zero divisor counts as one."""
    return x // np.where(y == 0, y.dtype.type(1), y)


def _remainder(x: ndarray, y: ndarray) -> ndarray:
    """Has the sign of `x`. For integers, a zero divisor gives zero."""
    return np.fmod(x, y)


def _cast(x: ndarray, dtype: np.dtype) -> ndarray:
    """A float that the integer type cannot hold becomes that type's least value."""
    if x.dtype.kind == "f" and dtype.kind == "i":
        least = np.float64(np.iinfo(dtype).min)
        x = np.where(np.abs(x) < -least, x, least)
    return x.astype(dtype)


def _window(starts: Sequence[int], steps: Sequence[int], shape: Sequence[int]) -> tuple[Any, ...]:
    window = []
    for start, step, length in zip(starts, steps, shape, strict=True):
        stop = start + step * length
        window.append(slice(start, stop if stop >= 0 else None, step))
    return (*window, ...)


def _slice(x: ndarray, starts: Sequence[int], steps: Sequence[int], shape: Sequence[int]) -> Any:
    return x[_window(starts, steps, shape)]


def _windows(x: ndarray, axis: int, steps: Sequence[int], shape: Sequence[int]) -> ndarray:
    """`axis` becomes two, and a move along either is some `steps` along the old one."""
    strides = *x.strides[:axis], *(step * x.strides[axis] for step in steps), *x.strides[axis + 1 :]
    return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)


def _update(base: ndarray, piece: ndarray, starts: Sequence[int], steps: Sequence[int]) -> ndarray:
    result = base.copy()
    result[_window(starts, steps, piece.shape)] = piece
    return result


def _gather(x: ndarray, indices: ndarray, axis: int) -> ndarray:
    """Indices are clamped."""
    return np.take(x, indices, axis, mode="clip")


def _scatter(base: ndarray, indices: ndarray, rows: ndarray, combine: str | None) -> ndarray:
    """Indices are clamped. Rows apply in order, so without `combine` the last one wins."""
    result = base.copy()
    indices = np.clip(indices.astype(np.int64), 0, len(base) - 1)
    if combine:
        REDUCERS[combine].at(result, indices, rows)
    else:
        result[indices] = rows
    return result


def reduction_start(combine: str, dtype: np.dtype) -> Any:
    """What a reduction over nothing gives."""
    if combine not in ("max", "min"):
        return dtype.type(combine in ("mul", "and"))
    if dtype.kind == "f":
        return dtype.type(-np.inf if combine == "max" else np.inf)
    return dtype.type(np.iinfo(dtype).min if combine == "max" else np.iinfo(dtype).max)


def _reduce(x: ndarray, combine: str, axes: tuple[int, ...]) -> ndarray:
    # A long sum in single precision would stop growing.
    dtype = np.float64 if combine == "add" and x.dtype.kind == "f" else x.dtype
    start = reduction_start(combine, x.dtype)
    return REDUCERS[combine].reduce(x, axes, dtype, keepdims=True, initial=start).astype(x.dtype)


REDUCERS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
}

# Operands broadcast against each other, and have one dtype apart from select's condition.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **REDUCERS,
    "sub": np.subtract,
    "div": _divide,
    "floor_div": _floor_divide,
    "rem": _remainder,
    "pow": np.power,
    "neg": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "round": np.rint,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
    "xor": np.bitwise_xor,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
    "equal": np.equal,
    "less": np.less,
    "less_equal": np.less_equal,
    "select": np.where,
    "cast": _cast,
    "bitcast": lambda x, dtype: x.view(dtype),
}

# These show their operand's elements in another arrangement.
VIEWS: dict[str, Callable[..., Any]] = {
    "reshape": lambda x, shape: x.reshape(shape),
    "broadcast": lambda x, shape: np.broadcast_to(x, shape),
    "transpose": lambda x, order: x.transpose(order),
    "slice": _slice,
    "windows": _windows,
}

MEANINGS: dict[str, Callable[..., Any]] = {
    **ELEMENTWISE,
    **VIEWS,
    "constant": lambda array: array,
    "size": lambda size: np.int64(size),
    "iota": lambda length: np.arange(length, dtype=np.int64),
    "concat": lambda *pieces, axis: np.concatenate(pieces, axis),
    "update": _update,
    "gather": _gather,
    "scatter": _scatter,
    "reduce": _reduce,
    "matmul": contract,
}

# A program's contact with the outside, which each back end provides.
#   argument(index)          an array from the caller
#   state(index)             a mutable array, as it was when the call began
#   write(state, value)      makes `value` the contents of that array
#   check(ok, *details)      unless `ok`, stops with the error that `explain(*details)` returns
#   loop(*operands)          repeats a body, as `program.Loop` describes
#   parameter()              in a body, the number of the trip or a row for it
#   output(loop)             what a loop leaves
SOURCES = ("argument", "state", "parameter")
EFFECTS = ("write", "check")

# Floating-point arithmetic, whose denormal results become zero.
_FLUSHED = {"add", "sub", "mul", "div", "pow", "exp", "cast", "reduce", "matmul"}


def compute(primitive: str, operands: Sequence[ndarray], dtype: np.dtype, **attrs: Any) -> ndarray:
    """Applies one primitive. The caller silences NumPy's floating-point warnings."""
    meaning = MEANINGS[primitive]
    if primitive in ("cast", "bitcast"):
        attrs["dtype"] = dtype
    result = np.asarray(meaning(*operands, **attrs), dtype)
    return flushed(result) if primitive in _FLUSHED else result


def flushed(x: ndarray) -> ndarray:
    """`x` with zero for its denormals."""
    if x.dtype.char in "fd":
        is_small = np.abs(x) < _SMALLEST_NORMAL[x.dtype.char]
        if np.count_nonzero(is_small) and x[is_small].any():
            return np.where(is_small, x * 0, x)
    return x


_SMALLEST_NORMAL = {char: np.finfo(char).smallest_normal for char in "fd"}
