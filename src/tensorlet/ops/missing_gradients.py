"""Explains why no gradient reaches any variable."""

from collections.abc import Sequence
from typing import Any

from tensorlet.graph import backprop, places
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor

from . import gradients

_MOST_NAMED = 4


def explanation(variables: Sequence[Any]) -> str:
    """For the tensors that were differentiated last."""
    names = ", ".join(x.name for x in variables[:_MOST_NAMED])
    if len(variables) > _MOST_NAMED:
        names += f" and {len(variables) - _MOST_NAMED} more"
    lines = [f"No gradients provided for any variable: {names}."]
    losses = variables[0].graph.last_differentiated
    if cut := _cutting_op([x.op for x in variables], losses):
        lines.append(f"  The gradient stops at {places.described(cut)}")
        lines.append(
            "  Compute the loss from logits or probabilities, with no argmax, rounding, comparison "
            "or stop_gradient in between, and check that labels= and logits= are not swapped."
        )
    elif losses:
        lines.append(f"  None of them is used by the loss, {places.described(losses[0].op)}")
        lines.append("  Build the loss from the model's output tensor, not from a fetched value.")
    return "\n".join(lines)


def _cutting_op(variables: Sequence[Operation], losses: Sequence[Tensor]) -> Operation | None:
    """The last op on a path to the losses that passes no gradient back."""
    dependent = dict.fromkeys(x for op in variables for x in op.outputs)
    for op in backprop.upstream(list(dependent), losses):
        if op.type not in ("Shape", "Size", "Rank") and any(x in dependent for x in op.inputs):
            dependent |= dict.fromkeys(op.outputs)
    if not any(x in dependent for x in losses):
        return None
    tensors = list(dependent)
    grads = gradients.gradients(list(losses), tensors)
    reached = (x for x, grad in zip(tensors, grads, strict=True) if grad is not None)
    op = next(reached, losses[0]).op
    # A cast back to floats is not where the gradient was lost.
    while sources := [x for x in op.inputs if x in dependent]:
        if any(x.dtype.is_floating for x in sources):
            break
        op = sources[0].op
    return op
