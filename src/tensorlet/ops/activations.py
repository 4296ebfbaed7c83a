"""The activation functions of `tf.nn`."""

from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise
from .families import Unary

__all__ = ["log_sigmoid"]

# Klambauer et al. 2017, "Self-normalizing neural networks": lambda, and lambda times alpha.
SELU_SLOPE = 1.0507009873554805
SELU_DEPTH = 1.7580993408473768


class _Activation(Unary):
    signature = "features: T -> T"


class Relu(_Activation):
    allowed = {"T": dtypes.NUMBERS}

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.maximum(x, 0)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * elementwise.cast(self.outputs[0] > 0, grad.dtype)


def relu(features: Any, name: str | None = None) -> Tensor:
    return Relu.apply(features, name=name)


class Relu6(_Activation):
    allowed = {"T": dtypes.NUMBERS}

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.minimum(ir.maximum(x, 0), 6)

    def gradient(self, grad: Tensor) -> Tensor:
        y = self.outputs[0]
        return grad * elementwise.cast((y > 0) & (y < 6), grad.dtype)


def relu6(features: Any, name: str | None = None) -> Tensor:
    return Relu6.apply(features, name=name)


class LeakyRelu(_Activation):
    attributes = {"alpha": float(np.float32(0.2)), "T": dtypes.float32}

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.select(x > 0, x, x * self.attrs["alpha"])

    def gradient(self, grad: Tensor) -> Tensor:
        return arithmetic.where(self.inputs[0] > 0, grad, grad * self.attrs["alpha"])


def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Tensor:
    with name_scope(name, "LeakyRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = elementwise.cast(features, dtypes.float32)
        # Attributes are in single precision, whatever the dtype of the features.
        return LeakyRelu.apply(features, name=scope, alpha=float(np.float32(float(alpha))))


class Elu(_Activation):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.select(x < 0, ir.expm1(x), x)

    def gradient(self, grad: Tensor) -> Tensor:
        y = self.outputs[0]
        return arithmetic.where(y < 0, grad * (y + 1), grad)


def elu(features: Any, name: str | None = None) -> Tensor:
    return Elu.apply(features, name=name)


class Selu(_Activation):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.select(x < 0, SELU_DEPTH * ir.expm1(x), SELU_SLOPE * x)

    def gradient(self, grad: Tensor) -> Tensor:
        y = self.outputs[0]
        return arithmetic.where(y < 0, grad * (y + SELU_DEPTH), grad * SELU_SLOPE)


def selu(features: Any, name: str | None = None) -> Tensor:
    return Selu.apply(features, name=name)


class Softplus(_Activation):
    def lower(self, x: ir.Value) -> ir.Value:
        return ir.maximum(x, 0) + ir.log1p(ir.exp(-abs(x)))

    def gradient(self, grad: Tensor) -> Tensor:
        return grad * elementwise.sigmoid(self.inputs[0])


def softplus(features: Any, name: str | None = None) -> Tensor:
    return Softplus.apply(features, name=name)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return elementwise.negative(softplus(-convert_to_tensor(x, name="x")), scope)


class Softsign(_Activation):
    def lower(self, x: ir.Value) -> ir.Value:
        return x / (1 + abs(x))

    def gradient(self, grad: Tensor) -> Tensor:
        return grad / elementwise.square(1 + abs(self.inputs[0]))


def softsign(features: Any, name: str | None = None) -> Tensor:
    return Softsign.apply(features, name=name)
