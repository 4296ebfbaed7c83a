"""The parts of a graph that do not run exactly once: branches, and the bodies of loops.

Their ops are members of the one graph like any others. As in TensorFlow, an op runs only if the
Switch outputs among its ancestors are the chosen ones, and `conditions` lists those. A loop's body
uses tensors from outside directly, and one `While` op outside it stands for all of its trips.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from .graph import Graph

if TYPE_CHECKING:
    from .operation import Operation
    from .tensor import Tensor


class Condition(NamedTuple):
    predicate: Tensor
    value: bool


class Block:
    """The ops that are made inside `with block.inside()`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.parent: Block | None = graph.scopes.block
        self.loop: Block | None = self.parent and self.parent.loop  # the innermost, itself included
        self.captured: dict[Tensor, Tensor] = {}
        graph.has_control_flow = True

    def inside(self) -> AbstractContextManager:
        return self.graph.scope("block", self)

    def outside(self) -> AbstractContextManager:
        return moved_to(self.graph, self.parent)

    def contains(self, op: Operation) -> bool:
        block = op.block
        while block is not None and block is not self:
            block = block.parent
        return block is self

    def capture(self, tensor: Tensor) -> Tensor:
        """What an op in this block takes in place of `tensor`."""
        if self.contains(tensor.op):
            return tensor
        if tensor not in self.captured:
            self.captured[tensor] = self.bring_in(tensor)
        return self.captured[tensor]

    def bring_in(self, tensor: Tensor) -> Tensor:
        return self.parent.capture(tensor) if self.parent else tensor

    def adopt(self, op: Operation) -> None:
        """Adjusts a new op that was made directly in this block."""

    def enlist(self, op: Operation) -> None:
        """Takes note of a new op that was made in this block or in one inside it."""


@contextmanager
def moved_to(graph: Graph, block: Block | None) -> Iterator[None]:
    """Makes ops in another block than the current one, free of the current dependencies."""
    with graph.control_dependencies(None), graph.scope("block", block):
        yield


def connect(op: Operation) -> None:
    """Fits a new op into its block."""
    block = op.block
    if block is not None:
        op.inputs = tuple(map(block.capture, op.inputs))
    for earlier in (*(x.op for x in op.inputs), *op.control_inputs):
        loop = earlier.block and earlier.block.loop
        if loop is not None and not loop.contains(op):
            raise ValueError(
                f"Cannot use '{earlier.name}' as input to '{op.name}', because it is inside a "
                "while loop. Make it one of the loop's results, or a variable's initializer a "
                "function that takes no arguments."
            )
    op.conditions = op.find_conditions()
    if block is not None:
        block.adopt(op)
    while block is not None:
        block.enlist(op)
        block = block.parent


def union(groups: Sequence[tuple[Condition, ...]]) -> tuple[Condition, ...]:
    """Each condition still comes after those under which its predicate is computed."""
    return tuple(dict.fromkeys(condition for group in groups for condition in group))
