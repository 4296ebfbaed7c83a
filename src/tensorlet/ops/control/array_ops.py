"""The ops on a run's arrays and stacks of tensors.

A float that is called the flow passes through each op on an array. It orders them, and gives the
gradient a path, along which a second array collects the gradients of the elements.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.operation import HostOp, Resources, as_handle
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

_FLOW = np.float32(0)
_CLEARED = np.empty(0)


class _Array:
    def __init__(self, size: int, attrs: dict[str, Any], forward: "_Array | None" = None) -> None:
        self.size = size
        self.attrs = attrs
        self.forward = forward
        self.element_shape: StaticShape = attrs["element_shape"]
        self.gradients: dict[str, _Array] = {}
        self._items: dict[int, np.ndarray] = {}
        self._shapes: dict[int, StaticShape] = forward._shapes if forward else {}

    def write(self, index: int, value: np.ndarray) -> None:
        if index < 0 or (index >= self.size and not self.attrs["dynamic_size"]):
            raise ValueError(f"Cannot write to index {index} of a TensorArray of size {self.size}")
        if index in self._items and self.forward is None:
            raise ValueError(f"Index {index} of this TensorArray has already been written to.")
        if not shapes.compatible(self.element_shape, value.shape):
            raise ValueError(
                f"Cannot write shape {list(value.shape)} to a TensorArray whose elements have "
                f"shape {shapes.describe(self.element_shape)}. Consider infer_shape=False."
            )
        if self.attrs["identical_element_shapes"]:
            self.element_shape = value.shape
        self._items[index] = self._items[index] + value if index in self._items else value.copy()
        self._shapes[index] = value.shape
        self.size = max(self.size, index + 1)

    def read(self, index: int) -> np.ndarray:
        """An element that was never written is zeros."""
        if not 0 <= index < self.size:
            raise ValueError(f"Cannot read index {index} of a TensorArray of size {self.size}")
        value = self._items.get(index)
        if value is _CLEARED:
            raise ValueError(
                f"Cannot read index {index} of this TensorArray twice. Set clear_after_read=False."
            )
        if value is None:
            value = self.zeros((), self._shapes.get(index))
        if self.attrs["clear_after_read"] and self.forward is None:
            self._items[index] = _CLEARED
        return value

    def zeros(self, leading: tuple[int, ...], known: StaticShape) -> np.ndarray:
        shape: Any = shapes.merge(known, self.element_shape)
        if not shapes.is_known(shape):
            kind = errors.UnimplementedError if leading else errors.InvalidArgumentError
            raise kind(None, None, "Nothing was written, and the TensorArray has no element_shape.")
        dtype = self.attrs["dtype"].numpy
        return np.full(leading + shape, b"" if dtype.kind == "O" else 0, dtype)

    def write_all(self, indices: Iterable[int], values: Iterable[Any]) -> list[Any]:
        for index, value in zip(indices, values, strict=True):
            self.write(int(index), np.asarray(value, self.attrs["dtype"].numpy))
        return [_FLOW]


class TensorArrayV3(HostOp):
    signature = "size: int32 -> resource, float32"
    attributes = {
        "dtype": dtypes.DType,
        "element_shape": None,
        "dynamic_size": False,
        "clear_after_read": True,
        "identical_element_shapes": False,
        "tensor_array_name": "",
    }

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 0)
        return [(2,), ()]

    def compute(self, resources: Resources, size: np.ndarray) -> list[Any]:
        if size.item() < 0:
            raise ValueError("Size should be >= 0.")
        return [as_handle(_Array(size.item(), self.attrs)), _FLOW]


class TensorArrayGradV3(HostOp):
    signature = "handle: resource, flow_in: float32 -> resource, float32"
    attributes = {"source": str}

    def infer(self) -> list[StaticShape]:
        return [(2,), ()]

    def compute(self, resources: Resources, handle: np.ndarray, flow: np.ndarray) -> list[Any]:
        array, source = handle.item(), self.attrs["source"]
        if source not in array.gradients:
            attrs = array.attrs | {"element_shape": array.element_shape, "dynamic_size": True}
            array.gradients[source] = _Array(array.size, attrs, array)
        return [as_handle(array.gradients[source]), flow]

    def gradient(self, *grads: Any) -> None:
        return None


class _OnArray(HostOp):
    def infer(self) -> StaticShape | list[StaticShape]:
        return ()

    def for_gradients(self, flow: Tensor) -> list[Tensor]:
        """The handle and the flow of the array of gradients."""
        source = self.graph.scopes.gradients
        return TensorArrayGradV3.build(self.inputs[0], flow, source=source).outputs


class TensorArraySizeV3(_OnArray):
    signature = "handle: resource, flow_in: float32 -> int32"

    def compute(self, resources: Resources, handle: np.ndarray, flow: np.ndarray) -> list[Any]:
        return [handle.item().size]


class TensorArrayCloseV3(_OnArray):
    signature = "handle: resource ->"

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, handle: np.ndarray) -> list[Any]:
        handle.item().size = 0
        return []


class TensorArrayWriteV3(_OnArray):
    signature = "handle: resource, index: int32, value: T, flow_in: float32 -> float32"

    def compute(self, resources: Resources, handle: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        return handle.item().write_all([inputs[0].item()], [inputs[1]])

    def gradient(self, flow: Tensor) -> list[Tensor | None]:
        handle, ready = self.for_gradients(flow)
        grad = TensorArrayReadV3.apply(handle, self.inputs[1], ready, dtype=self.attrs["T"])
        return [None, None, grad, flow]


class TensorArrayReadV3(_OnArray):
    signature = "handle: resource, index: int32, flow_in: float32 -> dtype"

    def infer(self) -> StaticShape:
        return None

    def compute(self, resources: Resources, handle: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        return [handle.item().read(inputs[0].item())]

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        handle, flow = self.for_gradients(self.inputs[2])
        return [None, None, TensorArrayWriteV3.apply(handle, self.inputs[1], grad, flow)]


class TensorArrayScatterV3(_OnArray):
    signature = "handle: resource, indices: int32, value: T, flow_in: float32 -> float32"

    def compute(self, resources: Resources, handle: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        indices, value, _ = inputs
        if indices.shape != value.shape[:1] or not value.ndim:
            raise ValueError(f"Cannot scatter shape {list(value.shape)} at {indices.size} indices")
        return handle.item().write_all(indices, value)

    def gradient(self, flow: Tensor) -> list[Tensor | None]:
        handle, ready = self.for_gradients(flow)
        shape = self.inputs[2].static_shape
        attrs = {"dtype": self.attrs["T"], "element_shape": shape and shape[1:]}
        return [None, None, TensorArrayGatherV3.apply(handle, self.inputs[1], ready, **attrs), flow]


class TensorArrayGatherV3(_OnArray):
    signature = "handle: resource, indices: int32, flow_in: float32 -> dtype"
    attributes = {"element_shape": None}

    def infer(self) -> StaticShape:
        (count,) = shapes.with_rank(self.inputs[1].static_shape, 1)
        shape = self.attrs["element_shape"]
        return None if shape is None else (count, *shape)

    def compute(self, resources: Resources, handle: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        array, indices = handle.item(), inputs[0].tolist()
        shape = self.attrs["element_shape"]
        if not indices and array.forward:
            # The gradient for a loop without trips, whose writes have shown no shape.
            shape = shapes.merge(shape, array.element_shape)
            return [np.empty([0, *(size or 0 for size in shape or ())])]
        if not indices:
            return [array.zeros((0,), shape)]
        return [np.stack([array.read(index) for index in indices])]

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        handle, flow = self.for_gradients(self.inputs[2])
        return [None, None, TensorArrayScatterV3.apply(handle, self.inputs[1], grad, flow)]


class TensorArraySplitV3(_OnArray):
    signature = "handle: resource, value: T, lengths: int64, flow_in: float32 -> float32"

    def compute(self, resources: Resources, handle: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        value, lengths, _ = inputs
        if not value.ndim or lengths.sum() != len(value) or (lengths < 0).any():
            raise ValueError(f"Cannot split shape {list(value.shape)} into {lengths.tolist()}")
        return handle.item().write_all(range(len(lengths)), np.split(value, lengths.cumsum())[:-1])

    def gradient(self, flow: Tensor) -> list[Tensor | None]:
        grad = TensorArrayConcatV3.apply(*self.for_gradients(flow), dtype=self.attrs["T"])
        return [None, grad, None, flow]


class TensorArrayConcatV3(_OnArray):
    signature = "handle: resource, flow_in: float32 -> dtype, int64"
    attributes = {"element_shape_except0": None}

    def infer(self) -> list[StaticShape]:
        shape = self.attrs["element_shape_except0"]
        return [None if shape is None else (None, *shape), (None,)]

    def compute(self, resources: Resources, handle: np.ndarray, flow: np.ndarray) -> list[Any]:
        array = handle.item()
        parts = [array.read(index) for index in range(array.size)]
        if not parts:
            return [np.empty([0, *(n or 0 for n in self.attrs["element_shape_except0"] or ())]), []]
        return [np.concatenate(parts), list(map(len, parts))]

    def gradient(self, grad: Tensor, _: None) -> list[Tensor | None]:
        handle, flow = self.for_gradients(self.inputs[1])
        return [None, TensorArraySplitV3.apply(handle, grad, self.outputs[1], flow)]


# TensorFlow's own gradients of loops keep their histories in stacks.


class StackV2(HostOp):
    signature = "max_size: int32 -> resource"
    attributes = {"elem_type": dtypes.DType, "stack_name": ""}

    def infer(self) -> StaticShape:
        return (2,)

    def compute(self, resources: Resources, max_size: np.ndarray) -> list[Any]:
        return [as_handle([])]


class StackPushV2(HostOp):
    signature = "handle: resource, elem: T -> T"
    attributes = {"swap_memory": False}

    def infer(self) -> StaticShape:
        return self.inputs[1].static_shape

    def compute(self, resources: Resources, handle: np.ndarray, value: np.ndarray) -> list[Any]:
        handle.item().append(value)
        return [value]


class StackPopV2(HostOp):
    signature = "handle: resource -> elem_type"

    def infer(self) -> StaticShape:
        return None

    def compute(self, resources: Resources, handle: np.ndarray) -> list[Any]:
        if not handle.item():
            raise ValueError("The stack is empty.")
        return [handle.item().pop()]
