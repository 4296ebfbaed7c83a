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
from tensorlet.ops.families import Binary, Unary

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


def about_broadcast(op: Operation, inputs: Sequence[Any]) -> None:
    """`inputs` are the values that `op` is being lowered with."""
    if not (op.is_differentiated and isinstance(op, Binary) and len(inputs) == len(op.inputs)):
        return
    sizes = {x: ir.examples(value.shape) for x, value in zip(op.inputs, inputs, strict=True)}
    vector, column = sorted(op.inputs, key=lambda x: len(sizes[x]))
    if len(sizes[vector]) != 1:
        return
    (n,) = sizes[vector]
    if n > 1 and sizes[column] == [n, 1] and not _is_meant_to_broadcast(op, vector, column):
        message = (
            f"'{op.name}' broadcasts shapes [{n}] and [{n}, 1] to [{n}, {n}] on the way to a loss, "
            "pairing every example with every other. Give both one shape, with tf.squeeze(x, 1) "
            "or tf.expand_dims(x, 1)."
        )
        places.warn("broadcast", op.defined_at, message)


def _is_meant_to_broadcast(op: Operation, vector: Tensor, column: Tensor) -> bool:
    # A vector of fixed length, or of weights, is as long as the batch only by chance.
    lengths = {x.static_shape[0] for x in (vector, column) if x.static_shape}
    if len(lengths) > 1 or isinstance(origin(vector).op, VariableOp):
        return True
    # One of our own builders made the op and both of its operands.
    if all(places.source(x.op).defined_at == op.defined_at for x in op.inputs):
        return True
    # The same reduction with and without its axis kept, as in the distances between all pairs.
    if column.op.type == vector.op.type and column.op.attrs.get("keep_dims"):
        return True
    while isinstance(column.op, Unary) and column.op.defined_at.line == op.defined_at.line:
        column = column.op.inputs[0]
    return column.op.type in _MAKES_A_COLUMN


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
        self._ops_seen = 0  # the size of the graph when the last plan was made

    def note(self, nodes: Sequence[Node]) -> None:
        newest = max((node.op for node in nodes), key=lambda op: op.number, default=None)
        if newest is None:
            return
        is_new = newest.number > self._ops_seen
        self._ops_seen = newest.graph.node_count
        if not is_new:
            return
        variables = frozenset(node.op for node in nodes if isinstance(node.op, VariableOp))
        key = hash((str(newest.defined_at), variables))
        self._counts[key] += 1
        if self._counts[key] == _MOST_REBUILDS:
            message = (
                f"The graph grows on every step: this line has made new ops for {_MOST_REBUILDS} "
                "runs, and each is planned anew. Build them once, before the loop, and feed what "
                "changes through a placeholder."
            )
            places.warn("growth", newest.defined_at, message)


class BatchNorms:
    """Notices a layer that is trained, and used with moving averages that never moved.

    A layer is known by its moving mean. Its other variables are those in the same name scope.
    """

    def __init__(self, owner: object) -> None:
        """Updates may yet come after a first step, so some cases wait for the end of `owner`."""
        # These hold names, since an op would keep its graph, and perhaps `owner`, alive for good.
        self._trained: set[str] = set()
        self._updated: set[str] = set()
        # The layers whose moving averages were used, each with the warning that it may earn.
        self._consulted: dict[str, tuple[places.Place, str]] = {}
        weakref.finalize(owner, self.close)

    def note(self, program: ir.Program, states: dict[Operation, Any]) -> None:
        """`states` has the program's value for each variable that it uses."""
        means = {variable: mean for variable in states if (mean := _moving_mean_beside(variable))}
        if not means:
            return
        read = _read_values(program)
        written = program.written
        consulted, trained = {}, set()
        for variable, mean in means.items():
            state = states[variable]
            if state not in read:
                continue  # it is only being initialised
            if variable is mean and state in written:
                self._updated.add(mean.name)
            elif variable is mean:
                consulted[mean.name] = mean.defined_at, _never_updated(mean)
            elif state in written:
                trained.add(mean.name)
        # A layer that is trained on its moving averages is frozen on purpose.
        self._trained |= trained - consulted.keys()
        self._consulted |= consulted
        if consulted:
            self.close()

    def close(self) -> None:
        for name, (place, message) in self._consulted.items():
            if name in self._trained and name not in self._updated:
                places.warn("batch norm", place, message)
                return


def _never_updated(mean: Operation) -> str:
    layer = mean.name.rpartition("/")[0]
    is_collected = mean.graph.get_collection(GraphKeys.UPDATE_OPS)
    updates = "tf.get_collection(tf.GraphKeys.UPDATE_OPS)" if is_collected else "layer.updates"
    return (
        f"The batch norm '{layer}' was trained, but its moving averages were never updated. "
        f"Build the training op under tf.control_dependencies({updates})."
    )


def _moving_mean_beside(variable: Operation) -> Operation | None:
    graph = variable.graph
    name = variable.name.rpartition("/")[0] + "/moving_mean"
    if name not in graph:
        return None
    mean = graph.get_operation_by_name(name)
    # Keras makes resource variables, and leaves its updates out of the collection. A program that
    # does neither has a layer of its own, whose updates we may not recognise.
    is_a_layer = mean.type == "VarHandleOp" or graph.get_collection(GraphKeys.UPDATE_OPS)
    return mean if is_a_layer else None


def _read_values(program: ir.Program) -> set[Any]:
    """The first operand of a write is its target, which it does not read."""
    read: set[Any] = set()
    for x in program.instructions:
        read.update(x.operands[1:] if x.primitive == "write" else x.operands)
    return read
