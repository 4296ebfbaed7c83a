"""Each primitive in JAX. Where XLA has a meaning of its own, that of `ir.primitives` counts."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tensorlet.ir import reduction_start

_LONG_SUM = 2**14
_FEW_SUMS = 2**10


def _divisor(y: Array) -> Array:
    """XLA divides an integer by zero to -1."""
    return jnp.where(y == 0, y.dtype.type(1), y)


def _divide(x: Array, y: Array) -> Array:
    return lax.div(x, y if x.dtype.kind == "f" else _divisor(y))


def _remainder(x: Array, y: Array) -> Array:
    return lax.rem(x, y if x.dtype.kind == "f" else _divisor(y))


def _absolute(x: Array) -> Array:
    """XLA assumes that its own is never negative, but that of the least integer is."""
    return lax.select(x < 0, -x, x) if x.dtype.kind == "i" else jnp.abs(x)


def _log1p(x: Array) -> Array:
    """XLA's own loses two digits near -0.4, where the plain formula loses none."""
    return lax.select(x < -0.25, lax.log(1 + x), lax.log1p(x))


def _shift_right(x: Array, count: Array) -> Array:
    shift = lax.shift_right_arithmetic if x.dtype.kind == "i" else lax.shift_right_logical
    return shift(x, count)


def _cast(x: Array, dtype: np.dtype) -> Array:
    """XLA takes NaN to zero, and a float that is too large to the greatest integer."""
    result = lax.convert_element_type(x, dtype)
    if x.dtype.kind != "f" or dtype.kind != "i":
        return result
    least = np.iinfo(dtype).min
    return jnp.where(lax.abs(x) < -float(least), result, dtype.type(least))


def broadcast(x: Array, shape: Sequence[int]) -> Array:
    return lax.broadcast_in_dim(x, shape, range(len(shape) - x.ndim, len(shape)))


def _forwards(
    starts: Sequence[int], steps: Sequence[int], shape: Sequence[int]
) -> tuple[list[int], list[int], list[int]]:
    """A window's first places, the ends after its last, and the axes that it takes backwards."""
    lasts = [start + step * (n - 1) for start, step, n in zip(starts, steps, shape, strict=True)]
    ends = [max(pair) + 1 for pair in zip(starts, lasts, strict=True)]
    return list(map(min, starts, lasts)), ends, [i for i, step in enumerate(steps) if step < 0]


def _slice(x: Array, starts: Sequence[int], steps: Sequence[int], shape: Sequence[int]) -> Array:
    firsts, ends, backwards = _forwards(starts, steps, shape)
    return lax.rev(lax.slice(x, firsts, ends, [abs(step) for step in steps]), backwards)


def _update(base: Array, piece: Array, starts: Sequence[int], steps: Sequence[int]) -> Array:
    firsts, ends, backwards = _forwards(starts, steps, piece.shape)
    piece = lax.rev(piece, backwards)
    if all(abs(step) == 1 for step in steps):
        return lax.dynamic_update_slice(base, piece, firsts, allow_negative_indices=False)
    gaps = [
        (first, size - end, abs(step) - 1)
        for first, end, size, step in zip(firsts, ends, base.shape, steps, strict=True)
    ]
    is_inside = lax.pad(jnp.ones(piece.shape, bool), np.False_, gaps)
    return lax.select(is_inside, lax.pad(piece, np.zeros((), piece.dtype), gaps), base)


def _windows(x: Array, axis: int, steps: Sequence[int], shape: Sequence[int]) -> Array:
    """The places are along one axis only, and XLA computes them where it uses them."""
    first, second = (lax.broadcasted_iota(np.int64, shape[axis : axis + 2], i) for i in (0, 1))
    return _gather(x, first * steps[0] + second * steps[1], axis)


def _gather(x: Array, indices: Array, axis: int) -> Array:
    # JAX may narrow the indices, which would wrap a large one around before it is clamped.
    return jnp.take(x, jnp.clip(indices, 0, x.shape[axis] - 1), axis, mode="clip")


