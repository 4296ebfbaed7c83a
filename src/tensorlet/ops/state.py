"""Variables as ops, and the ops that change them."""

from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import errors, shapes
from tensorlet.graph.attributes import SHARING
from tensorlet.graph.dtypes import INDICES, NUMBERS
from tensorlet.graph.operation import Ref, VariableOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import gathering, resources
from .twins import OnVariables, on_resources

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
    attributes = {"shape": tuple, **SHARING}

    def infer(self) -> StaticShape:
        return self.attrs["shape"]


@on_resources("VarIsInitializedOp", "")
class IsVariableInitialized(OnVariables):
    signature = "ref: &dtype -> bool"

    def infer(self) -> StaticShape:
        return ()

    def lower(self, ref: Ref) -> ir.Value:
        return ir.constant(ref.initialized)


def is_variable_initialized(variable: Any) -> Tensor:
    return IsVariableInitialized.apply(variable)


class Write(OnVariables, own=True):
    """An op that changes a variable, and gives that variable. No gradient flows through it."""

    attributes: ClassVar[dict[str, Any]] = {"use_locking": False}

    @classmethod
    def apply(cls, *arguments: Any, name: str | None = None, **attrs: Any) -> Tensor:
        """The variable's new value."""
        op = cls.build(*arguments, name=name, **attrs)
        if op.outputs:
            return op.outputs[0]
        with op.graph.control_dependencies([op]):
            return resources.read(op.inputs[0])

    def gradient(self, grad: Tensor) -> None:
        return None


@on_resources("AssignVariableOp", "dtype", attributes={})
class Assign(Write):
    signature = "ref: &T, value: T -> &T"
    attributes = {"validate_shape": True, "use_locking": True}

    def infer(self) -> StaticShape:
        old, new = self.input_shapes
        return shapes.merge(old, new) if self.attrs.get("validate_shape", True) else new

    def check_shape(self, old: Any, new: Any) -> None:
        """`old` is None for a variable that has no value yet."""
        old = self.inputs[0].static_shape if old is None else old
        # TensorFlow checks a resource variable's shape only while building.
        if self.attrs.get("validate_shape") and not shapes.compatible(old, new):
            raise ValueError(
                "Assign requires shapes of both tensors to match. "
                f"lhs shape= {shapes.describe(old)} rhs shape= {ir.examples(new)}"
            )

    def lower(self, ref: Ref, value: ir.Value) -> None:
        self.check_shape(ref.read().shape if ref.initialized else None, value.shape)
        ref.write(value)


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    if validate_shape is None or hasattr(ref, "handle"):
        return Assign.apply(ref, value, name=name)
    return Assign.apply(ref, value, name=name, validate_shape=validate_shape)


class _Accumulate(Write):
    signature = "ref: &T, value: T -> &T"
    allowed = {"T": NUMBERS}
    combine: ClassVar[Any]

    def infer(self) -> StaticShape:
        return shapes.merge(*self.input_shapes)

    def lower(self, ref: Ref, value: ir.Value) -> None:
        old = ref.read()
        if old.shape != value.shape:
            raise ValueError(
                "The variable and its update must have the same shape, but have "
                f"{ir.examples(old.shape)} and {ir.examples(value.shape)}"
            )
        ref.write(self.combine(old, value))


@on_resources("AssignAddVariableOp", "dtype", attributes={})
class AssignAdd(_Accumulate):
    combine = staticmethod(ir.Value.__add__)


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    return AssignAdd.apply(ref, value, name=name)


@on_resources("AssignSubVariableOp", "dtype", attributes={})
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
    gathering.check_indices(indices, table.shape[0])


class Scattering(Write, own=True):
    signature = "ref: &T, indices: Tindices, updates: T -> &T"
    allowed = {"T": NUMBERS, "Tindices": INDICES}

    def infer(self) -> StaticShape:
        table, indices, updates = self.input_shapes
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


@on_resources("ResourceScatterUpdate", "dtype", attributes={})
class ScatterUpdate(Scattering):
    allowed = {"Tindices": INDICES}
    attributes = {"use_locking": True}

    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, rows)


def scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    return ScatterUpdate.apply(ref, indices, updates, name=name)


@on_resources("ResourceScatterAdd", "dtype", attributes={})
class ScatterAdd(Scattering):
    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, rows, "add")


def scatter_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return ScatterAdd.apply(ref, indices, updates, name=name)


@on_resources("ResourceScatterSub", "dtype", attributes={})
class ScatterSub(Scattering):
    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, -rows, "add")


def scatter_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    return ScatterSub.apply(ref, indices, updates, name=name)


@on_resources("ResourceCountUpTo")
class CountUpTo(OnVariables):
    signature = "ref: &T -> T"
    allowed = {"T": INDICES}
    attributes = {"limit": int}
    check_error = errors.OutOfRangeError

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.input_shapes[0], 0)

    def lower(self, ref: Ref) -> ir.Value:
        count, limit = ref.read(), self.attrs["limit"]
        if count.rank:
            raise ValueError(f"The counter is not a scalar: its shape is {list(count.shape)}")
        ir.check(ir.cast(count, "int64") < limit, lambda: f"Reached limit of {limit}")
        ref.write(count + 1)
        return count


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    return CountUpTo.apply(ref, name=name, limit=int(limit))
