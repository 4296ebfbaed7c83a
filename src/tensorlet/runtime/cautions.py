"""Warnings about programs that run, but probably not as they were meant to.

All of them look while a plan is made or is young, so none costs a hot step anything.
"""

import weakref
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import places
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.operation import Operation, VariableOp, origin
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import Binary

from .nodes import Key, Node

# A column that comes straight from one of these was most likely made in order to broadcast.
_MAKES_A_COLUMN = ("ExpandDims", "Reshape", "StridedSlice", "Transpose")
_TAKES_LOGITS = (
    "Softmax",
    "LogSoftmax",
    "SoftmaxCrossEntropyWithLogits",
    "SparseSoftmaxCrossEntropyWithLogits",
)
_MOST_REBUILDS = 50
_STATISTIC = "moving_mean"


def about_broadcast(op: Operation, inputs: Sequence[Any]) -> None:
    if not (op.is_differentiated and isinstance(op, Binary) and len(inputs) == len(op.inputs)):
        return
    pairs = sorted(zip(op.inputs, inputs, strict=True), key=lambda pair: pair[1].rank)
    (vector, first), (column, second) = [(x, ir.examples(value.shape)) for x, value in pairs]
    if len(first) != 1 or second != [*first, 1] or first[0] < 2:
        return
    # A vector of fixed length is as long as the batch only by chance.
    lengths = [x.static_shape[0] for x in (vector, column) if x.static_shape]
    is_deliberate = column.op.type in _MAKES_A_COLUMN or isinstance(origin(vector).op, VariableOp)
    # Our own builders know what they are doing.
    is_deliberate |= all(places.source(x.op).defined_at == op.defined_at for x in op.inputs)
    if len(set(lengths)) < 2 and not is_deliberate:
        n = first[0]
        message = (
            f"'{op.name}' broadcasts shapes [{n}] and [{n}, 1] to [{n}, {n}] on the way to a loss, "
            "pairing every example with every other. Give both one shape, with tf.squeeze(x, 1) "
            "or tf.expand_dims(x, 1)."
        )
        places.warn("broadcast", op.defined_at, message)


def about_softmax(nodes: Sequence[Node], fed: Collection[Key]) -> None:
    for op in (x.op for node in nodes for x in node.with_inner()):
        if op.type in _TAKES_LOGITS and op.gradient_of is None:
            logits = op.inputs[0]
            while logits not in fed and logits.op.type in ("Identity", "Reshape"):
                logits = logits.op.inputs[0]
            if logits not in fed and logits.op.type == "Softmax":
                message = (
                    f"Softmax is applied twice: '{op.name}' takes logits, but is given the "
                    f"probabilities from {logits.op.defined_at}. Pass it that softmax's input."
                )
                places.warn("softmax", op.defined_at, message)


def about_feed(tensor: Tensor, value: Any, array: np.ndarray) -> None:
    if array is not value and array.dtype.kind in "iu":
        given = np.asarray(value)
        if given.dtype.kind == "f" and (lost := given[given != array]).size:
            message = (
                f"Fractions such as {lost[0]:g} are cut to integers: '{tensor.op.name}', made at "
                f"{tensor.op.defined_at}, is {tensor.dtype.name}. Make it float32, or round them."
            )
            places.warn("fractions", places.user_line(), message)


class Growth:
    """Notices a line that keeps making new ops for the same variables, for a session to run."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._newest = 0

    def note(self, nodes: Sequence[Node]) -> None:
        newest = max((node.op for node in nodes), key=lambda op: op.number, default=None)
        if newest is None or newest.number <= self._newest:
            return
        self._newest = newest.number
        variables = frozenset(node.op for node in nodes if isinstance(node.op, VariableOp))
        key = hash((newest.defined_at, variables))
        self._counts[key] += 1
        if self._counts[key] == _MOST_REBUILDS:
            message = (
                f"The graph grows on every step: this line has made new ops for {_MOST_REBUILDS} "
                "runs, and each is planned anew. Build them once, before the loop, and feed what "
                "changes through a placeholder."
            )
            places.warn("growth", newest.defined_at, message)


class BatchNorms:
    """Notices a layer that is trained, and used with moving averages that never moved."""

    def __init__(self, owner: object) -> None:
        """Updates may yet come after a first step, so some cases wait for the end of `owner`."""
        self._trained: set[str] = set()
        self._updated: set[str] = set()
        self._consulted: dict[str, places.Place] = {}
        weakref.finalize(owner, self.close)

    def note(self, program: ir.Program, states: dict[Operation, Any]) -> None:
        if not any(op.graph.get_collection(GraphKeys.UPDATE_OPS) for op in list(states)[:1]):
            return
        written = program.written
        read = {y for x in program.instructions for y in x.operands[x.primitive == "write" :]}
        consulted: dict[str, places.Place] = {}
        changed: set[str] = set()
        for op, state in states.items():
            layer, _, name = op.name.rpartition("/")
            if state in read and state in written:
                (self._updated if name == _STATISTIC else changed).add(layer)
            elif state in read and name == _STATISTIC:
                consulted[layer] = op.defined_at
        self._trained |= changed - consulted.keys()
        self._consulted |= consulted
        if consulted:
            self.close()

    def close(self) -> None:
        stale = [x for x in self._consulted if x in self._trained and x not in self._updated]
        if stale:
            message = (
                f"The batch norm '{stale[0]}' was trained, but its moving averages were never "
                "updated. Build the training op under "
                "tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS))."
            )
            places.warn("batch norm", self._consulted[stale[0]], message)
