"""The primitives that move, combine and check the elements of whole arrays.

Axes count from zero and are never negative. Callers validate what users can get wrong, in their own
words; the checks here are what keeps generated code in bounds.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import dims
from .dims import Shape, Size
from .functions import equal, minimum, select
from .primitives import reduction_start
from .trace import current_trace
from .values import (
    BOOL,
    INT64,
    InvalidOperands,
    Value,
    broadcast,
    broadcast_shapes,
    cast,
    checked_shape,
    constant,
    emit,
    identical,
    is_one,
    reshape,
    scalar_of,
)


def full(shape: Sequence[Size], value: Any, dtype: DTypeLike) -> Value:
    return broadcast(constant(value, dtype), shape)


def zeros(shape: Sequence[Size], dtype: np.dtype) -> Value:
    return full(shape, b"" if dtype.kind == "O" else 0, dtype)


def iota(length: Size, dtype: DTypeLike = INT64, axis: int = 0, rank: int = 1) -> Value:
    """0, 1, 2 ... along `axis`, with every other axis of length 1."""
    shape = checked_shape([length])
    counted = cast(emit("iota", (), INT64, shape, length=shape[0]), dtype)
    return reshape(counted, [length if i == axis else 1 for i in range(rank)])


def vector(sizes: Sequence[Size], dtype: DTypeLike) -> Value:
    if not sizes:
        return constant([], dtype)
    return concat([reshape(constant(size, dtype), [1]) for size in sizes], 0)


def transpose(x: Value, order: Sequence[int]) -> Value:
    if sorted(order) != list(range(x.rank)):
        raise InvalidOperands(f"{list(order)} is not a permutation of {x.rank} axes")
    if x.primitive == "transpose":
        x, order = x.operands[0], [x.attrs["order"][axis] for axis in order]
    shape = tuple(x.shape[axis] for axis in order)
    moved = [axis for axis in order if not is_one(x.shape[axis])]
    if moved == sorted(moved):
        return reshape(x, shape)
    return emit("transpose", [x], x.dtype, shape, order=tuple(order))


def slice(
    x: Value, starts: Sequence[Size], shape: Sequence[Size], steps: Sequence[int] | None = None
) -> Value:
    """The `shape` elements from `starts` on, `steps` apart."""
    shape = checked_shape(shape)
    window = _window(x, starts, shape, steps)
    if window is None:
        return zeros(shape, x.dtype)
    if identical(shape, x.shape) and all(step == 1 for step in window["steps"]):
        return x
    return emit("slice", [x], x.dtype, shape, **window, shape=shape)


def windows(
    x: Value, axis: int, count: Size, length: Size, stride: int = 1, dilation: int = 1
) -> Value:
    """Makes two axes of `axis`: element [i, j] is the old one at i * stride + j * dilation."""
    shape = checked_shape([*x.shape[:axis], count, length, *x.shape[axis + 1 :]])
    if any(size == 0 for size in shape):
        return zeros(shape, x.dtype)
    if min(stride, dilation) < 0 or (count - 1) * stride + (length - 1) * dilation >= x.shape[axis]:
        raise InvalidOperands(
            f"{dims.example(count)} windows of {dims.example(length)} elements "
            f"do not fit in axis {axis} of shape {dims.examples(x.shape)}"
        )
    if is_one(length) and stride == 1 and identical([count], [x.shape[axis]]):
        return reshape(x, shape)
    return emit("windows", [x], x.dtype, shape, axis=axis, steps=(stride, dilation), shape=shape)


def update(
    base: Value, piece: Value, starts: Sequence[Size], steps: Sequence[int] | None = None
) -> Value:
    """`base`, with `piece` in the place that `slice` would take it from."""
    window = _window(base, starts, piece.shape, steps)
    if window is None:
        return base
    return emit("update", [base, piece], _common_dtype(base, piece), base.shape, **window)


def concat(pieces: Sequence[Value], axis: int) -> Value:
    first = pieces[0]
    for piece in pieces:
        if piece.rank != first.rank or _without(piece.shape, axis) != _without(first.shape, axis):
            raise InvalidOperands(
                f"Dimensions of inputs should match, apart from axis {axis}: "
                f"{dims.examples(first.shape)} vs. {dims.examples(piece.shape)}"
            )
    if len(pieces) == 1:
        return first
    length = sum(piece.shape[axis] for piece in pieces)
    shape = (*first.shape[:axis], length, *first.shape[axis + 1 :])
    return emit("concat", pieces, _common_dtype(*pieces), shape, axis=axis)


def gather(x: Value, indices: Value, axis: int = 0) -> Value:
    """As `np.take`. Indices are clamped: `check_indices` makes a bad one an error."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    if x.shape[axis] == 0:
        return zeros(shape, x.dtype)
    return emit("gather", [x, cast(indices, INT64)], x.dtype, shape, axis=axis)


def scatter(base: Value, indices: Value, rows: Value, combine: str | None = None) -> Value:
    """`base` with `rows` put at `indices` of its first axis, or combined with what is there.

    `combine` is one of those of `reduce`. Indices are clamped, as in `gather`.
    """
    if base.rank == 0 or rows.shape != (*indices.shape, *base.shape[1:]):
        raise InvalidOperands(
            f"Cannot scatter {dims.examples(rows.shape)} values at "
            f"{dims.examples(indices.shape)} indices into shape {dims.examples(base.shape)}"
        )
    if base.shape[0] == 0:
        return base
    indices = reshape(cast(indices, INT64), [indices.size])
    operands = [base, indices, reshape(rows, (*indices.shape, *base.shape[1:]))]
    return emit("scatter", operands, _common_dtype(base, rows), base.shape, combine=combine)


