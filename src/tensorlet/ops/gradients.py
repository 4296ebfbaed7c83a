"""`tf.gradients`, and the op that stops it."""

from enum import Enum
from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.backprop import Gradient, backpropagate
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import get_default_graph
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import IndexedSlices, Operand, Tensor

from . import arithmetic, elementwise, filling, joining, shaping, sources
from .families import Unary, as_list

__all__ = ["AggregationMethod", "UnconnectedGradients", "gradients", "stop_gradient"]


class AggregationMethod:
    """Hints on how to save memory while summing gradients. None changes a result."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


class UnconnectedGradients(Enum):
    NONE = "none"
    ZERO = "zero"


class StopGradient(Unary):
    signature = "input: T -> T"
    allowed = {}
    moved_inputs = slice(1)
    forwards_variable = True
    takes_sparse_gradient = True

    def lower(self, x: ir.Value) -> ir.Value:
        return x

    def gradient(self, grad: Gradient) -> None:
        return None


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    return StopGradient.apply(input, name=name)


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
) -> list[Any]:
    """The derivative of the sum of `ys` for each of `xs`: a tensor, IndexedSlices or None."""
    wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    ys, xs = as_list(ys), as_list(xs)
    grad_ys = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    if len(grad_ys) != len(ys):
        raise ValueError(f"Passed {len(grad_ys)} grad_ys for {len(ys)} ys")
    stops = [] if stop_gradients is None else as_list(stop_gradients)
    with name_scope(name, "gradients", [*ys, *xs, *stops, *grad_ys]) as scope:
        ys = [convert_to_tensor(y, name="y") for y in ys]
        get_default_graph().last_differentiated = ys
        pairs = zip(ys, grad_ys, strict=True)
        seeds = [(y, _seed(y, grad)) for y, grad in pairs if y.dtype.is_floating]
        with get_default_graph().scope("gradients", scope):
            grads = backpropagate(seeds, [*map(_element, xs)], [*map(_element, stops)], _total)
        return [
            filling.zeros_like(x) if grad is None and wants_zeros else grad
            for x, grad in zip(xs, grads, strict=True)
        ]


def _element(x: Any) -> Tensor:
    """For a variable, the tensor that all its reads come from."""
    x = getattr(x, "handle", x)
    return x.as_graph_element() if isinstance(x, Operand) else convert_to_tensor(x, name="x")


def _seed(y: Tensor, grad: Any) -> Gradient:
    if grad is None:
        return filling.ones_like(y)
    if isinstance(grad, IndexedSlices):
        return grad
    grad = convert_to_tensor(grad, name="grad_y", preferred_dtype=y.dtype)
    if grad.static_shape == () or not shapes.compatible(grad.static_shape, y.static_shape):
        return shaping.broadcast_to(grad, shaping.shape(y))
    # The walk refines static shapes, and must leave the caller's tensor as it is.
    return sources.identity(grad, name="grad_ys")


def _total(parts: list[Gradient]) -> Gradient:
    """Slices add up by being put end to end, so that a large table is never swept."""
    slices = [part for part in parts if isinstance(part, IndexedSlices)]
    if len(slices) < len(parts):
        return arithmetic.add_n(parts)
    indices = [part.indices for part in slices]
    if len({x.dtype.base_dtype for x in indices}) > 1:
        indices = [elementwise.cast(x, dtypes.int64) for x in indices]
    values = joining.concat([part.values for part in slices], 0)
    return IndexedSlices(values, joining.concat(indices, 0), slices[0].dense_shape)
