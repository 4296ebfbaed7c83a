"""Updates of chosen elements, in variables and in tensors."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import dtypes
from tensorlet.graph.operation import LoweredOp, Ref
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import filling, gathering, state
from .twins import on_resources


class _Combining(state.Scattering):
    combine: ClassVar[str]

    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return ir.scatter(table, indices, rows, self.combine)


@on_resources("ResourceScatterMul", "dtype", attributes={})
class ScatterMul(_Combining):
    combine = "mul"


@on_resources("ResourceScatterMax", "dtype", attributes={})
class ScatterMax(_Combining):
    allowed = {"T": dtypes.SIGNED, "Tindices": dtypes.INDICES}
    combine = "max"


@on_resources("ResourceScatterMin", "dtype", attributes={})
class ScatterMin(ScatterMax):
    combine = "min"


@on_resources("ResourceScatterDiv", "dtype", attributes={})
class ScatterDiv(state.Scattering):
    allowed = {"T": dtypes.FLOATS, "Tindices": dtypes.INDICES}

    def scatter(self, table: ir.Value, indices: ir.Value, rows: ir.Value) -> ir.Value:
        return table / ir.scatter(ir.full(table.shape, 1, table.dtype), indices, rows, "mul")


def _at_elements(x: ir.Value, indices: ir.Value, updates: ir.Value, sign: int) -> ir.Value:
    """Adds, subtracts, or with a sign of 0 replaces."""
    numbers, rows = gathering.row_numbers(indices, x.shape)
    updates = -updates if sign < 0 else updates
    changed = ir.scatter(ir.reshape(x, rows), numbers, updates, "add" if sign else None)
    return ir.reshape(changed, x.shape)


@on_resources("ResourceScatterNdUpdate", attributes={"use_locking": True})
class ScatterNdUpdate(state.Write):
    signature = "ref: &T, indices: Tindices, updates: T -> &T"
    allowed: ClassVar[Mapping[str, Any]] = {"Tindices": dtypes.INDICES}
    attributes = {"use_locking": True}
    sign = 0

    def infer(self) -> StaticShape:
        return self.input_shapes[0]

    def lower(self, ref: Ref, indices: ir.Value, updates: ir.Value) -> None:
        ref.write(_at_elements(ref.read(), indices, updates, self.sign))


@on_resources("ResourceScatterNdAdd", attributes={"use_locking": True})
class ScatterNdAdd(ScatterNdUpdate):
    allowed = {"T": dtypes.NUMBERS, "Tindices": dtypes.INDICES}
    attributes = {"use_locking": False}
    sign = 1


@on_resources("ResourceScatterNdSub", attributes={"use_locking": True})
class ScatterNdSub(ScatterNdAdd):
    sign = -1


def _on_variable(kind: type[state.Write]) -> Any:
    def build(
        ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return kind.apply(ref, indices, updates, name=name)

    return build


scatter_mul, scatter_div = _on_variable(ScatterMul), _on_variable(ScatterDiv)
scatter_max, scatter_min = _on_variable(ScatterMax), _on_variable(ScatterMin)
scatter_nd_add, scatter_nd_sub = _on_variable(ScatterNdAdd), _on_variable(ScatterNdSub)
scatter_nd_update = _on_variable(ScatterNdUpdate)


class TensorScatterUpdate(LoweredOp):
    signature = "tensor: T, indices: Tindices, updates: T -> T"
    allowed = {"Tindices": dtypes.INDICES}
    sign = 0

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value, indices: ir.Value, updates: ir.Value) -> ir.Value:
        return _at_elements(x, indices, updates, self.sign)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        picked = gathering.gather_nd(grad, self.inputs[1])
        if self.sign:
            return [grad, None, picked * self.sign]
        return [self.apply(grad, self.inputs[1], filling.zeros_like(picked)), None, picked]

    @classmethod
    def of(cls, tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
        return cls.apply(tensor, indices, updates, name=name)


class TensorScatterAdd(TensorScatterUpdate):
    sign = 1


class TensorScatterSub(TensorScatterUpdate):
    sign = -1


tensor_scatter_update = TensorScatterUpdate.of
tensor_scatter_add, tensor_scatter_sub = TensorScatterAdd.of, TensorScatterSub.of