def reduce(combine: str, x: Value, axes: Iterable[int] | None = None, keep: bool = False) -> Value:
    """Combines with "add", "mul", "max", "min", "and" or "or". NaN wins in "max" and "min"."""
    reduced = set(range(x.rank) if axes is None else axes)
    shape = tuple(1 if axis in reduced else size for axis, size in enumerate(x.shape))
    long_axes = tuple(axis for axis in sorted(reduced) if not is_one(x.shape[axis]))
    if any(identical([x.shape[axis]], [0]) for axis in long_axes):
        x = full(shape, reduction_start(combine, x.dtype), x.dtype)
    elif long_axes:
        x = emit("reduce", [x], x.dtype, shape, combine=combine, axes=long_axes)
    return x if keep else reshape(x, [n for axis, n in enumerate(shape) if axis not in reduced])


def matmul(a: Value, b: Value) -> Value:
    """Multiplies over the last two axes. The axes before them broadcast."""
    if a.rank < 2 or b.rank < 2 or a.shape[-1] != b.shape[-2]:
        raise InvalidOperands(
            f"Matrix size-incompatible: In[0]: {dims.examples(a.shape)}, "
            f"In[1]: {dims.examples(b.shape)}"
        )
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a = broadcast(a, (*batch, *a.shape[-2:]))
    b = broadcast(b, (*batch, *b.shape[-2:]))
    return contract(a, b, 1, len(batch))


def contract(a: Value, b: Value, depth: int, batch: int = 0) -> Value:
    """[*batch, *rows, *depth] times [*batch, *depth, *columns] is [*batch, *rows, *columns].

    `depth` and `batch` are numbers of axes.
    """
    outer, summed = a.shape[: a.rank - depth], a.shape[a.rank - depth :]
    if a.rank < batch + depth or b.shape[: batch + depth] != (*outer[:batch], *summed):
        raise InvalidOperands(
            f"Cannot contract {depth} axes of {dims.examples(a.shape)} and {dims.examples(b.shape)}"
        )
    columns = b.shape[batch + depth :]
    if all(map(is_one, summed)):
        a = reshape(a, (*outer, *[1] * len(columns)))
        return a * reshape(b, (*outer[:batch], *[1] * (len(outer) - batch), *columns))
    shape = (*outer, *columns)
    if any(identical([size], [0]) for size in summed):
        return zeros(shape, a.dtype)
    return emit("matmul", [a, b], _common_dtype(a, b), shape, batch=batch, depth=depth)


def write(state: Value, value: Value) -> None:
    if value.shape != state.shape:
        raise InvalidOperands(
            f"Cannot write {dims.examples(value.shape)} to {dims.examples(state.shape)}"
        )
    emit("write", [state, reshape(value, state.shape)], _common_dtype(state, value), ())


def check(ok: Value, explain: Callable[..., str], *details: Value | Size) -> None:
    """Stops the program unless all of `ok` holds.

    `explain` gets the `details`, which are integer scalars, and returns the message.
    """
    ok = reduce("and", ok)
    if (condition := current_trace().only_if) is not None and scalar_of(ok) is not True:
        ok |= ~condition
    if scalar_of(ok) is not True:
        values = [cast(x, INT64) if isinstance(x, Value) else constant(x, INT64) for x in details]
        emit("check", [ok, *values], BOOL, (), explain=explain)


def check_indices(
    indices: Value, limit: Size, explain: Callable[[tuple[int, ...], int, int], str]
) -> None:
    """Stops the program at the first index outside [0, limit).

    `explain` gets its position, its value and the limit.
    """

    def explain_flat(first: int, value: int, limit: int, *shape: int) -> str:
        return explain(tuple(map(int, np.unravel_index(first, shape))), value, limit)

    count = indices.size
    flat = reshape(cast(indices, INT64), [count])
    bad = (flat < 0) | (flat >= constant(limit, INT64))
    first = minimum(reduce("min", select(bad, iota(count), count)), count)
    check(equal(first, count), explain_flat, first, gather(flat, first), limit, *indices.shape)


def _without(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]


def _common_dtype(*values: Value) -> np.dtype:
    if any(x.dtype != values[0].dtype for x in values):
        raise TypeError(f"mixed dtypes: {[str(x.dtype) for x in values]}")
    return values[0].dtype


def _window(
    x: Value, starts: Sequence[Size], shape: Shape, steps: Sequence[int] | None
) -> dict[str, Any] | None:
    """The attributes of a window that lies inside `x`, or None for an empty one."""
    steps = [1] * x.rank if steps is None else [int(step) for step in steps]
    if not len(starts) == len(shape) == len(steps) == x.rank:
        raise InvalidOperands(f"A window of rank {len(shape)} into {dims.examples(x.shape)}")
    if any(length == 0 for length in shape):
        return None
    for start, length, step, size in zip(starts, shape, steps, x.shape, strict=True):
        if step == 0 or not (0 <= start < size and 0 <= start + (length - 1) * step < size):
            raise InvalidOperands(
                f"{dims.examples(shape)} elements from {dims.examples(starts)} "
                f"do not fit in shape {dims.examples(x.shape)}"
            )
    steps = [1 if is_one(length) else step for length, step in zip(shape, steps, strict=True)]
    return {"starts": checked_shape(starts), "steps": tuple(steps)}