def scatter(
    base: Array, indices: Array, rows: Array, combine: str | None, enabled: Array | bool = True
) -> Array:
    """Unless `enabled`, this gives `base`, without a pass over it."""
    beyond = len(base)
    indices = jnp.where(enabled, jnp.clip(indices, 0, beyond - 1), beyond)
    if combine is None:
        # XLA lets any of the rows for one place win, so all but the last are dropped.
        order = lax.iota(np.int64, len(indices))
        last = jnp.zeros(beyond + 1, np.int64).at[indices].max(order)
        indices = jnp.where(last[indices] == order, indices, beyond)
    if combine not in ("and", "or"):
        method = {None: "set", "mul": "multiply"}.get(combine, combine)
        return getattr(base.at[indices], str(method))(rows, mode="drop")

    def apply_row(i: Array, result: Array) -> Array:
        row = _REDUCERS[combine](result[indices[i]], rows[i])
        return result.at[indices[i]].set(row, mode="drop")

    return lax.fori_loop(0, len(indices), apply_row, base) if len(indices) else base


def _reduce(x: Array, combine: str, axes: tuple[int, ...]) -> Array:
    # Given bytes, XLA's library on the CPU also takes the arithmetic before them, and saturates.
    wide = np.dtype(np.int32) if x.dtype in (np.int8, np.uint8) else x.dtype
    start = wide.type(reduction_start(combine, x.dtype))
    result = lax.reduce(x.astype(wide), start, _REDUCERS[combine], axes).astype(x.dtype)
    if combine in ("max", "min") and x.dtype.kind == "f":
        # The library that XLA calls for a long reduction on the CPU passes over NaN.
        result = jnp.where(jnp.isnan(x).any(axes), x.dtype.type(np.nan), result)
    return lax.expand_dims(result, axes)


def _matmul(a: Array, b: Array, batch: int, depth: int) -> Array:
    summed = tuple(range(a.ndim - depth, a.ndim)), tuple(range(batch, batch + depth))
    shared = tuple(range(batch))
    dtype = a.dtype
    count = math.prod(a.shape[batch : a.ndim - depth] + b.shape[batch + depth :])
    is_deep = math.prod(b.shape[batch : batch + depth]) > _LONG_SUM
    if dtype == np.float32 and is_deep and count <= _FEW_SUMS:
        # XLA sums a narrow product term by term, which in single precision would drift.
        a, b = a.astype(np.float64), b.astype(np.float64)
    # By default a GPU rounds float32 operands to ten bits.
    return lax.dot_general(a, b, (summed, (shared, shared)), lax.Precision.HIGHEST).astype(dtype)


_REDUCERS: dict[str, Callable[..., Any]] = {
    "add": lax.add,
    "mul": lax.mul,
    "max": lax.max,
    "min": lax.min,
    "and": lax.bitwise_and,
    "or": lax.bitwise_or,
}

# Elementwise operands arrive with the result's shape, and attributes with their sizes filled in.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **_REDUCERS,
    "sub": lax.sub,
    "div": _divide,
    "floor_div": lambda x, y: jnp.floor_divide(x, _divisor(y)),
    "rem": _remainder,
    "pow": lax.pow,
    "neg": lax.neg,
    "abs": _absolute,
    "floor": lax.floor,
    "round": lambda x: lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN),
    "sqrt": lax.sqrt,
    "exp": lax.exp,
    "expm1": lax.expm1,
    "log": lax.log,
    "log1p": _log1p,
    "tanh": lax.tanh,
    "sin": lax.sin,
    "cos": lax.cos,
    "xor": lax.bitwise_xor,
    "shift_left": lax.shift_left,
    "shift_right": _shift_right,
    "equal": lax.eq,
    "less": lax.lt,
    "less_equal": lax.le,
    "select": lax.select,
    "cast": _cast,
    "bitcast": lambda x, dtype: lax.bitcast_convert_type(x, dtype),
    "reshape": lambda x, shape: lax.reshape(x, shape),
    "broadcast": broadcast,
    "transpose": lambda x, order: lax.transpose(x, order),
    "slice": _slice,
    "windows": _windows,
    "constant": lambda array: jnp.asarray(array),
    "size": lambda size: jnp.asarray(size, np.int64),
    "iota": lambda length: lax.iota(np.int64, length),
    "concat": lambda *pieces, axis: lax.concatenate(pieces, axis),
    "update": _update,
    "gather": _gather,
    "scatter": scatter,
    "reduce": _reduce,
    "matmul": _matmul,
}
