"""The walk from outputs back to inputs that builds gradients as more graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Any

from . import dtypes, places, shapes
from .convert import convert_to_tensor
from .loops import LoopOp
from .operation import OP_TYPES, Operation
from .tensor import IndexedSlices, Tensor

Gradient = Tensor | IndexedSlices
# The functions that programs have registered, by name.
REGISTERED: dict[str, Callable[..., Any]] = {}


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

    ops, active = between(xs, list(parts), {tensor.op for tensor in stops})
    for op in reversed(ops):
        grads = [total(output) for output in op.outputs]
        if any(grad is not None for grad in grads):
            op.is_differentiated = True
            with op.graph.name_scope(f"{op.name}_grad"), op.graph.scope("gradient_of", op):
                if isinstance(op, LoopOp):
                    grads = op.gradient_for(grads, active, add)
                else:
                    grads = list(_differentiate(op, grads))
                for tensor, grad in zip(op.inputs, grads, strict=True):
                    if grad is not None and tensor in active:
                        parts[tensor].append(_checked(op, tensor, grad))
    return [total(x) for x in xs]


def between(
    xs: Sequence[Tensor], ys: Sequence[Tensor], stops: Collection[Operation]
) -> tuple[list[Operation], set[Tensor]]:
    """The ops on paths of floats from `xs` to `ys` in creation order, and the tensors on those."""
    ops = []
    active = {x for x in xs if _takes_gradient(x)}
    for op in upstream(xs, ys, stops):
        if not active.isdisjoint(op.inputs):
            ops.append(op)
            active.update(filter(_takes_gradient, op.outputs))
    return ops, active


def upstream(
    xs: Sequence[Tensor], ys: Sequence[Tensor], stops: Collection[Operation] = ()
) -> list[Operation]:
    """The ops that `ys` come from and that are late enough to depend on `xs`, in creation order."""
    earliest = min((x.op.number for x in xs), default=0)
    ancestors: set[Operation] = set()
    pending = [y.op for y in ys]
    while pending:
        op = pending.pop()
        if op.number > earliest and op not in ancestors and op not in stops:
            ancestors.add(op)
            pending += [tensor.op for tensor in op.inputs]
    return sorted(ancestors, key=lambda op: op.number)


def _takes_gradient(tensor: Tensor) -> bool:
    """The gradient for a resource variable arrives at its handle."""
    return tensor.dtype.is_floating or tensor.dtype is dtypes.resource


def _own_function(op: Operation) -> Callable[..., Any] | None:
    """The gradient that the program has chosen for an op, if any."""
    if "_gradient_op_type" not in op.attrs:
        return REGISTERED.get(op.type)
    name = op.attrs["_gradient_op_type"].decode()
    found = op.graph.gradient_functions.get(name) or REGISTERED.get(name)
    if not found and name not in OP_TYPES:
        raise LookupError(
            f"The gradient of '{op.name}' is named {name}, which this program has not registered."
        )
    return found or partial(_gradient_as, OP_TYPES[name])


def _gradient_as(kind: type[Operation], op: Operation, *grads: Gradient | None) -> Any:
    """What the rule of an op type makes of `op`, which may be of another."""
    if not kind.takes_sparse_gradient:
        grads = tuple(None if grad is None else convert_to_tensor(grad) for grad in grads)
    return kind.gradient(op, *grads)


def _zeros_like(tensor: Tensor) -> Tensor:
    return OP_TYPES["ZerosLike"].apply(tensor)


def _differentiate(op: Operation, grads: list[Any]) -> Sequence[Gradient | None]:
    own = _own_function(op)
    if own:
        pairs = zip(op.outputs, grads, strict=True)
        # A program's own function gets zeros for an output that is not used.
        grads = [_zeros_like(x) if g is None and x.dtype.is_floating else g for x, g in pairs]
        result = own(op, *grads)
    else:
        result = _gradient_as(type(op), op, *grads)
    if result is None:
        return [None] * len(op.inputs)
    results = result if isinstance(result, list | tuple) else [result]
    if len(results) != len(op.inputs):
        raise ValueError(
            f"A gradient function must return one gradient, or None, for each input: "
            f"{len(results)} came back for {len(op.inputs)} inputs.\n"
            f"  It is the gradient of {places.described(op)}"
        )
    return results


def _checked(op: Operation, tensor: Tensor, grad: Gradient) -> Gradient:
    if isinstance(grad, Tensor) and tensor.dtype is not dtypes.resource:
        if not shapes.compatible(grad.static_shape, tensor.static_shape):
            raise ValueError(
                f"The gradient through '{op.name}' has shape {grad.shape}, "
                f"but its input {tensor.name} has shape {tensor.shape}.\n"
                f"  It is the gradient of {places.described(op)}"
            )
        grad.set_shape(tensor.static_shape)
    return grad
