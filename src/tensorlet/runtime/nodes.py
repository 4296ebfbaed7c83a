"""What a plan is made of: ops, with the order of variable reads and writes made explicit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tensorlet.graph.loops import Loop
from tensorlet.graph.operation import LoweredOp, Operation
from tensorlet.graph.tensor import Tensor


class Version(NamedTuple):
    """A variable's value after this many of the run's writes to it."""

    variable: Operation
    writes: int


Key = Tensor | Version
# Predicates and the value that each must have. Each has a value if those before it are as stated.
Conditions = Sequence[tuple[Key, bool]]


@dataclass(eq=False)
class Node:
    op: Operation
    inputs: list[Key]
    after: list[Node]  # every node that must run first
    # The positions in `inputs` of the variables that this node changes.
    changed: Sequence[int] = ()
    lower: Callable[..., Any] | None = None
    is_idle: bool = False  # it computes nothing, and only passes on the order
    # Unless these hold, the node changes nothing and its outputs are `nothing`.
    conditions: Conditions = ()
    # For a Merge, the further conditions under which each input has a value.
    cases: Sequence[Conditions] = ()
    trip: Trip | None = None

    @property
    def reads(self) -> list[Key]:
        predicates = [key for case in (self.conditions, *self.cases) for key, _ in case]
        return [*self.inputs, *predicates]

    @property
    def overwritten(self) -> list[Version]:
        return [key for i in self.changed if isinstance(key := self.inputs[i], Version)]

    @property
    def tensors(self) -> list[Tensor]:
        if self.trip:
            return [self.op.outputs[0], *self.trip.lasts, *self.trip.emitted]
        return [tensor for tensor in self.op.outputs if not tensor.dtype.is_ref]

    @property
    def outputs(self) -> list[Key]:
        written = [Version(variable, writes + 1) for variable, writes in self.overwritten]
        return [*written, *self.tensors]

    def with_inner(self) -> Iterator[Node]:
        """This node, or for a loop those in its body that compute something."""
        if not self.trip:
            yield self
            return
        yield from (x for node in self.trip.nodes if not node.is_idle for x in node.with_inner())


@dataclass
class Trip:
    """What a run needs of a loop's body. Its own keys count the writes of one trip."""

    loop: Loop
    nodes: list[Node] = field(default_factory=list)
    predicate: Key | None = None
    # For each carried parameter, its value in the next trip.
    carried: dict[Tensor, Key] = field(default_factory=dict)
    rows: list[Tensor] = field(default_factory=list)
    # For each of the loop's outputs, the parameter that it is the last value of.
    lasts: dict[Tensor, Tensor] = field(default_factory=dict)
    # For each of the others, what it collects from each trip and in which form.
    emitted: dict[Tensor, tuple[Key, str]] = field(default_factory=dict)
    # What the body takes from outside, and the key for that outside.
    free: dict[Key, Key] = field(default_factory=dict)
    # The same for the limit, the first values and the stacks of rows.
    inputs: dict[Tensor, Key] = field(default_factory=dict)


def nothing(tensor: Tensor) -> np.ndarray:
    """Stands for the value of a tensor in a branch that was not taken."""
    return np.empty(0, tensor.dtype.numpy)


def constant_of(key: Key) -> np.ndarray | None:
    op = key.op if isinstance(key, Tensor) else None
    if isinstance(op, LoweredOp) and not op.inputs and op.is_foldable:
        return op.static_value()
    return None
