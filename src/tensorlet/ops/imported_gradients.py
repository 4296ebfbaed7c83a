"""The op types that TensorFlow's gradients are made of, and ours are not."""

from itertools import accumulate
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import activations, elementwise, filling, sources
from .partitioning import Stitching
from .sizes import known_axis, size_vector, spliced


class _TimesSlope(LoweredOp):
    """A gradient, times the slope of a function at an input or an output of that function."""

    signature = "gradients: T, features: T -> T"
    allowed = {"T": dtypes.FLOATS}
    # 1 if the gradient is the first input, and -1 if it is the last.
    order = 1

    def infer(self) -> StaticShape:
        return shapes.merge(*(x.static_shape for x in self.inputs))

    def change_of_slope(self, x: Tensor) -> Any:
        """The slope's derivative by the other input."""
        return filling.zeros_like(x)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        incoming, x = self.inputs[:: self.order]
        for_incoming = self.apply(*(grad, x)[:: self.order], **self.attrs)
        return [for_incoming, grad * incoming * self.change_of_slope(x)][:: self.order]


class ReluGrad(_TimesSlope):
    def lower(self, grad: ir.Value, x: ir.Value) -> ir.Value:
        return grad * ir.cast(x > 0, grad.dtype)


class Relu6Grad(_TimesSlope):
    def lower(self, grad: ir.Value, x: ir.Value) -> ir.Value:
        return grad * ir.cast((x > 0) & (x < 6), grad.dtype)


class LeakyReluGrad(_TimesSlope):
    attributes = activations.LeakyRelu.attributes

    def lower(self, grad: ir.Value, x: ir.Value) -> ir.Value:
        return ir.select(x > 0, grad, grad * self.attrs["alpha"])


class EluGrad(_TimesSlope):
    def lower(self, grad: ir.Value, y: ir.Value) -> ir.Value:
        return ir.select(y < 0, grad * (y + 1), grad)

    def change_of_slope(self, y: Tensor) -> Tensor:
        return elementwise.cast(y < 0, y.dtype)


class SeluGrad(EluGrad):
    def lower(self, grad: ir.Value, y: ir.Value) -> ir.Value:
        return ir.select(y < 0, grad * (y + activations.SELU_DEPTH), grad * activations.SELU_SLOPE)


class SoftplusGrad(_TimesSlope):
    def lower(self, grad: ir.Value, x: ir.Value) -> ir.Value:
        return grad / (1 + ir.exp(-x))

    def change_of_slope(self, x: Tensor) -> Tensor:
        return elementwise.sigmoid(x) * elementwise.sigmoid(-x)


class SoftsignGrad(_TimesSlope):
    def lower(self, grad: ir.Value, x: ir.Value) -> ir.Value:
        return grad / ((1 + abs(x)) * (1 + abs(x)))

    def change_of_slope(self, x: Tensor) -> Tensor:
        return -2 * elementwise.sign(x) / (1 + abs(x)) ** 3


class _FromOutput(_TimesSlope):
    signature = "y: T, dy: T -> T"
    order = -1


class TanhGrad(_FromOutput):
    def lower(self, y: ir.Value, grad: ir.Value) -> ir.Value:
        return grad * (1 - y * y)

    def change_of_slope(self, y: Tensor) -> Tensor:
        return -2 * y


class SigmoidGrad(_FromOutput):
    def lower(self, y: ir.Value, grad: ir.Value) -> ir.Value:
        return grad * y * (1 - y)

    def change_of_slope(self, y: Tensor) -> Tensor:
        return 1 - 2 * y


class SqrtGrad(_FromOutput):
    def lower(self, y: ir.Value, grad: ir.Value) -> ir.Value:
        return 0.5 * grad / y

    def change_of_slope(self, y: Tensor) -> Tensor:
        return -0.5 / elementwise.square(y)


class RsqrtGrad(_FromOutput):
    def lower(self, y: ir.Value, grad: ir.Value) -> ir.Value:
        return -0.5 * (grad * y) * (y * y)

    def change_of_slope(self, y: Tensor) -> Tensor:
        return -1.5 * elementwise.square(y)


class ReciprocalGrad(_FromOutput):
    def lower(self, y: ir.Value, grad: ir.Value) -> ir.Value:
        return -grad * (y * y)

    def change_of_slope(self, y: Tensor) -> Tensor:
        return -2 * y


class InvGrad(ReciprocalGrad):
    """The name in TensorFlow 0.x."""


class PreventGradient(sources.Identity):
    attributes = {"message": ""}

    def gradient(self, grad: Any) -> Any:
        raise LookupError(f"Gradient explicitly disabled. Reason: {self.attrs['message']}")


class ConcatOffset(LoweredOp):
    """Where each of several tensors, with these shapes, starts in their concatenation."""

    signature = "concat_dim: int32, shape: [int32] -> [int32]"

    def infer(self) -> list[StaticShape]:
        return [x.static_shape for x in self.inputs[1:]]

    def lower(self, concat_dim: ir.Value, *vectors: ir.Value) -> list[ir.Value]:
        rank = int(vectors[0].size)
        axis = known_axis(concat_dim, rank)
        starts = accumulate((size_vector(x, rank)[axis] for x in vectors[:-1]), initial=0)
        return [ir.vector(spliced([0] * rank, axis, start), np.int32) for start in starts]


class DynamicStitch(Stitching, LoweredOp):
    """The gradients of reductions make shapes with this, so the indices are taken as constants."""

    def lower(self, *inputs: ir.Value) -> ir.Value:
        given, data = self.halves(inputs)
        indices, flat_shapes = self.flattened([ir.known_array(x) for x in given], data)
        pieces = list(map(ir.reshape, data, flat_shapes))
        # A row of zeros at the end serves the places that no index names.
        pieces.append(ir.zeros((1, *pieces[0].shape[1:]), pieces[0].dtype))
        origins = np.full(indices.max(initial=-1) + 1, len(indices))
        origins[indices] = np.arange(len(indices))
        return ir.gather(ir.concat(pieces, 0), ir.constant(origins))
