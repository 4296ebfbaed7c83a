"""Undoes a broadcast in a gradient, by summing over the axes along which an input was repeated."""

from itertools import zip_longest

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.operation import LoweredOp, Operation
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import reductions, shaping


class BroadcastGradientArgs(LoweredOp):
    """For each of two shapes, the axes of their broadcast along which it has no extent."""

    signature = "s0: T, s1: T -> T, T"
    allowed = {"T": dtypes.INDICES}

    def infer(self) -> list[StaticShape]:
        return [(None,), (None,)]

    def lower(self, s0: ir.Value, s1: ir.Value) -> list[ir.Value]:
        both = [tuple(ir.known_sizes(s)) for s in (s0, s1)]
        rank = len(ir.broadcast_shapes(*both))
        padded = [(1,) * (rank - len(shape)) + shape for shape in both]
        return [ir.constant([i for i in range(rank) if s[i] == 1], s0.dtype) for s in padded]


def undo(grad: Tensor, x: Tensor, other: StaticShape) -> Tensor:
    """The gradient for `x`, given that for its broadcast against a tensor of shape `other`."""
    if other == ():
        return grad
    if x.static_shape == ():
        return reductions.reduce_sum(grad)
    if x.static_shape is not None and other is not None:
        pairs = list(zip_longest(x.static_shape[::-1], other[::-1], fillvalue=1))[::-1]
        # An unknown size may turn out to be 1, so it is settled only where the other is 1.
        if all(size is not None or partner == 1 for size, partner in pairs):
            added = len(pairs) - len(x.static_shape)
            if added:
                grad = reductions.reduce_sum(grad, list(range(added)))
            axes = [i for i, (size, partner) in enumerate(pairs[added:]) if size == 1 != partner]
            return reductions.reduce_sum(grad, axes, keepdims=True) if axes else grad
    shape = shaping.shape(x)
    repeated = BroadcastGradientArgs.apply(shape, shaping.shape(grad))
    return shaping.reshape(reductions.reduce_sum(grad, repeated), shape)


def undo_both(op: Operation, x_grad: Tensor, y_grad: Tensor) -> list[Tensor]:
    """`undo` for the two inputs of `op`."""
    x, y = op.inputs
    if x is y:
        return [x_grad, y_grad]
    return [undo(x_grad, x, y.static_shape), undo(y_grad, y, x.static_shape)]
