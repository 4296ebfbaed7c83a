"""Values with NumPy's operators, and the primitives that work element by element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import dims
from .dims import Dim, Shape, Size
from .program import Instruction
from .trace import current_trace

BOOL, INT32, INT64 = np.dtype(bool), np.dtype(np.int32), np.dtype(np.int64)


class InvalidOperands(Exception):
    """Operands do not fit an operation, as their shapes or constant values already show."""


def _operator(primitive: str, swap: bool = False) -> Callable[[Value, Any], Value]:
    def apply(self: Value, other: Any) -> Value:
        return elementwise(primitive, *((other, self) if swap else (self, other)))

    return apply


class Value(Instruction):
    """Operators broadcast, and a Python number or a size takes the other operand's dtype.

    On integers, `/` rounds towards zero and `//` down. `==` is identity: use `equal`.
    """

    __slots__ = ()
    __array_ufunc__ = None

    __add__, __radd__ = _operator("add"), _operator("add", swap=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)
    __floordiv__, __rfloordiv__ = _operator("floor_div"), _operator("floor_div", swap=True)
    __and__, __rand__ = _operator("and"), _operator("and", swap=True)
    __or__, __ror__ = _operator("or"), _operator("or", swap=True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", swap=True)
    __lshift__, __rshift__ = _operator("shift_left"), _operator("shift_right")
    __lt__, __gt__ = _operator("less"), _operator("less", swap=True)
    __le__, __ge__ = _operator("less_equal"), _operator("less_equal", swap=True)

    def __neg__(self) -> Value:
        return elementwise("neg", self)

    def __abs__(self) -> Value:
        return elementwise("abs", self)

    def __invert__(self) -> Value:
        return self ^ ~self.dtype.type(0)

    def __bool__(self) -> bool:
        raise TypeError("a value has no truth before the program runs")


def emit(
    primitive: str, operands: Sequence[Value], dtype: np.dtype, shape: Shape, /, **attrs: Any
) -> Value:
    return current_trace().add(Value(primitive, operands, dtype, shape, attrs, None))


def argument(example: np.ndarray) -> Value:
    return current_trace().add_argument(Value, example)


def state(array: np.ndarray) -> Value:
    return current_trace().add_state(Value, array)


def constant(value: Any, dtype: DTypeLike | None = None) -> Value:
    """A number, an array that nobody will change, or a run-time size."""
    if isinstance(value, Dim):
        if dtype == np.int32 and value > np.iinfo(np.int32).max:
            raise InvalidOperands(f"The size {value.example} is too large for int32")
        return cast(emit("size", (), INT64, (), size=value), INT64 if dtype is None else dtype)
    array = np.asarray(value, dtype)
    return emit("constant", (), array.dtype, array.shape, array=array)


def scalar_of(x: Value) -> Any:
    """The one constant that fills `x`, or None."""
    x = _unbroadcast(x)
    if x.primitive == "constant" and x.attrs["array"].size == 1:
        return x.attrs["array"].item()
    return None


def identical(a: Sequence[Size], b: Sequence[Size]) -> bool:
    """Whether two shapes are the same for all arguments. Unlike `==`, this adds no guard."""
    return list(map(str, a)) == list(map(str, b))


def is_one(size: Size) -> bool:
    """Whether a size is the constant 1. Unlike `==`, this adds no guard."""
    return not isinstance(size, Dim) and size == 1


def reshape(x: Value, shape: Sequence[Size]) -> Value:
    shape = checked_shape(shape)
    if dims.product(shape) != x.size:
        raise InvalidOperands(
            f"Input to reshape is a tensor with {dims.example(x.size)} values, "
            f"but the requested shape has {dims.example(dims.product(shape))}"
        )
    if x.primitive == "reshape":
        x = x.operands[0]
    if identical(x.shape, shape):
        return x
    if x.primitive == "broadcast" and is_one(x.operands[0].size):
        return broadcast(reshape(x.operands[0], ()), shape)
    return emit("reshape", [x], x.dtype, shape, shape=shape)


def broadcast(x: Value, shape: Sequence[Size]) -> Value:
    shape = checked_shape(shape)
    if x.rank > len(shape) or broadcast_shapes(shape, x.shape) != shape:
        raise InvalidOperands(
            f"Unable to broadcast {dims.examples(x.shape)} to {dims.examples(shape)}"
        )
    x = _aligned(_unbroadcast(x), shape)
    if identical(without_ones(x.shape), without_ones(shape)):
        return reshape(x, shape)
    return emit("broadcast", [x], x.dtype, shape, shape=shape)


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result: list[Size] = [1] * rank
    for shape in shapes:
        for axis, size in enumerate(shape, rank - len(shape)):
            if is_one(result[axis]):
                result[axis] = size
            elif is_one(size) or size == result[axis] or size == 1:
                continue
            elif result[axis] == 1:
                result[axis] = size
            else:
                listed = " vs. ".join(str(dims.examples(s)).replace(" ", "") for s in shapes)
                raise InvalidOperands(f"Incompatible shapes: {listed}")
    return tuple(result)


def checked_shape(shape: Sequence[Size]) -> Shape:
    if any(size < 0 for size in shape):
        raise InvalidOperands(f"Dimensions must be >= 0, but the shape is {dims.examples(shape)}")
    return tuple(size if isinstance(size, Dim) else int(size) for size in shape)


def elementwise(primitive: str, *operands: Any, dtype: np.dtype | None = None) -> Value:
    first_value = 1 if primitive == "select" else 0
    common = next(x.dtype for x in operands[first_value:] if isinstance(x, Value))
    values = [x if isinstance(x, Value) else constant(x, common) for x in operands]
    if any(x.dtype != common for x in values[first_value:]):
        raise TypeError(f"{primitive} of {[str(x.dtype) for x in values]}")
    if dtype is None:
        dtype = BOOL if primitive in ("equal", "less", "less_equal") else common
    shape = broadcast_shapes(*(x.shape for x in values))
    # Work on the smallest arrays that hold the information, and broadcast the result.
    values = [_aligned(_unbroadcast(x), shape) for x in values]
    result = _neutral_result(primitive, values)
    if result is None:
        result = emit(primitive, values, dtype, broadcast_shapes(*(x.shape for x in values)))
    return result if identical(result.shape, shape) else broadcast(result, shape)


def cast(x: Value, dtype: DTypeLike) -> Value:
    dtype = np.dtype(dtype)
    if x.dtype == dtype:
        return x
    if x.dtype.kind == "f" and dtype.kind in "iu" and dtype not in (INT32, INT64):
        # Out of range, these wrap around as they do in C on x86.
        x = cast(x, INT32 if dtype.itemsize < 4 else INT64)
    return elementwise("cast", x, dtype=dtype)


def without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if not is_one(size))


def _unbroadcast(x: Value) -> Value:
    return x.operands[0] if x.primitive == "broadcast" else x


def _aligned(x: Value, shape: Shape) -> Value:
    """Restates each size of `x` as 1 or as the size in `shape`, which guards have shown it is."""
    aligned = [
        1 if is_one(size) or size != target else target
        for size, target in zip(x.shape, shape[len(shape) - x.rank :], strict=True)
    ]
    return x if identical(x.shape, aligned) else reshape(x, aligned)


def _neutral_result(primitive: str, values: Sequence[Value]) -> Value | None:
    """The operand that the result equals, where another operand is a neutral constant."""
    if primitive in ("mul", "div") and scalar_of(values[1]) == 1:
        return values[0]
    if primitive == "mul" and scalar_of(values[0]) == 1:
        return values[1]
    if primitive == "select" and (condition := scalar_of(values[0])) is not None:
        return values[1 if condition else 2]
    return None
