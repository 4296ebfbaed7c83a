"""Constants, placeholders, and the ops that pass a value on or only wait."""

from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors, shapes
from tensorlet.graph.convert import make_array, register_conversion
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.operation import ControlOp, HostOp, LoweredOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import as_static_shape

__all__ = ["constant", "identity", "no_op", "placeholder"]


class Const(LoweredOp):
    signature = "-> dtype"

    def infer(self) -> StaticShape:
        return self.attrs["value"].shape

    def static_value(self) -> np.ndarray:
        return self.attrs["value"]

    def lower(self) -> ir.Value:
        array = self.attrs["value"]
        if array.size > 1 and not any(array.strides):
            return ir.full(array.shape, array.flat[0], array.dtype)
        return ir.constant(array)


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:
    array = make_array(value, None if dtype is None else as_dtype(dtype).base_dtype)
    if shape is not None:
        sizes = tuple(int(size) for size in as_static_shape(shape) or ())  # type: ignore[arg-type]
        if verify_shape and sizes != array.shape:
            raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
        array = _filled(array.ravel(), sizes)
    array.flags.writeable = False
    return Const.apply(name=name, value=array, dtype=as_dtype(array.dtype))


def _filled(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The last value repeats to fill the shape."""
    count = shapes.count(shape) or 0
    if len(values) == 1:
        return np.broadcast_to(values.reshape(()), shape)
    if len(values) > count:
        raise ValueError(
            f"Too many elements provided. Needed at most {count}, but received {len(values)}"
        )
    if len(values) == 0:
        return np.zeros(shape, values.dtype)
    return np.pad(values, (0, count - len(values)), "edge").reshape(shape)


@register_conversion(object)
def _constant_from(value: Any, dtype: DType | None, name: str | None) -> Tensor:
    return constant(value, dtype, name=name or "Const")


class Placeholder(HostOp):
    signature = "-> dtype"

    def infer(self) -> StaticShape:
        return self.attrs["shape"]

    def compute(self, resources: Resources) -> list[np.ndarray]:
        output = self.outputs[0]
        message = (
            f"You must feed a value for placeholder tensor '{self.name}' with dtype "
            f"{output.dtype.name} and shape {shapes.describe(output.static_shape)}"
        )
        raise errors.InvalidArgumentError(None, self, message)


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    return Placeholder.apply(name=name, dtype=as_dtype(dtype), shape=as_static_shape(shape))


class Identity(LoweredOp):
    signature = "input: T -> T"
    moved_inputs = slice(1)
    forwards_variable = True
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value) -> ir.Value:
        return x

    def gradient(self, grad: Any) -> Any:
        return grad


def identity(input: Any, name: str | None = None) -> Tensor:
    return Identity.apply(input, name=name)


class NoOp(ControlOp):
    def infer(self) -> list[StaticShape]:
        return []


def no_op(name: str | None = None) -> Operation:
    return NoOp.build(name=name)
