"""Prunes a graph to what a run needs, and makes the order of variable reads and writes explicit.

A variable, its Identity and an assignment's output are aliases: each is read when its consumer
runs. Writes to a variable are numbered in creation order, and a consumer sees the last one among
its ancestors. A resource variable's handle is an alias too, and ReadVariableOp a consumer like any.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensorlet.graph import missing, signature
from tensorlet.graph.operation import ControlOp, HandleOp, LoweredOp, Operation, VariableOp
from tensorlet.graph.tensor import Tensor


class Version(NamedTuple):
    """A variable's value after this many of the run's writes to it."""

    variable: Operation
    writes: int


Key = Tensor | Version


@dataclass(eq=False)
class Node:
    op: Operation
    inputs: list[Key]
    after: list["Node"]  # every node that must run first
    # The positions in `inputs` of the variables that this node changes.
    changed: Sequence[int] = ()
    lower: Callable[..., Any] | None = None
    is_idle: bool = False  # it computes nothing, and only passes on the order

    @property
    def overwritten(self) -> list[Version]:
        return [key for i in self.changed if isinstance(key := self.inputs[i], Version)]

    @property
    def outputs(self) -> list[Key]:
        written = [Version(variable, writes + 1) for variable, writes in self.overwritten]
        return [*written, *(tensor for tensor in self.op.outputs if not tensor.dtype.is_ref)]


def ancestors(roots: Iterable[Tensor | Operation], fed: Collection[Tensor]) -> set[Operation]:
    found: set[Operation] = set()
    pending = list(roots)
    while pending:
        item = pending.pop()
        op = item.op if isinstance(item, Tensor) else item
        is_fed = item in fed or (op.outputs and not op.inputs and op.outputs[0] in fed)
        if not is_fed and op not in found:
            found.add(op)
            pending += op.inputs
            pending += op.control_inputs
    return found


def make_nodes(
    fetches: Sequence[Tensor | Operation], fed: Collection[Tensor]
) -> tuple[list[Node], list[Key]]:
    """The nodes to run, in a valid order, and where to find each fetched tensor afterwards."""
    ops = ancestors(fetches, fed)
    missing.check_runnable(ops)
    resolver = _Resolver(ops, fed)
    nodes = [resolver.add(op) for op in sorted(ops, key=lambda op: op.number)]
    final = {variable: len(writers) for variable, writers in resolver.writers.items()}
    return nodes, [resolver.key(x, final) for x in fetches if isinstance(x, Tensor)]


class _Resolver:
    def __init__(self, ops: Collection[Operation], fed: Collection[Tensor]) -> None:
        self.writers: dict[Operation, list[Node]] = {}
        self._fed = fed
        self._nodes: dict[Operation, Node] = {}
        self._aliases: dict[Tensor, Operation] = {}
        # For each op, the writes to each variable that have happened once it has run.
        self._seen: dict[Operation, dict[Operation, int]] = {}
        initializers = [op.initializer for op in ops if isinstance(op, VariableOp)]
        self._initializing = ancestors([op for op in initializers if op and op in ops], fed)

    def key(self, tensor: Tensor, seen: dict[Operation, int]) -> Key:
        variable = self._aliases.get(tensor)
        return tensor if variable is None else Version(variable, seen.get(variable, 0))

    def add(self, op: Operation) -> Node:
        before = [tensor.op for tensor in op.inputs if tensor not in self._fed] + op.control_inputs
        after = [self._nodes[earlier] for earlier in before if earlier in self._nodes]
        seen = _latest([self._seen[node.op] for node in after])
        node = self._nodes[op] = Node(op, [], after)
        if isinstance(op, VariableOp):
            self._alias(op.outputs[0], op)
            node.is_idle = True
        elif isinstance(op, LoweredOp) and op.forwards_variable and op.inputs[0] in self._aliases:
            self._alias(op.outputs[0], self._aliases[op.inputs[0]])
            node.is_idle = True
        elif isinstance(op, ControlOp | HandleOp):
            node.is_idle = True
        else:
            seen = self._connect(node, seen)
        self._seen[op] = seen
        return node

    def _alias(self, tensor: Tensor, variable: Operation) -> None:
        if tensor not in self._fed:
            self._aliases[tensor] = variable

    def _connect(self, node: Node, seen: dict[Operation, int]) -> dict[Operation, int]:
        op = node.op
        tensors: Sequence[Tensor] = op.inputs
        if isinstance(op, LoweredOp):
            tensors, node.lower = op.rewrite(self._fed) or (tensors, op.lower)
        slots = signature.parse(op.signature)[0]
        node.changed = [position for position, slot in enumerate(slots) if slot.is_ref]
        for position, tensor in enumerate(tensors):
            variable = self._aliases.get(tensor)
            if variable is None and position in node.changed:
                raise ValueError(f"Cannot feed {tensor.name}: '{op.name}' must change it.")
            if variable is not None and (position in node.changed or op in self._initializing):
                # Writes queue up. An initial value made from another variable waits for it too.
                writers = self.writers.setdefault(variable, [])
                node.after += writers[-1:]
                seen = {**seen, variable: len(writers)}
            node.inputs.append(self.key(tensor, seen))
        for variable, writes in node.overwritten:
            self.writers[variable].append(node)
            seen[variable] = writes + 1
        for output in op.outputs:
            if output.dtype.is_ref:
                self._alias(output, node.overwritten[0].variable)
        return seen


def _latest(histories: list[dict[Operation, int]]) -> dict[Operation, int]:
    """Merges what several ancestors have seen. Most have seen nothing, and share one dict."""
    distinct = list({id(seen): seen for seen in histories if seen}.values())
    if len(distinct) == 1:
        return distinct[0]
    merged: dict[Operation, int] = {}
    for seen in distinct:
        for variable, writes in seen.items():
            merged[variable] = max(writes, merged.get(variable, 0))
    return merged
