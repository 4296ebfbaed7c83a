"""Keeps `log(softmax(x))` and its gradient finite where a probability underflows to zero.

The graph stays as it was written. These rewrites apply while a run is planned, and only look
through tensors that the run does not feed.
"""

from collections.abc import Container, Iterator
from functools import reduce

from tensorlet import ir
from tensorlet.graph.operation import Operation, Rewrite, origin
from tensorlet.graph.tensor import Tensor

from . import softmax


def rewrite_log(log: Operation, fed: Container[Tensor]) -> Rewrite | None:
    (y,) = log.inputs
    if not _is_from(y, "Softmax", fed) or _may_have_changed(y.op.inputs[0], log):
        return None
    return Rewrite(y.op.inputs, softmax.log_probabilities)


def rewrite_product(product: Operation, fed: Container[Tensor]) -> Rewrite | None:
    """Softmax's gradient multiplies by the `y` that Log's gradient has divided by. Cancels that."""
    grad, y = product.inputs
    if not _is_from(y, "Softmax", fed):
        return None
    # TensorFlow's gradient, in an imported graph, subtracts a sum before it multiplies.
    grad, *subtracted = grad.op.inputs if _is_from(grad, "Sub", fed) else [grad]
    numerators, others = [], []
    for term in _terms(grad, fed):
        if _is_over(term, y, fed):
            numerators.append(term.op.inputs[0])
        else:
            others.append(term)
    inputs = [*numerators, *others, *subtracted]
    if not numerators or any(_may_have_changed(term, product) for term in inputs):
        return None

    def lower(y: ir.Value, *values: ir.Value) -> ir.Value:
        terms = [*values[: len(numerators)], *(x * y for x in values[len(numerators) :])]
        total = reduce(ir.Value.__add__, terms[: len(numerators) + len(others)])
        total = total - terms[-1] if subtracted else total
        return ir.broadcast(total, ir.broadcast_shapes(total.shape, y.shape))

    return Rewrite([y, *inputs], lower)


def _is_from(tensor: Tensor, op_type: str, fed: Container[Tensor]) -> bool:
    return tensor.op.type == op_type and tensor not in fed


def _is_over(term: Tensor, y: Tensor, fed: Container[Tensor]) -> bool:
    """Whether `term` is something times the reciprocal of `y`."""
    if not _is_from(term, "Mul", fed):
        return False
    factor = term.op.inputs[1]
    return (
        any(_is_from(factor, name, fed) for name in ("Reciprocal", "Inv"))
        and factor.op.inputs[0] is y
    )


def _terms(total: Tensor, fed: Container[Tensor]) -> Iterator[Tensor]:
    if _is_from(total, "AddN", fed):
        for term in total.op.inputs:
            yield from _terms(term, fed)
    else:
        yield total


def _may_have_changed(tensor: Tensor, reader: Operation) -> bool:
    """A variable is read when its consumer runs, and `reader` may be waiting for a write to it."""
    return origin(tensor).dtype.is_ref and bool(reader.control_inputs)
