"""Runs a piece of graph that was built for one element on a whole stack of them at once."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tensorlet.graph.graph import Graph
from tensorlet.graph.operation import LoweredOp, Operation
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import sources
from tensorlet.ops.control.loops import run_steps

from .config import ConfigProto
from .pruning import ancestors
from .session import Session

# A session, with the placeholders and the outputs in its graph.
_Copy = tuple[Session, list[Tensor], list[Tensor]]


class Rowwise:
    """The ops are copied into a loop over the rows, in a graph and a session of their own.

    A failure does not tell which row caused it, so callers then go through the rows one by one.
    """

    def __init__(
        self, rows: Sequence[Tensor], fixed: Sequence[Tensor], outputs: Sequence[Tensor]
    ) -> None:
        self._rows = rows
        self._fixed = fixed
        self._outputs = outputs
        self._shared: list[Operation] = []  # the same for all rows
        self._stacked: list[Operation] = []  # these take a stack as they would a row
        self._looped: list[Operation] = []
        # By the number of threads. No lock guards them, which a fork could find taken: threads that
        # start together each make a copy, and one is kept.
        self._copies: dict[int, _Copy] = {}

    @classmethod
    def of(
        cls, rows: Sequence[Tensor], fixed: Sequence[Tensor], outputs: Sequence[Tensor]
    ) -> Self | None:
        """None unless `outputs` depend on nothing but `rows` and `fixed`, and have no effect."""
        if not all(x.shape.is_fully_defined() for x in rows):
            return None
        self = cls(rows, fixed, outputs)
        varying = set(rows)  # what differs from row to row
        stacked = set(rows)  # that part of it which needs no loop
        needed = [x for x in ancestors(outputs, {*rows, *fixed}) if isinstance(x, Operation)]
        for op in sorted(needed, key=lambda op: op.number):
            own = [x for x in op.inputs if x in varying]
            if op.block or op.conditions or op.control_inputs:
                return None
            if own and stacked.issuperset(own) and _takes_stacks(op, own):
                self._stacked.append(op)
                stacked.update(op.outputs)
            elif isinstance(op, LoweredOp) and op.is_foldable and not op.changes_variables:
                (self._looped if own else self._shared).append(op)
            else:
                return None
            varying.update(op.outputs if own else ())
        return self

    def __call__(
        self, stacks: Sequence[np.ndarray], fixed: Sequence[Any], threads: int
    ) -> list[np.ndarray]:
        """`threads` is the calling session's `intra_op_parallelism_threads`."""
        if threads not in self._copies:
            self._copies[threads] = self._copy(threads)
        session, inputs, outputs = self._copies[threads]
        return session.run(outputs, dict(zip(inputs, (*stacks, *fixed), strict=True)))

    def _copy(self, threads: int) -> _Copy:
        graph = Graph()
        with graph.as_default():
            stacks = {x: sources.placeholder(x.dtype, [None, *x.shape]) for x in self._rows}
            shared = {x: sources.placeholder(x.dtype.base_dtype, x.shape) for x in self._fixed}
            inputs = [*stacks.values(), *shared.values()]
            shared |= _copied(self._shared, shared, graph)
            stacks |= _copied(self._stacked, shared | stacks, graph)
            rest = [x for x in self._outputs if x not in stacks]

            def step(index: Tensor, carried: Any, rows: list[Tensor]) -> tuple[Any, list[Tensor]]:
                known = shared | dict(zip(stacks, rows, strict=True))
                known |= _copied(self._looped, known, graph)
                return [], [known[x] for x in rest]

            if rest:
                stacks |= zip(rest, run_steps(step, [], [*stacks.values()]).stacked, strict=True)
        # The program's own session may have hidden the GPU, and input belongs on the CPU anyway.
        config = ConfigProto(device_count={"GPU": 0}, intra_op_parallelism_threads=threads)
        return Session(graph=graph, config=config), inputs, [stacks[x] for x in self._outputs]


def _takes_stacks(op: Operation, varying: list[Tensor]) -> bool:
    rank = op.outputs[0].static_rank if op.outputs else None
    is_aligned = all(x.static_rank == rank for x in varying) or len(op.inputs) == 1
    is_other_fixed = set(varying).isdisjoint(op.inputs[op.stackable_inputs :])
    return rank is not None and is_aligned and is_other_fixed


def _copied(
    ops: list[Operation], known: dict[Tensor, Tensor], graph: Graph
) -> dict[Tensor, Tensor]:
    copies = dict(known)
    for op in ops:
        copy = type(op)(graph, graph.unique_name(op.type), [copies[x] for x in op.inputs], op.attrs)
        copies.update(zip(op.outputs, copy.outputs, strict=True))
    return {x: copy for x, copy in copies.items() if x not in known}
