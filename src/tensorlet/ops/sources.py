"""Constants, placeholders, and the ops that pass a value on or only wait."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.backends import memory
from tensorlet.graph import errors, nest, shapes
from tensorlet.graph.convert import make_array, register_conversion
from tensorlet.graph.dtypes import INDICES, DType, as_dtype, int32
from tensorlet.graph.graph import get_default_graph
from tensorlet.graph.operation import ControlOp, HostOp, LoweredOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import Dimension, TensorShape, as_static_shape

__all__ = ["constant", "group", "identity", "no_op", "placeholder", "placeholder_with_default"]


class Const(LoweredOp):
    signature = "-> dtype"
    attributes = {"value": np.ndarray}

    def infer(self) -> StaticShape:
        if as_dtype(self.attrs["value"].dtype) is not self.attrs["dtype"]:
            raise ValueError("The value must have the constant's dtype")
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
    array = constant_array(value, dtype, shape, verify_shape)
    return Const.apply(name=name, value=array, dtype=as_dtype(array.dtype))


def constant_array(value: Any, dtype: Any, shape: Any, verify_shape: bool) -> np.ndarray:
    array = make_array(value, None if dtype is None else as_dtype(dtype).base_dtype)
    if shape is not None:
        sizes = tuple(int(size) for size in as_static_shape(shape) or ())  # type: ignore[arg-type]
        if verify_shape and sizes != array.shape:
            raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
        array = _filled(array.ravel(), sizes)
    array.flags.writeable = False
    return array


def _filled(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The last value repeats to fill the shape."""
    count = shapes.count(shape) or 0
    if len(values) == 1:
        return np.broadcast_to(values.reshape(()), shape)
    if len(values) > count:
        raise ValueError(
            f"Too many elements provided. Needed at most {count}, but received {len(values)}"
        )
    memory.require(count * values.itemsize)
    if len(values) == 0:
        return np.full(shape, b"" if values.dtype.kind == "O" else 0, values.dtype)
    return np.pad(values, (0, count - len(values)), "edge").reshape(shape)


@register_conversion(object)
def _constant_from(value: Any, dtype: DType | None, name: str | None) -> Tensor:
    return constant(value, dtype, name=name or "Const")


@register_conversion(TensorShape)
@register_conversion(Dimension)
def _from_sizes(value: TensorShape | Dimension, dtype: DType | None, name: str | None) -> Tensor:
    if dtype not in (None, *INDICES):
        raise TypeError(f"Cannot convert {value!r} to a tensor of {dtype!r}.")
    if not shapes.is_known(as_static_shape(value)):
        raise ValueError(f"Cannot convert {value!r}, which is not fully known, to a tensor.")
    sizes = value.value if isinstance(value, Dimension) else value.sizes
    # Without a dtype, a shape of rank 0 would become an empty vector of floats.
    return constant(
        sizes, dtype or (int32 if sizes == () else None), name=name or "shape_as_tensor"
    )


class Placeholder(HostOp):
    signature = "-> dtype"
    attributes = {"shape": None}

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


class PlaceholderWithDefault(LoweredOp):
    signature = "input: dtype -> dtype"
    attributes = {"shape": tuple}
    is_foldable = False
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        shapes.merge(self.inputs[0].static_shape, self.attrs["shape"])
        return self.attrs["shape"]

    def lower(self, default: ir.Value) -> ir.Value:
        return default

    def gradient(self, grad: Any) -> Any:
        return grad


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return PlaceholderWithDefault.apply(input, name=name, shape=as_static_shape(shape))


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


def group(*inputs: Any, name: str | None = None) -> Operation:
    members = list(_members(inputs))
    graph = members[0].graph if members else get_default_graph()
    if len(devices := {getattr(member, "device", "") for member in members}) > 1:
        graph.node_count += len(devices)  # TensorFlow first groups the members of each device
    with graph.as_default(), graph.control_dependencies(members):
        return no_op(name or "group_deps")


def _members(value: Any) -> Iterator[Any]:
    if nest.is_nested(value):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _members(item)
    elif hasattr(value, "graph"):
        yield value
    else:
        raise TypeError(f"tf.group takes operations and tensors, not {value!r}.")
