"""Op types that are met mostly in files: older ones, and those inside TensorFlow's functions."""

from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import (
    arithmetic,
    broadcasting,
    dense,
    division,
    elementwise,
    filling,
    gathering,
    joining,
    linalg,
    shaping,
    sources,
    state,
)
from .families import Binary, Unary


class Variable(state.VariableV2):
    def infer(self) -> StaticShape:
        """This older type cannot tell a scalar from an unknown shape."""
        return self.attrs["shape"] or None


class Inv(elementwise.Reciprocal):
    pass


class Div(division.RealDiv):
    pass


class Mod(division.TruncateMod):
    pass


class BatchMatMul(linalg.BatchMatMulV2):
    pass


class BiasAddV1(dense.BiasAdd):
    attributes = {}

    def channel_axis(self, rank: int) -> int:
        return shapes.positive_axis(-1, rank)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return [grad, dense.BiasAddGrad.apply(grad)]


class Concat(joining.ConcatV2):
    signature = "concat_dim: int32, values: [T] -> T"
    moved_inputs = slice(1, None)
    axis_position = 0


class Gather(LoweredOp):
    signature = "params: Tparams, indices: Tindices -> Tparams"
    allowed = {"Tindices": dtypes.INDICES}
    attributes = {"validate_indices": True}

    def infer(self) -> StaticShape:
        return gathering.rows_shape(*(x.static_shape for x in self.inputs))

    def lower(self, params: ir.Value, indices: ir.Value) -> ir.Value:
        return gathering.take(params, indices, shapes.positive_axis(0, params.rank))

    def gradient(self, grad: Tensor) -> list[Any]:
        params, indices = self.inputs
        return [gathering.as_rows(grad, indices, shaping.shape(params)), None]


class Snapshot(sources.Identity):
    forwards_variable = False


class IdentityN(LoweredOp):
    signature = "input: [*T] -> [*T]"
    takes_sparse_gradient = True

    def infer(self) -> list[StaticShape]:
        if dtypes.resource in self.attrs["T"]:
            raise NotImplementedError("on handles")
        return [x.static_shape for x in self.inputs]

    def lower(self, *xs: ir.Value) -> list[ir.Value]:
        return list(xs)

    def gradient(self, *grads: Any) -> list[Any]:
        return list(grads)


class OnesLike(filling.ZerosLike):
    allowed = {"T": (*dtypes.ARITHMETIC, dtypes.bool)}

    def lower(self, x: ir.Value) -> ir.Value:
        return ir.full(x.shape, 1, x.dtype)


class CheckNumerics(Unary):
    signature = "tensor: T -> T"
    attributes = {"message": str}

    def lower(self, x: ir.Value) -> ir.Value:
        ir.check(abs(x) < np.inf, lambda: f"{self.attrs['message']} : Tensor had NaN or Inf values")
        return x

    def gradient(self, grad: Tensor) -> Tensor:
        return CheckNumerics.apply(grad, message=f"The gradient for {self.attrs['message']}")


class DivNoNan(Binary):
    allowed = {"T": dtypes.FLOATS}

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        return ir.select(ir.equal(y, 0), 0, x / y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        y = self.inputs[1]
        grads = DivNoNan.apply(grad, y), grad * DivNoNan.apply(-self.outputs[0], y)
        return broadcasting.undo_both(self, *grads)


class SelectV2(LoweredOp):
    """As Select, but all three inputs broadcast."""

    signature = arithmetic.Select.signature

    def infer(self) -> StaticShape:
        condition, if_true, if_false = (x.static_shape for x in self.inputs)
        return shapes.broadcast(condition, shapes.broadcast(if_true, if_false))

    def lower(self, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        return ir.select(condition, if_true, if_false)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        condition, if_true, if_false = self.inputs
        zeros = filling.zeros_like(grad)
        shape = self.outputs[0].static_shape
        return [
            None,
            broadcasting.undo(SelectV2.apply(condition, grad, zeros), if_true, shape),
            broadcasting.undo(SelectV2.apply(condition, zeros, grad), if_false, shape),
        ]
