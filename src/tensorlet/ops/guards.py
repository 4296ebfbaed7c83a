"""Lets an initial value read variables that may not be initialized yet.

TensorFlow puts a conditional around each of them. We make the same Switch nodes, for export, and
run its Merge as one op that looks past them.
"""

from collections.abc import Sequence

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.loops import LoopOp
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import LoweredOp, Operation, Ref, VariableOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import resources, sources, state
from .control.switching import switch


class InitializedValue(LoweredOp, own=True):
    """A variable's value if it has one, and else its initial value; and which of them it is."""

    signature = "ref: &T, initial_value: T -> T, int32"
    type = "Merge"
    is_portable = True

    def __init__(self, name: str, variable: Tensor, branches: Sequence[Tensor]) -> None:
        """`branches` are the inputs of the Merge: the switched initial value, and variable."""
        self._branches = branches
        inputs = variable, branches[0].op.inputs[0]
        super().__init__(variable.graph, name, inputs, {"T": variable.op.attrs["dtype"], "N": 2})

    @property
    def exported_inputs(self) -> Sequence[Tensor]:
        return self._branches

    def infer(self) -> list[StaticShape]:
        if self.inputs[1].dtype.base_dtype is not self.attrs["T"]:
            raise ValueError("The initial value must have the variable's dtype")
        return [resources.value_shape(self.inputs[0]), ()]

    def lower(self, ref: Ref, initial_value: ir.Value) -> list[ir.Value]:
        value = ref.read() if ref.initialized else initial_value
        return [value, ir.constant(ref.initialized, "int32")]

    def gradient(self, grad: Tensor, _: None) -> list[Tensor | None]:
        return [grad, None]


def initialized_value(variable: VariableOp) -> Tensor:
    assert variable.initializer is not None
    graph, ref = variable.graph, variable.outputs[0]
    with graph.control_dependencies(None):
        is_ready = state.is_variable_initialized(ref)
        with name_scope("cond", values=[ref]):
            graph.node_count += 4  # TensorFlow passes the condition through this many more
            current = switch(ref, is_ready)[1]
            if ref.dtype is dtypes.resource:
                current = resources.ReadVariableOp.apply(current, dtype=variable.attrs["dtype"])
            initial = switch(variable.initializer.inputs[1], is_ready)[0]
            branches = initial, sources.identity(current, "read")
            return InitializedValue(graph.unique_name("Merge"), ref, branches).outputs[0]


def guarded(value: Tensor) -> Tensor:
    """`value`, computed from the `initialized_value` of each ref variable that it reads."""
    ancestors: set[Operation] = set()
    pending = [value.op]
    while pending:
        op = pending.pop()
        if op not in ancestors and not isinstance(op, state.IsVariableInitialized | MissingOp):
            ancestors.add(op)
            pending += [tensor.op for tensor in op.inputs]
    safe: dict[Tensor, Tensor] = {}
    for op in sorted(ancestors, key=lambda op: op.number):
        if isinstance(op, state.VariableV2) and op.initializer is not None:
            safe[op.outputs[0]] = initialized_value(op)
        elif isinstance(op, InitializedValue) and op.inputs[0] in safe:
            op.graph.node_count += 3  # TensorFlow copies a guard's own nodes too
            safe[op.outputs[0]] = op.outputs[0]
        elif not safe.keys().isdisjoint(op.inputs) and _can_be_copied(op):
            inputs = [safe.get(tensor, tensor) for tensor in op.inputs]
            name = op.graph.unique_name(op.name.rpartition("/")[2])
            with op.graph.control_dependencies(op.control_inputs):
                copy = type(op)(op.graph, name, inputs, op.attrs)
            safe.update(zip(op.outputs, copy.outputs, strict=True))
    return safe.get(value, value)


def _can_be_copied(op: Operation) -> bool:
    return not (op.changes_variables or op.block or op.conditions or isinstance(op, LoopOp))


def guarded_variable(branches: Sequence[Tensor]) -> Tensor | None:
    """The variable that a Merge with these inputs is the guard for, if it is one."""
    if len(branches) != 2:
        return None
    initial, current = branches[0], _source(branches[1])
    if (initial.value_index, current.value_index) != (0, 1):
        return None
    switches = initial.op, current.op
    if not all(op.type in ("Switch", "RefSwitch") and len(op.inputs) == 2 for op in switches):
        return None
    test, other = (_source(op.inputs[1]).op for op in switches)
    variable = current.op.inputs[0]
    if isinstance(variable.op, InitializedValue):
        variable = variable.op.inputs[0]
    is_guard = (
        test is other
        and isinstance(test, state.IsVariableInitialized)
        and isinstance(variable.op, VariableOp)
        and test.inputs[0] is variable
    )
    return variable if is_guard else None


def _source(tensor: Tensor) -> Tensor:
    while (
        isinstance(tensor.op, sources.Identity | resources.ReadVariableOp)
        and not tensor.op.control_inputs
    ):
        tensor = tensor.op.inputs[0]
    return tensor
