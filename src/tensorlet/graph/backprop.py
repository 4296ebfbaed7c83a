"""The walk from outputs back to inputs that builds gradients as more graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from . import dtypes, shapes
from .convert import convert_to_tensor
from .operation import Operation
from .tensor import IndexedSlices, Tensor

Gradient = Tensor | IndexedSlices


def backpropagate(
    seeds: Iterable[tuple[Tensor, Gradient]],
    xs: Sequence[Tensor],
    stops: Collection[Tensor],
    add: Callable[[list[Gradient]], Gradient],
) -> list[Gradient | None]:
    """The gradient at each of `xs`, given those at some later tensors. `add` sums several."""
    parts: dict[Tensor, list[Gradient]] = defaultdict(list)
    for y, seed in seeds:
        parts[y].append(seed)

    def total(tensor: Tensor) -> Gradient | None:
        if len(parts[tensor]) > 1:
            parts[tensor] = [add(parts[tensor])]
        return parts[tensor][0] if parts[tensor] else None

    ops, active = _between(xs, list(parts), {tensor.op for tensor in stops})
    for op in reversed(ops):
        grads = [total(output) for output in op.outputs]
        if any(grad is not None for grad in grads):
            with op.graph.name_scope(f"{op.name}_grad"):
                for tensor, grad in zip(op.inputs, _differentiate(op, grads), strict=True):
                    if grad is not None and tensor in active:
                        parts[tensor].append(_checked(op, tensor, grad))
    return [total(x) for x in xs]


def _between(
    xs: Sequence[Tensor], ys: Sequence[Tensor], stops: Collection[Operation]
) -> tuple[list[Operation], set[Tensor]]:
    """The ops on paths of floats from `xs` to `ys` in creation order, and the tensors on those."""
    earliest = min((x.op.number for x in xs), default=0)
    ancestors: set[Operation] = set()
    pending = [y.op for y in ys]
    while pending:
        op = pending.pop()
        if op.number > earliest and op not in ancestors and op not in stops:
            ancestors.add(op)
            pending += [tensor.op for tensor in op.inputs]
    ops, active = [], {x for x in xs if _takes_gradient(x)}
    for op in sorted(ancestors, key=lambda op: op.number):
        if not active.isdisjoint(op.inputs):
            ops.append(op)
            active.update(filter(_takes_gradient, op.outputs))
    return ops, active


def _takes_gradient(tensor: Tensor) -> bool:
    """The gradient for a resource variable arrives at its handle."""
    return tensor.dtype.is_floating or tensor.dtype is dtypes.resource


def _differentiate(op: Operation, grads: list[Any]) -> Sequence[Gradient | None]:
    if "_gradient_op_type" in op.attrs:
        raise LookupError(f"The gradient of '{op.name}' was code in the program that exported it.")
    if not op.takes_sparse_gradient:
        grads = [None if grad is None else convert_to_tensor(grad) for grad in grads]
    result = op.gradient(*grads)
    if result is None:
        return [None] * len(op.inputs)
    return result if isinstance(result, list | tuple) else [result]


def _checked(op: Operation, tensor: Tensor, grad: Gradient) -> Gradient:
    if isinstance(grad, Tensor) and tensor.dtype is not dtypes.resource:
        if not shapes.compatible(grad.static_shape, tensor.static_shape):
            raise ValueError(
                f"The gradient through '{op.name}' has shape {grad.shape}, "
                f"but its input {tensor.name} has shape {tensor.shape}."
            )
        grad.set_shape(tensor.static_shape)
    return grad
