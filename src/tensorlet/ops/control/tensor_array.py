"""`tf.TensorArray`."""

import copy
from dataclasses import dataclass
from typing import Any, Self

from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import TensorShape, as_static_shape

from .. import arithmetic, elementwise, filling, gathering, padding, shaping, sizes, sources
from . import array_ops

_WRITES = array_ops.TensorArrayWriteV3, array_ops.TensorArrayScatterV3, array_ops.TensorArraySplitV3


@dataclass
class _Elements:
    """What all the writes to one array have shown."""

    shape: StaticShape


class TensorArray:
    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if (size is None) == (handle is None) or (handle is None) != (flow is None):
            raise ValueError("Give a TensorArray either a size, or a handle and a flow.")
        self.dtype = dtypes.as_dtype(dtype).base_dtype
        self.dynamic_size = bool(dynamic_size)
        self._elements = _Elements(as_static_shape(element_shape))
        self._infers_shape = infer_shape or element_shape is not None
        self._size = None
        # All the elements as one tensor, while `unstack` is all that has happened to the array.
        self._stacked: Tensor | None = None
        if handle is None or flow is None:
            op = array_ops.TensorArrayV3.build(
                size,
                name=name or "TensorArray",
                dtype=self.dtype,
                element_shape=self._elements.shape,
                dynamic_size=self.dynamic_size,
                clear_after_read=clear_after_read is not False,
                identical_element_shapes=bool(infer_shape),
                tensor_array_name=tensor_array_name or "",
            )
            handle, flow = op.outputs
            self._size = None if dynamic_size else sizes.static_int(op.inputs[0])
        self.handle, self.flow = handle, flow

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._elements.shape)

    def with_flow(self, flow: Tensor) -> Self:
        changed = copy.copy(self)
        changed.flow, changed._stacked = flow, None
        return changed

    def identity(self) -> Self:
        return self.with_flow(sources.identity(self.flow))

    def _value(self, value: Any, leading: int) -> Tensor:
        """`leading` is the number of axes before those of an element."""
        tensor = convert_to_tensor(value, name="value", preferred_dtype=self.dtype)
        if tensor.dtype.base_dtype is not self.dtype:
            raise ValueError(
                f"Cannot put {tensor.dtype.name} in a TensorArray of {self.dtype.name}."
            )
        if self._infers_shape and tensor.static_shape is not None:
            self._elements.shape = shapes.merge(self._elements.shape, tensor.static_shape[leading:])
        return tensor

    def read(self, index: Any, name: str | None = None) -> Tensor:
        block = self.flow.graph.scopes.block
        if self._stacked is not None and block and block.loop and _is_written_once(self.handle):
            # Unlike the array's own op, this leaves the loop in native code.
            value = gathering.gather(self._stacked, index, name=name)
        else:
            kind = array_ops.TensorArrayReadV3
            value = kind.apply(self.handle, index, self.flow, name=name, dtype=self.dtype)
        value.set_shape(self._elements.shape)
        return value

    def write(self, index: Any, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayWrite", [self.handle]):
            inputs = self.handle, index, self._value(value, 0), self.flow
            return self.with_flow(array_ops.TensorArrayWriteV3.apply(*inputs, name=name))

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        attrs = {"dtype": self.dtype, "element_shape": self._elements.shape}
        return array_ops.TensorArrayGatherV3.apply(
            self.handle, indices, self.flow, name=name, **attrs
        )

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayScatter", [self.handle]):
            inputs = self.handle, indices, self._value(value, 1), self.flow
            return self.with_flow(array_ops.TensorArrayScatterV3.apply(*inputs, name=name))

    def stack(self, name: str | None = None) -> Tensor:
        with name_scope(name, "TensorArrayStack", [self.handle]):
            return self.gather(filling.range(0, self.size()), name)

    def unstack(self, value: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArrayUnstack", [self.handle]):
            value = self._value(value, 1)
            length = shaping.shape(value)[0]
            filled = self.scatter(filling.range(0, length), value, name)
            filled._stacked = _padded_to_size(self.flow.op, value, length)
            return filled

    def concat(self, name: str | None = None) -> Tensor:
        shape = self._elements.shape
        attrs = {"dtype": self.dtype, "element_shape_except0": shape and shape[1:]}
        return array_ops.TensorArrayConcatV3.apply(self.handle, self.flow, name=name, **attrs)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> Self:
        with name_scope(name, "TensorArraySplit", [self.handle]):
            value = convert_to_tensor(value, self.dtype, "value")
            inputs = self.handle, value, elementwise.cast(lengths, dtypes.int64), self.flow
            return self.with_flow(array_ops.TensorArraySplitV3.apply(*inputs, name=name))

    def size(self, name: str | None = None) -> Tensor:
        if self._size is not None:
            return sources.constant(self._size, dtypes.int32)
        return array_ops.TensorArraySizeV3.apply(self.handle, self.flow, name=name)

    def close(self, name: str | None = None) -> Operation:
        return array_ops.TensorArrayCloseV3.build(self.handle, name=name)

    def mark_used(self) -> None:
        """Silences TensorFlow's warning about an unused result, which Tensorlet does not give."""

    pack, unpack = stack, unstack


def _padded_to_size(array: Operation, value: Tensor, length: Tensor) -> Tensor | None:
    """What a new array holds after `unstack`. None where the array's own ops must find out."""
    if not isinstance(array, array_ops.TensorArrayV3) or not value.static_rank:
        return None
    spare = array.inputs[0] - length
    if array.attrs["dynamic_size"]:
        spare = arithmetic.maximum(spare, 0)
    if (sizes.static_int(spare) or 0) < 0:
        return None
    return padding.pad(value, [[0, spare], *[[0, 0]] * (value.static_rank - 1)])


def _is_written_once(handle: Tensor) -> bool:
    """A control dependency can show a read the writes that its flow has not passed through."""
    return sum(isinstance(op, _WRITES) for op in handle.consumers()) == 1
