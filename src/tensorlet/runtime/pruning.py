"""Finds the part of a graph that a run needs."""

from collections.abc import Collection, Iterable

from tensorlet.graph.loops import History, Loop, LoopOp, Parameter
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor

Element = Tensor | Operation


def ancestors(roots: Iterable[Element], fed: Collection[Tensor]) -> set[Element]:
    """The ops that must run, and the outputs of loops that must be computed."""
    found: set[Element] = set()
    pending = list(roots)
    while pending:
        item = pending.pop()
        op = item.op if isinstance(item, Tensor) else item
        if item in fed or (op.outputs and not op.inputs and op.outputs[0] in fed):
            continue
        if isinstance(op, LoopOp) and isinstance(item, Tensor) and item not in found:
            found.add(item)
            pending += [op.results[item.value_index - 1].tensor] if item.value_index else []
        if op not in found:
            found.add(op)
            pending += _needs(op)
            pending += op.control_inputs
            pending += [condition.predicate for condition in op.conditions]
    return found


def _needs(op: Operation) -> Iterable[Element]:
    if isinstance(op, LoopOp):
        return [x for x in (op.body.limit, op.body.predicate, *op.body.kept) if x is not None]
    if isinstance(op, History):
        return [op.source, op.result.tensor]
    if isinstance(op, Parameter):
        loop, x = op.block, op.outputs[0]
        assert isinstance(loop, Loop)
        return [sources[x] for sources in (loop.initial, loop.next, loop.rows) if x in sources]
    return op.inputs
