"""Queues as users see them: objects whose methods build ops."""

from typing import Any

from tensorlet.graph import seeds
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import TensorShape

from . import queue_ops
from .families import as_list
from .random import salted_seed

__all__ = ["FIFOQueue", "PaddingFIFOQueue", "QueueBase", "RandomShuffleQueue"]


class QueueBase:
    def __init__(self, dtypes: list[DType], shapes: Any, names: Any, queue_ref: Tensor) -> None:
        for what, given in ("shapes", shapes), ("names", names):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"Queue {what} must have the same length as dtypes")
        self.dtypes = dtypes
        self.shapes = [TensorShape(shape) for shape in shapes or [None] * len(dtypes)]
        self.names = names
        self.queue_ref = queue_ref

    @property
    def name(self) -> str:
        return self.queue_ref.op.name

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        with name_scope(name, self._op_name("enqueue"), [self.queue_ref]) as scope:
            components = self._components(vals)
            for component, shape in zip(components, self.shapes, strict=False):
                component.shape.assert_is_compatible_with(shape)
            return queue_ops.QueueEnqueueV2.build(self.queue_ref, components, name=scope)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        with name_scope(name, self._op_name("EnqueueMany"), [self.queue_ref]) as scope:
            components = self._components(vals)
            length = TensorShape([None])
            for component, shape in zip(components, self.shapes, strict=False):
                length = length.merge_with(component.shape.with_rank_at_least(1)[:1])
                component.shape[1:].assert_is_compatible_with(shape)
            return queue_ops.QueueEnqueueManyV2.build(self.queue_ref, components, name=scope)

    def dequeue(self, name: str | None = None) -> Any:
        return self._dequeue(queue_ops.QueueDequeueV2, name or self._op_name("Dequeue"))

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        return self._dequeue(queue_ops.QueueDequeueManyV2, name or self._op_name("DequeueMany"), n)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        return self._dequeue(queue_ops.QueueDequeueUpToV2, name or self._op_name("DequeueUpTo"), n)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        return queue_ops.QueueCloseV2.build(
            self.queue_ref,
            name=name or self._op_name("Close"),
            cancel_pending_enqueues=cancel_pending_enqueues,
        )

    def is_closed(self, name: str | None = None) -> Tensor:
        name = name or self._op_name("Is_Closed")
        return queue_ops.QueueIsClosedV2.apply(self.queue_ref, name=name)

    def size(self, name: str | None = None) -> Tensor:
        return queue_ops.QueueSizeV2.apply(self.queue_ref, name=name or self._op_name("Size"))

    def _op_name(self, action: str) -> str:
        return f"{self.name.rpartition('/')[2]}_{action}"

    def _components(self, values: Any) -> list[Tensor]:
        if isinstance(values, dict) != bool(self.names):
            raise ValueError("A queue takes a dictionary if, and only if, it has `names`")
        if self.names:
            if set(values) != set(self.names):
                raise ValueError(f"The queue has the names {self.names}, but got {list(values)}")
            values = [values[name] for name in self.names]
        # Like TensorFlow, this drops any values beyond the number of components.
        return [
            convert_to_tensor(value, dtype, f"component_{i}")
            for i, (value, dtype) in enumerate(zip(as_list(values), self.dtypes, strict=False))
        ]

    def _dequeue(self, kind: type[Operation], name: str, *count: Any) -> Any:
        outputs = kind.build(self.queue_ref, *count, name=name, component_types=self.dtypes).outputs
        if self.names:
            return dict(zip(self.names, outputs, strict=True))
        return outputs[0] if len(outputs) == 1 else list(outputs)


class FIFOQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str | None = "fifo_queue",
    ) -> None:
        attrs = _common_attrs(capacity, dtypes, shapes, shared_name)
        super().__init__(*_described(queue_ops.FIFOQueueV2.apply(name=name, **attrs), names))


class PaddingFIFOQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str | None = "padding_fifo_queue",
    ) -> None:
        attrs = _common_attrs(capacity, dtypes, None, shared_name)
        attrs["shapes"] = _element_shapes(shapes, may_vary=True)
        super().__init__(*_described(queue_ops.PaddingFIFOQueueV2.apply(name=name, **attrs), names))


class RandomShuffleQueue(QueueBase):
    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str | None = "random_shuffle_queue",
    ) -> None:
        attrs = _common_attrs(capacity, dtypes, shapes, shared_name)
        first, second = seeds.get_seed(seed)
        if seed is None and shared_name is not None and (first or second):
            # Ops that share a queue must agree on its seeds, wherever in the graph they stand.
            second = salted_seed(first, shared_name) or 0
        handle = queue_ops.RandomShuffleQueueV2.apply(
            name=name, min_after_dequeue=int(min_after_dequeue), seed=first, seed2=second, **attrs
        )
        super().__init__(*_described(handle, names))


def _common_attrs(capacity: int, dtypes: Any, shapes: Any, shared_name: str | None) -> Any:
    return {
        "component_types": [as_dtype(dtype).base_dtype for dtype in as_list(dtypes)],
        "shapes": [] if shapes is None else _element_shapes(shapes),
        "capacity": int(capacity),
        "shared_name": shared_name or "",
    }


def _element_shapes(shapes: Any, may_vary: bool = False) -> list[Any]:
    """Takes one shape, or a list of them."""
    if not isinstance(shapes, TensorShape | list | tuple):
        raise TypeError("shapes must be a TensorShape, or a list or tuple of shapes.")
    if isinstance(shapes, TensorShape) or all(x is None or isinstance(x, int) for x in shapes):
        shapes = [shapes]
    shapes = [TensorShape(shape) for shape in shapes]
    listed = ", ".join(map(str, shapes))
    if not may_vary and not all(shape.is_fully_defined() for shape in shapes):
        raise ValueError(f"All shapes must be fully defined: {listed}")
    if any(shape.ndims is None for shape in shapes):
        raise ValueError(f"All shapes must have a known rank: {listed}")
    return [shape.sizes for shape in shapes]


def _described(handle: Tensor, names: Any) -> tuple[list[DType], Any, Any, Tensor]:
    """The arguments of `QueueBase`."""
    attrs = handle.op.attrs
    names = None if names is None else as_list(names)
    return attrs["component_types"], attrs["shapes"] or None, names, handle
