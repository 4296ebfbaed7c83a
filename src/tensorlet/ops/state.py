"""Variables as ops, and the ops that change them."""

from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import errors, shapes
from tensorlet.graph.dtypes import INDICES, NUMBERS
from tensorlet.graph.operation import LoweredOp, Ref, VariableOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

__all__ = [
    "assign",
    "assign_add",
    "assign_sub",
    "count_up_to",
    "is_variable_initialized",
    "scatter_add",
    "scatter_sub",
    "scatter_update",
]


class VariableV2(VariableOp):
    signature = "-> &dtype"

    def infer(self) -> StaticShape:
        return self.attrs["shape"]


class IsVariableInitialized(LoweredOp):
    signature = "ref: &dtype -> bool"

    def infer(self) -> StaticShape:
        return ()

    def lower(self, ref: Ref) -> ir.Value:
        return ir.constant(ref.initialized)


def is_variable_initialized(variable: Any) -> Tensor:
    return IsVariableInitialized.apply(variable)


class InitializedValue(LoweredOp):
    """A variable's value if it has one, and else its initial value.

    TensorFlow builds this as a conditional, of `NODES` nodes.
    """

    signature = "ref: &T, initial_value: T -> T"
    NODES = 9

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, ref: Ref, initial_value: ir.Value) -> ir.Value:
        return ref.read() if ref.initialized else initial_value

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [grad, None]


def initialized_value(ref: Tensor, initial_value: Tensor) -> Tensor:
    with name_scope("cond", values=[ref]), ref.graph.control_dependencies(None):
        ref.graph.node_count += InitializedValue.NODES - 1
        return InitializedValue.apply(ref, initial_value, name="Merge")


class _Write(LoweredOp):
    """An op that changes a variable, and gives that variable. No gradient flows through it."""

    def gradient(self, grad: Tensor) -> None:
        return None


class Assign(_Write):
    signature = "ref: &T, value: T -> &T"

    def infer(self) -> StaticShape:
        old, new = (x.static_shape for x in self.inputs)
        return shapes.merge(old, new) if self.attrs["validate_shape"] else new

    def lower(self, ref: Ref, value: ir.Value) -> None:
        old: Any = ref.read().shape if ref.initialized else self.inputs[0].static_shape
        new: Any = value.shape
        if self.attrs["validate_shape"] and not shapes.compatible(old, new):
            raise ValueError(
                "Assign requires shapes of both tensors to match. "
                f"lhs shape= {shapes.describe(old)} rhs shape= {ir.examples(new)}"
            )
        ref.write(value)


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    validate_shape = validate_shape is None or bool(validate_shape)
    return Assign.apply(ref, value, name=name, validate_shape=validate_shape)


class _Accumulate(_Write):
    signature = "ref: &T, value: T -> &T"
    allowed = {"T": NUMBERS}
    combine: ClassVar[Any]

    def infer(self) -> StaticShape:
        return shapes.merge(*(x.static_shape for x in self.inputs))

    def lower(self, ref: Ref, value: ir.Value) -> None:
        old = ref.read()
        if old.shape != value.shape:
            raise ValueError(
                "The variable and its update must have the same shape, but have "
                f"{ir.examples(old.shape)} and {ir.examples(value.shape)}"
            )
        ref.write(self.combine(old, value))


class AssignAdd(_Accumulate):
    combine = staticmethod(ir.Value.__add__)


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    return AssignAdd.apply(ref, value, name=name)


class AssignSub(_Accumulate):
    combine = staticmethod(ir.Value.__sub__)


def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    return AssignSub.apply(ref, value, name=name)


def check_rows(table: ir.Value, indices: ir.Value) -> None:
    """Stops the program unless `table` has a row for each of `indices`."""
    if table.rank == 0:
        raise ValueError("A scalar variable has no rows to update")

    def explain(position: tuple[int, ...], index: int, limit: int) -> str:
        return f"indices{list(position) or ''} = {index} is not in [0, {limit})"

    ir.check_indices(indices, table.shape[0], explain)


class _Scatter(_Write):
    signature = "ref: &T, indices: Tindices, updates: T -> &T"
    allowed = {"T": NUMBERS, "Tindices": INDICES}

    def infer(self) -> StaticShape:
        table, indices, updates = (x.static_shape for x in self.inputs)
        shapes.with_rank_at_least(table, 1)
        if table is not None and indices is not None and updates != ():
            shapes.merge(indices + table[1:], updates)
        return table

    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        raise NotImplementedError

    def lower(self, ref: Ref, indices: ir.Value, updates: ir.Value) -> None:
        table = ref.read()
        check_rows(table, indices)
        if updates.rank == 0:
            updates = ir.broadcast(updates, indices.shape + table.shape[1:])
        ref.write(self.scatter(table, indices, updates))


class ScatterUpdate(_Scatter):
    allowed = {"Tindices": INDICES}

    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, rows)


def scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    return ScatterUpdate.apply(ref, indices, updates, name=name)


class ScatterAdd(_Scatter):
    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, rows, "add")


def scatter_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return ScatterAdd.apply(ref, indices, updates, name=name)


class ScatterSub(_Scatter):
    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, -rows, "add")


def scatter_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return ScatterSub.apply(ref, indices, updates, name=name)


class CountUpTo(LoweredOp):
    signature = "ref: &T -> T"
    allowed = {"T": INDICES}
    check_error = errors.OutOfRangeError

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.inputs[0].static_shape, 0)

    def lower(self, ref: Ref) -> ir.Value:
        count, limit = ref.read(), self.attrs["limit"]
        if count.rank:
            raise ValueError(f"The counter is not a scalar: its shape is {list(count.shape)}")
        ir.check(ir.cast(count, "int64") < limit, lambda: f"Reached limit of {limit}")
        ref.write(count + 1)
        return count


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    return CountUpTo.apply(ref, name=name, limit=int(limit))
