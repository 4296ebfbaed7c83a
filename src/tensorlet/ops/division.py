"""Quotients and remainders, in all of TensorFlow's ways of rounding."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import broadcasting, elementwise
from .families import Binary

__all__ = [
    "div",
    "divide",
    "floor_div",
    "floordiv",
    "floormod",
    "mod",
    "realdiv",
    "truediv",
    "truncatediv",
    "truncatemod",
]


def _divisor(x: ir.Value, y: ir.Value) -> ir.Value:
    if y.dtype.kind != "f" and x.size != 0:
        ir.check(~ir.equal(y, 0), lambda: "Integer division by zero")
    return y


class RealDiv(Binary):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x / _divisor(x, y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        return broadcasting.undo_both(self, grad / y, grad * (-x / y / y))


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    return RealDiv.apply(x, y, name=name)


class TruncateDiv(Binary):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x / _divisor(x, y)

    def gradient(self, grad: Tensor) -> None:
        return None


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    return TruncateDiv.apply(x, y, name=name)


class TruncateMod(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ir.remainder(x, _divisor(x, y))


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    return TruncateMod.apply(x, y, name=name)


class FloorDiv(Binary):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ir.floor(x / y) if x.dtype.kind == "f" else x // _divisor(x, y)

    def gradient(self, grad: Tensor) -> None:
        return None


def floor_div(x: Any, y: Any, name: str | None = None) -> Tensor:
    return FloorDiv.apply(x, y, name=name)


class FloorMod(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        if x.dtype.kind != "f":
            # Unlike a remainder, this stays known when `x` and `y` are sizes.
            return x - x // _divisor(x, y) * y
        rest = ir.remainder(x, y)
        return ir.select(((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0)), rest + y, rest)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        return broadcasting.undo_both(self, grad, -grad * floor_div(x, y))


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    return FloorMod.apply(x, y, name=name)


mod = floormod


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    return floor_div(x, y, name or "floordiv")


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Python 2's `/`, which rounds down on integers."""
    with name_scope(name, "div", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype, name="y")
        return (realdiv if x.dtype.is_floating else floor_div)(x, y, scope)


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Python 3's `/`, which makes floats of integers."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, name="y", preferred_dtype=x.dtype)
        if x.dtype.is_integer and x.dtype.base_dtype is y.dtype.base_dtype:
            dtype = dtypes.float32 if x.dtype.size < 4 else dtypes.float64
            x, y = elementwise.cast(x, dtype), elementwise.cast(y, dtype)
        return realdiv(x, y, scope)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    return x / y if name is None else truediv(x, y, name)
