"""Functions of one tensor, element by element, and casts."""

import builtins
from collections.abc import Container
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, errors
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import Rewrite
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import filling, log_of_softmax
from .families import Unary

__all__ = [
    "abs",
    "cast",
    "ceil",
    "cos",
    "exp",
    "expm1",
    "floor",
    "inv",
    "is_finite",
    "is_inf",
    "is_nan",
    "log",
    "log1p",
    "neg",
    "negative",
    "reciprocal",
    "round",
    "rsqrt",
    "sigmoid",
    "sign",
    "sin",
    "sqrt",
    "square",
    "tan",
    "tanh",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
]


class Neg(Unary):
    allowed = {"T": dtypes.SIGNED}
    takes_sparse_gradient = True

    def lower(self, x: ir.Value) -> ir.Value:
        return -x

    def gradient(self, grad: Any) -> Any:
        return -grad


def negative(x: Any, name: str | None = None) -> Any:
    return Neg.dense_or_sparse(x, name)


class Abs(Unary):
    allowed = {"T": (*dtypes.SIGNED, dtypes.int8, dtypes.int16)}

    def lower(self, x: ir.Value) -> ir.Value:
        return builtins.abs(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * sign(self.inputs[0])


def abs(x: Any, name: str | None = None) -> Any:
    return Abs.dense_or_sparse(x, name)


class Sign(Unary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.cast(x > 0, x.dtype) - ir.cast(x < 0, x.dtype)

    def gradient(self, grad: Tensor) -> Tensor:
        return filling.zeros_like(self.inputs[0])


def sign(x: Any, name: str | None = None) -> Any:
    return Sign.dense_or_sparse(x, name)


class Square(Unary):
    allowed = {"T": dtypes.SIGNED}

    def lower(self, x: ir.Value) -> ir.Value:
        return x * x

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * (self.inputs[0] * 2)


def square(x: Any, name: str | None = None) -> Any:
    return Square.dense_or_sparse(x, name)


class Sqrt(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.sqrt(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return 0.5 * grad / self.outputs[0]


def sqrt(x: Any, name: str | None = None) -> Any:
    return Sqrt.dense_or_sparse(x, name)


class Rsqrt(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return 1 / ir.sqrt(x)

    def gradient(self, grad: Tensor) -> Tensor:
        y = self.outputs[0]
        return -0.5 * (grad * y) * square(y)


def rsqrt(x: Any, name: str | None = None) -> Tensor:
    return Rsqrt.apply(x, name=name)


class Reciprocal(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return 1 / x

    def gradient(self, grad: Tensor) -> Tensor:
        return -grad * square(self.outputs[0])


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    return Reciprocal.apply(x, name=name)


class Exp(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.exp(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * self.outputs[0]


def exp(x: Any, name: str | None = None) -> Tensor:
    return Exp.apply(x, name=name)


class Expm1(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.expm1(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * exp(self.inputs[0])


def expm1(x: Any, name: str | None = None) -> Tensor:
    return Expm1.apply(x, name=name)


class Log(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.log(x)

    def rewrite(self, fed: Container[Tensor]) -> Rewrite | None:
        return log_of_softmax.rewrite_log(self, fed)

    def gradient(self, grad: Tensor) -> Tensor:
        # `log_of_softmax` looks for this form.
        return grad * reciprocal(self.inputs[0])


def log(x: Any, name: str | None = None) -> Tensor:
    return Log.apply(x, name=name)


class Log1p(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.log1p(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad / (1 + self.inputs[0])


def log1p(x: Any, name: str | None = None) -> Tensor:
    return Log1p.apply(x, name=name)


class Sin(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.sin(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * cos(self.inputs[0])


def sin(x: Any, name: str | None = None) -> Tensor:
    return Sin.apply(x, name=name)


class Cos(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.cos(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return -grad * sin(self.inputs[0])


def cos(x: Any, name: str | None = None) -> Tensor:
    return Cos.apply(x, name=name)


class Tan(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.sin(x) / ir.cos(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad / square(cos(self.inputs[0]))


def tan(x: Any, name: str | None = None) -> Tensor:
    return Tan.apply(x, name=name)


class Tanh(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.tanh(x)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * (1 - square(self.outputs[0]))


def tanh(x: Any, name: str | None = None) -> Any:
    return Tanh.dense_or_sparse(x, name)


class Sigmoid(Unary):
    def lower(self, x: ir.Value) -> ir.Value:
        return 1 / (1 + ir.exp(-x))

    def gradient(self, grad: Tensor) -> Tensor:
        y = self.outputs[0]
        return grad * y * (1 - y)


def sigmoid(x: Any, name: str | None = None) -> Tensor:
    return Sigmoid.apply(x, name=name)


class _Rounding(Unary):
    def gradient(self, grad: Tensor) -> None:
        return None


class Floor(_Rounding):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.floor(x)


def floor(x: Any, name: str | None = None) -> Tensor:
    return Floor.apply(x, name=name)


class Ceil(_Rounding):
    def lower(self, x: ir.Value) -> ir.Value:
        return -ir.floor(-x)


def ceil(x: Any, name: str | None = None) -> Tensor:
    return Ceil.apply(x, name=name)


class Round(_Rounding):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.round_to_even(x)


def round(x: Any, name: str | None = None) -> Tensor:
    x = convert_to_tensor(x, name="x")
    return x if x.dtype.is_integer else Round.apply(x, name=name)


class IsNan(Unary):
    signature = "x: T -> bool"

    def lower(self, x: ir.Value) -> ir.Value:
        return ~ir.equal(x, x)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    return IsNan.apply(x, name=name)


class IsInf(Unary):
    signature = "x: T -> bool"

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.equal(builtins.abs(x), np.inf)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    return IsInf.apply(x, name=name)


class IsFinite(Unary):
    signature = "x: T -> bool"

    def lower(self, x: ir.Value) -> ir.Value:
        return builtins.abs(x) < np.inf


def is_finite(x: Any, name: str | None = None) -> Tensor:
    return IsFinite.apply(x, name=name)


class Cast(Unary):
    signature = "x: SrcT -> DstT"
    attributes = {"Truncate": OneOf(False)}
    moved_inputs = slice(1)
    takes_sparse_gradient = True

    def lower(self, x: ir.Value) -> ir.Value:
        source, target = self.attrs["SrcT"], self.attrs["DstT"]
        if "O" in (source.numpy.kind, target.numpy.kind):
            message = f"Cast {source.name} to {target.name} is not supported"
            raise errors.UnimplementedError(None, self, message)
        return ir.cast(x, target.numpy)

    def gradient(self, grad: Any) -> Any:
        return cast(grad, self.attrs["SrcT"])


def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if isinstance(x, IndexedSlices):
        return IndexedSlices(cast(x.values, dtype, name), x.indices, x.dense_shape)
    if isinstance(x, SparseTensor):
        return SparseTensor(x.indices, cast(x.values, dtype, name), x.dense_shape)
    if isinstance(x, Tensor) and x.dtype is dtype:
        return x
    with name_scope(name, "Cast", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.base_dtype is dtype:
            return x
        return Cast.apply(x, name=scope, DstT=dtype, Truncate=False)


def to_float(x: Any, name: str = "ToFloat") -> Tensor:
    return cast(x, dtypes.float32, name)


def to_double(x: Any, name: str = "ToDouble") -> Tensor:
    return cast(x, dtypes.float64, name)


def to_int32(x: Any, name: str = "ToInt32") -> Tensor:
    return cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str = "ToInt64") -> Tensor:
    return cast(x, dtypes.int64, name)


# The names in TensorFlow 0.x.
neg, inv = negative, reciprocal
