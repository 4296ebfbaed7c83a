"""Resource variables: those that ops reach through a handle, and whose reads are snapshots.

The ops that change them are derived from the ones for ref variables, in `state`.
"""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import SHARING, OneOf
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import LoweredOp, VariableOp, origin
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import gathering, sources


class VarHandleOp(VariableOp):
    signature = "-> resource"
    attributes = {"dtype": dtypes.DType, "shape": tuple, **SHARING}

    def infer(self) -> StaticShape:
        return ()


def value_shape(tensor: Tensor, dtype: dtypes.DType | None = None) -> StaticShape:
    """The static shape of a tensor, or of the variable of `dtype` that it is a handle for."""
    if tensor.dtype is not dtypes.resource:
        return tensor.static_shape
    op = origin(tensor).op
    if isinstance(op, MissingOp):
        return None
    if not isinstance(op, VarHandleOp):
        raise NotImplementedError(f"on a handle from {op.type}")
    if dtype not in (None, op.attrs["dtype"]):
        raise ValueError(f"The variable {op.name} holds {op.attrs['dtype']!r}, not {dtype!r}")
    return op.attrs["shape"]


class ReadVariableOp(LoweredOp):
    signature = "resource: resource -> dtype"
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        return value_shape(self.inputs[0], self.attrs["dtype"])

    def lower(self, value: ir.Value) -> ir.Value:
        return value

    def gradient(self, grad: Any) -> Any:
        return grad


def read(handle: Tensor, name: str | None = None) -> Tensor:
    return ReadVariableOp.apply(handle, name=name, dtype=origin(handle).op.attrs["dtype"])


class VariableShape(LoweredOp):
    signature = "input: resource -> out_type"
    allowed = {"out_type": dtypes.INDICES}
    attributes = {"out_type": dtypes.int32}

    def infer(self) -> StaticShape:
        shape = value_shape(self.inputs[0])
        return (None if shape is None else len(shape),)

    def lower(self, value: ir.Value) -> ir.Value:
        return ir.vector(value.shape, self.attrs["out_type"].numpy)


class ResourceGather(LoweredOp):
    signature = "resource: resource, indices: Tindices -> dtype"
    allowed = {"Tindices": dtypes.INDICES}
    attributes = {"batch_dims": OneOf(0), "validate_indices": True}

    def infer(self) -> StaticShape:
        table = value_shape(self.inputs[0], self.attrs["dtype"])
        return gathering.rows_shape(table, self.inputs[1].static_shape)

    def lower(self, table: ir.Value, indices: ir.Value) -> ir.Value:
        return gathering.take(table, indices, shapes.positive_axis(0, table.rank))

    def gradient(self, grad: Tensor) -> list[IndexedSlices | None]:
        handle, indices = self.inputs
        return [gathering.as_rows(grad, indices, VariableShape.apply(handle)), None]


def gather(handle: Tensor, indices: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Gather", [handle]) as scope:
        rows = ResourceGather.apply(handle, indices, name=scope, dtype=handle.op.attrs["dtype"])
    return sources.identity(rows)
