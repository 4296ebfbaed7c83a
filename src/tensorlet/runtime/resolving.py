"""Turns the ops that a run needs into nodes.

A variable, its Identity and an assignment's output are aliases: each is read when its consumer
runs. Writes to a variable are numbered in creation order, and a consumer sees the last one among
its ancestors. A resource variable's handle is an alias too, and ReadVariableOp a consumer like any.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_

from tensorlet.graph import missing, signature
from tensorlet.graph.blocks import Block, Condition
from tensorlet.graph.loops import History, Loop, LoopOp, Parameter
from tensorlet.graph.operation import ControlOp, HandleOp, LoweredOp, Operation, VariableOp
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.switching import Merge

from .nodes import Conditions, Key, Node, Trip, Version
from .pruning import Element, ancestors

Seen = int  # a bit for each write that has happened


def make_nodes(fetches: Sequence[Element], fed: Collection[Tensor]) -> tuple[list[Node], list[Key]]:
    """The nodes to run, in a valid order, and where to find each fetched tensor afterwards."""
    resolver = _Resolver(_Run(fetches, fed), None, ())
    final = resolver.final()
    return resolver.nodes, [resolver.key(x, final) for x in fetches if isinstance(x, Tensor)]


def _loop_of(op: Operation) -> Block | None:
    return op.block and op.block.loop


class _Run:
    def __init__(self, fetches: Sequence[Element], fed: Collection[Tensor]) -> None:
        self.fed = fed
        self.needed = ancestors(fetches, fed)
        ops = sorted((x for x in self.needed if isinstance(x, Operation)), key=lambda op: op.number)
        missing.check_runnable(ops)
        self.ops: dict[Block | None, list[Operation]] = defaultdict(list)
        self.histories: dict[Operation, list[History]] = defaultdict(list)
        for op in ops:
            self.ops[_loop_of(op)].append(op)
            if isinstance(op, History):
                self.histories[op.source].append(op)
        self.aliases: dict[Tensor, Operation] = {}
        initializers = [op.initializer for op in ops if isinstance(op, VariableOp)]
        self.initializing = ancestors([op for op in initializers if op and op in self.needed], fed)


class _Resolver:
    """Makes the nodes of the top level, or of one loop's body."""

    def __init__(self, run: _Run, loop: Loop | None, known: Collection[Condition]) -> None:
        self.writers: dict[Operation, list[Node]] = {}
        self.outside: dict[Tensor, None] = {}  # the tensors that a body takes from outside
        self._writes: dict[Operation, Seen] = defaultdict(int)  # all those to each variable
        self._write_count = 0
        self._run = run
        self._loop = loop
        self._known = known
        self._nodes: dict[Operation, Node] = {}
        self._seen: dict[Operation, Seen] = {}  # once each op has run
        self.nodes = [self._add(op) for op in run.ops[loop]]

    def final(self) -> Seen:
        return (1 << self._write_count) - 1

    def key(self, tensor: Tensor, seen: Seen) -> Key:
        if _loop_of(tensor.op) is not self._loop:
            self.outside[tensor] = None
        variable = self._run.aliases.get(tensor)
        if variable is None:
            return tensor
        return Version(variable, (seen & self._writes[variable]).bit_count())

    def __contains__(self, tensor: object) -> bool:
        """Whether a rewrite must take the tensor as it is."""
        assert isinstance(tensor, Tensor)
        return tensor in self._run.fed or _loop_of(tensor.op) is not self._loop

    def _add(self, op: Operation) -> Node:
        node, aliases = Node(op, [], []), self._run.aliases
        if isinstance(op, LoopOp):
            seen = self._connect_loop(node, op)
        else:
            seen = self._follow(node, op.inputs)
            node.is_idle = True
            if isinstance(op, VariableOp):
                self._alias(op.outputs, op)
            elif isinstance(op, LoweredOp) and op.forwards_variable and op.inputs[0] in aliases:
                self._alias(op.outputs, aliases[op.inputs[0]])
                self.key(op.inputs[0], seen)
            elif not isinstance(op, ControlOp | HandleOp | Parameter | History):
                node.is_idle = False
                seen = self._connect(node, seen)
        self._nodes[op], self._seen[op] = node, seen
        return node

    def _conditions(self, op: Operation) -> list[Condition]:
        own = [x for x in op.conditions if x not in self._known]
        predicate = self._loop.predicate if self._loop else None
        if predicate is not None and op.number > predicate.op.number:
            own.insert(0, Condition(predicate, True))
        return own

    def _keyed(self, conditions: Iterable[Condition], seen: Seen) -> Conditions:
        return [(self.key(predicate, seen), value) for predicate, value in conditions]

    def _follow(self, node: Node, inputs: Iterable[Tensor]) -> Seen:
        """Puts a node after what it needs."""
        tensors = [*inputs, *(x.predicate for x in self._conditions(node.op))]
        before = [x.op for x in tensors if x not in self._run.fed] + node.op.control_inputs
        node.after = [self._nodes[earlier] for earlier in before if earlier in self._nodes]
        return reduce(or_, [self._seen[earlier.op] for earlier in node.after] or [0])

    def _alias(self, tensors: Iterable[Tensor], variable: Operation) -> None:
        self._run.aliases.update((x, variable) for x in tensors if x not in self._run.fed)

    def _queue(self, node: Node, variable: Operation, seen: Seen) -> Seen:
        """Puts a node after all the earlier writes to a variable."""
        writers = self.writers.setdefault(variable, [])
        node.after += writers[-1:]
        return seen | self._writes[variable]

    def _count_writes(self, node: Node, seen: Seen) -> Seen:
        node.conditions = self._keyed(self._conditions(node.op), seen)
        for variable in dict.fromkeys(key.variable for key in node.overwritten):
            self.writers[variable].append(node)
            self._writes[variable] |= 1 << self._write_count
            self._write_count += 1
            seen |= self._writes[variable]
        return seen

    def _connect(self, node: Node, seen: Seen) -> Seen:
        op = node.op
        tensors: Sequence[Tensor] = op.inputs
        if isinstance(op, LoweredOp):
            tensors, node.lower = op.rewrite(self) or (tensors, op.lower)
        if isinstance(op, Merge):
            node.cases = [self._keyed(op.conditions_for(x), seen) for x in tensors]
        slots = signature.parse(op.signature)[0]
        node.changed = [position for position, slot in enumerate(slots) if slot.is_ref]
        for position, tensor in enumerate(tensors):
            variable = self._run.aliases.get(tensor)
            if variable is None and position in node.changed:
                raise ValueError(f"Cannot feed {tensor.name}: '{op.name}' must change it.")
            # An initial value that is made from another variable waits for its writes too.
            if variable is not None and (position in node.changed or op in self._run.initializing):
                seen = self._queue(node, variable, seen)
            node.inputs.append(self.key(tensor, seen))
        for output in op.outputs:
            if output.dtype.is_ref:
                self._alias([output], node.overwritten[0].variable)
        return self._count_writes(node, seen)

    def _connect_loop(self, node: Node, op: LoopOp) -> Seen:
        loop = op.body
        body = _Resolver(self._run, loop, {*self._known, *op.conditions})
        trip = node.trip = body._trip(op)
        inputs = [
            *map(loop.initial.__getitem__, trip.carried),
            *map(loop.rows.__getitem__, trip.rows),
        ]
        inputs += [] if loop.limit is None else [loop.limit]
        seen = self._follow(node, [*inputs, *body.outside])
        for variable in body.writers:
            seen = self._queue(node, variable, seen)
        trip.inputs = {x: self.key(x, seen) for x in inputs}
        for key in (self.key(x, seen) for x in body.outside):
            trip.free[Version(key.variable, 0) if isinstance(key, Version) else key] = key
        node.inputs = list(dict.fromkeys([*trip.inputs.values(), *trip.free.values()]))
        node.changed = [
            position
            for position, key in enumerate(node.inputs)
            if isinstance(key, Version) and body.writers.get(key.variable)
        ]
        return self._count_writes(node, seen)

    def _trip(self, op: LoopOp) -> Trip:
        loop, needed, final = op.body, self._run.needed, self.final()
        trip = Trip(loop, self.nodes)
        if loop.predicate is not None:
            trip.predicate = self.key(loop.predicate, 0)
        trip.carried = {x: self.key(loop.next[x], final) for x in loop.initial if x.op in needed}
        trip.rows = [x for x in loop.rows if x.op in needed]
        results = [
            pair for pair in zip(op.outputs[1:], op.results, strict=True) if pair[0] in needed
        ]
        results += [(history.outputs[0], history.result) for history in self._run.histories[op]]
        for output, (tensor, form) in results:
            if form == "last":
                trip.lasts[output] = tensor
            else:
                trip.emitted[output] = self.key(tensor, self._seen[tensor.op]), form
        return trip
