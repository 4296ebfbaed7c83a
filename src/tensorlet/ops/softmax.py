"""Softmax and its logarithm."""

from collections.abc import Callable
from typing import Any

from tensorlet import ir
from tensorlet.graph import errors, shapes
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Operand, Tensor

from . import reductions, shaping
from .families import Unary, counted_as, either


def _parts(logits: ir.Value) -> tuple[ir.Value, ir.Value, ir.Value]:
    """Logits that cannot overflow, their exponentials, and the sums of those."""
    if logits.rank == 0:
        raise ValueError("logits must have >= 1 dimension, but are a scalar")
    last = [logits.rank - 1]
    shifted = logits - ir.reduce("max", logits, last, keep=True)
    weights = ir.exp(shifted)
    return shifted, weights, ir.reduce("add", weights, last, keep=True)


def probabilities(logits: ir.Value) -> ir.Value:
    _, weights, total = _parts(logits)
    return weights / total


def log_probabilities(logits: ir.Value) -> ir.Value:
    """A trace shares repeats, so this and `probabilities` take one exponential between them."""
    shifted, _, total = _parts(logits)
    return shifted - ir.log(total)


def pull_back(grad: Tensor, y: Tensor) -> Tensor:
    """The gradient for the logits, given that for their softmax `y`."""
    # `log_of_softmax` looks for this product.
    weighted = grad * y
    return weighted - y * reductions.reduce_sum(weighted, -1, keepdims=True)


class _OverClasses(Unary):
    signature = "logits: T -> T"

    def infer(self) -> StaticShape:
        return shapes.with_rank_at_least(self.inputs[0].static_shape, 1)


class Softmax(_OverClasses):
    def lower(self, logits: ir.Value) -> ir.Value:
        return probabilities(logits)

    def gradient(self, grad: Tensor) -> Tensor:
        return pull_back(grad, self.outputs[0])


def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return _along(Softmax.apply, logits, either(axis=axis, dim=dim), name)


class LogSoftmax(_OverClasses):
    def lower(self, logits: ir.Value) -> ir.Value:
        return log_probabilities(logits)

    def gradient(self, grad: Tensor) -> Tensor:
        return grad - softmax(self.inputs[0]) * reductions.reduce_sum(grad, -1, keepdims=True)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return _along(LogSoftmax.apply, logits, either(axis=axis, dim=dim), name)


def _along(apply: Callable[..., Tensor], logits: Any, axis: Any, name: str | None) -> Tensor:
    if isinstance(axis, str) and name is None:
        # Before TensorFlow 0.11, the name came second.
        axis, name = None, axis
    logits = convert_to_tensor(logits)
    rank = logits.static_rank
    if axis is None or (not isinstance(axis, Operand) and axis in (-1, (rank or 0) - 1)):
        return apply(logits, name=name)
    position = constant_value(convert_to_tensor(axis)) if isinstance(axis, Operand) else axis
    if rank is None or position is None:
        raise NotImplementedError("Tensorlet needs a static rank and axis for softmax's `axis`.")
    if not -rank <= position < rank:
        raise errors.InvalidArgumentError(None, None, f"Axis {axis} is not in [{-rank}, {rank})")
    if isinstance(axis, Tensor):
        axis.graph.prevent_feeding(axis)
    order = list(range(rank))
    order[position], order[-1] = order[-1], order[position]
    nodes = 35 if position < 0 else 31
    with counted_as(logits.graph, 37 if isinstance(axis, Operand) else nodes):
        return shaping.transpose(apply(shaping.transpose(logits, order)), order, name=name)
