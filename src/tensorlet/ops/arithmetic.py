"""Sums, products, comparisons and choices between tensors, element by element."""

from collections.abc import Container
from functools import reduce
from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp, Operation, Rewrite
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import broadcasting, elementwise, filling, gathering, log_of_softmax, sources
from .families import Allowed, Binary, Unary

__all__ = [
    "add",
    "add_n",
    "equal",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mul",
    "multiply",
    "not_equal",
    "pow",
    "scalar_mul",
    "select",
    "squared_difference",
    "sub",
    "subtract",
    "where",
]


_ADDABLE = (*dtypes.SIGNED, dtypes.uint8, dtypes.int8, dtypes.int16)


class Add(Binary):
    allowed: ClassVar[Allowed] = {"T": (*_ADDABLE, dtypes.string)}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x + y

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return broadcasting.undo_both(self, grad, grad)


class AddV2(Add):
    """What `+` makes of numbers."""

    allowed = {"T": _ADDABLE}


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Add.apply(x, y, name=name)


class Sub(Binary):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x - y

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return broadcasting.undo_both(self, grad, -grad)


def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Sub.apply(x, y, name=name)


class Mul(Binary):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x * y

    def rewrite(self, fed: Container[Tensor]) -> Rewrite | None:
        return log_of_softmax.rewrite_product(self, fed)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        return broadcasting.undo_both(self, grad * y, grad * x)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Mul.apply(x, y, name=name)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    scalar = convert_to_tensor(scalar, x.dtype, name="scalar")
    if scalar.static_shape != ():
        raise ValueError(f"scalar_mul takes a scalar, not a tensor of shape {scalar.shape}.")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(multiply(scalar, x.values, name), x.indices, x.dense_shape)
    return multiply(scalar, x, name)


class Pow(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        if x.dtype.kind == "i":
            ir.check(y >= 0, lambda: "Integers to negative integer powers are not allowed")
        return ir.power(x, y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        # A base without a real logarithm gives the exponent no gradient.
        log_x = elementwise.log(where(x > 0, x, filling.ones_like(x)))
        grads = grad * y * x ** (y - 1), grad * self.outputs[0] * log_x
        return broadcasting.undo_both(self, *grads)


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Pow.apply(x, y, name=name)


class SquaredDifference(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return (x - y) * (x - y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        grad = 2 * grad * (x - y)
        return broadcasting.undo_both(self, grad, -grad)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    return SquaredDifference.apply(x, y, name=name)


class AddN(LoweredOp):
    signature = "inputs: [T] -> T"
    allowed = {"T": dtypes.NUMBERS}
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        return shapes.merge(*(x.static_shape for x in self.inputs))

    def lower(self, *terms: ir.Value) -> ir.Value:
        _require_same_shape(self, *terms)
        return reduce(ir.Value.__add__, terms)

    def gradient(self, grad: Any) -> list[Any]:
        return [grad] * len(self.inputs)


def add_n(inputs: Any, name: str | None = None) -> Tensor:
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("add_n takes a list of at least one tensor, all of one dtype and shape.")
    terms = [convert_to_tensor(x) for x in inputs]
    if len(terms) > 1:
        return AddN.apply(terms, name=name)
    return sources.identity(terms[0], name) if name else terms[0]


def _require_same_shape(op: Operation, first: ir.Value, *others: ir.Value) -> None:
    for other in others:
        if other.shape != first.shape:
            raise ValueError(
                f"Inputs to operation {op.name} of type {op.type} must have the same size and "
                f"shape: {ir.examples(first.shape)} vs. {ir.examples(other.shape)}"
            )


class Maximum(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        # Only a NaN in `x` comes through. Integers may be sizes, which `ir.maximum` keeps known.
        return ir.select(x < y, y, x) if x.dtype.kind == "f" else ir.maximum(x, y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        return broadcasting.undo_both(self, *_route(x >= y, grad))


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Maximum.apply(x, y, name=name)


class Minimum(Binary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ir.select(y < x, y, x) if x.dtype.kind == "f" else ir.minimum(x, y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        return broadcasting.undo_both(self, *_route(x <= y, grad))


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Minimum.apply(x, y, name=name)


class Select(LoweredOp):
    """The condition has the shape of the choices, or picks whole rows, or is a scalar."""

    signature = "condition: bool, t: T, e: T -> T"

    def infer(self) -> StaticShape:
        condition, if_true, if_false = (x.static_shape for x in self.inputs)
        shape = shapes.merge(if_true, if_false)
        if not condition or shape is None:
            return shape
        if len(condition) > 1:
            return shapes.merge(shape, condition)
        shapes.merge(shape[:1], condition)
        return shape

    def lower(self, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        _require_same_shape(self, if_true, if_false)
        if condition.rank == 1 and condition.shape == if_true.shape[:1]:
            condition = ir.reshape(condition, condition.shape + (1,) * (if_true.rank - 1))
        elif condition.rank:
            _require_same_shape(self, condition, if_true)
        return ir.select(condition, if_true, if_false)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [None, *_route(self.inputs[0], grad)]


def select(condition: Any, t: Any, e: Any, name: str | None = None) -> Tensor:
    return Select.apply(condition, t, e, name=name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    if (x is None) != (y is None):
        raise ValueError("where takes both x and y, or neither.")
    return gathering.true_indices(condition, name) if x is None else select(condition, x, y, name)


def _route(condition: Tensor, grad: Tensor) -> tuple[Tensor, Tensor]:
    """`grad` where the condition holds, and `grad` where it does not."""
    zeros = filling.zeros_like(grad)
    return select(condition, grad, zeros), select(condition, zeros, grad)


class _Comparison(Binary):
    signature = "x: T, y: T -> bool"
    allowed: ClassVar[Allowed] = {"T": dtypes.NUMBERS}


class Equal(_Comparison):
    stackable_inputs = 2
    allowed = {"T": (*_ADDABLE, dtypes.string, dtypes.bool)}
    attributes = {"incompatible_shape_error": OneOf(True)}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ir.equal(x, y)


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Equal.apply(x, y, name=name)


class NotEqual(_Comparison):
    allowed = Equal.allowed
    attributes = Equal.attributes

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ~ir.equal(x, y)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return NotEqual.apply(x, y, name=name)


class Less(_Comparison):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x < y


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Less.apply(x, y, name=name)


class LessEqual(_Comparison):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x <= y


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return LessEqual.apply(x, y, name=name)


class Greater(_Comparison):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x > y


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    return Greater.apply(x, y, name=name)


class GreaterEqual(_Comparison):
    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x >= y


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    return GreaterEqual.apply(x, y, name=name)


class LogicalNot(Unary):
    signature = "x: bool -> bool"

    def lower(self, x: ir.Value) -> ir.Value:
        return ~x


def logical_not(x: Any, name: str | None = None) -> Tensor:
    return LogicalNot.apply(x, name=name)


class LogicalAnd(Binary):
    signature = "x: bool, y: bool -> bool"

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x & y


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    return LogicalAnd.apply(x, y, name=name)


class LogicalOr(Binary):
    signature = "x: bool, y: bool -> bool"

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return x | y


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    return LogicalOr.apply(x, y, name=name)


def logical_xor(x: Any, y: Any, name: str = "LogicalXor") -> Tensor:
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)


# The names in TensorFlow 0.x.
mul, sub = multiply, subtract
