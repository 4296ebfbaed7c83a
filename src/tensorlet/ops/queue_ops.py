"""The ops that make queues and work on them. The classes in `queues` build them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tensorlet.graph import constants, shapes
from tensorlet.graph.attributes import SEEDS, SHARING, OneOf
from tensorlet.graph.operation import HandleOp, HostOp, Operation, Resources, origin
from tensorlet.graph.shapes import StaticShape

from . import padding, philox
from .buffers import Buffer

_RUNNER_FAILURES = "errors of queue runners"


class FIFOQueueV2(HandleOp):
    attributes = {"component_types": list, "shapes": [], "capacity": -1, **SHARING}

    def create(self, resources: Resources) -> Buffer:
        failures: list[BaseException] = resources.lookup(_RUNNER_FAILURES, list)
        return Buffer(f"FIFOQueue '{self.name}'", self.attrs["capacity"], failures)


class PaddingFIFOQueueV2(FIFOQueueV2):
    """Its shapes may have unknown sizes. A batch is padded along those to its largest element."""


class RandomShuffleQueueV2(HandleOp):
    attributes = {**FIFOQueueV2.attributes, "min_after_dequeue": 0, **SEEDS}

    def create(self, resources: Resources) -> Buffer:
        capacity, reserve = self.attrs["capacity"], self.attrs["min_after_dequeue"]
        if reserve < 0 or 0 <= capacity <= reserve:
            raise ValueError(f"min_after_dequeue {reserve} must be >= 0 and < capacity {capacity}")
        failures: list[BaseException] = resources.lookup(_RUNNER_FAILURES, list)
        draw = philox.Stream(self.attrs["seed"], self.attrs["seed2"]).next
        return Buffer(f"RandomShuffleQueue '{self.name}'", capacity, failures, reserve, draw)


class _QueueOp(HostOp):
    attributes = {"timeout_ms": OneOf(-1)}

    @property
    def _queue(self) -> Operation:
        return origin(self.inputs[0]).op

    @cached_property
    def element_shapes(self) -> list[tuple[Any, ...]]:
        """Empty if the queue takes any shape."""
        return self._queue.attrs["shapes"] if isinstance(self._queue, HandleOp) else []


class Enqueue(_QueueOp, own=True):
    signature = "handle: resource, components: [*Tcomponents] ->"

    def infer(self) -> list[StaticShape]:
        return []

    @cached_property
    def _count(self) -> int:
        return len(self._queue.attrs["component_types"])

    def check(self, given: list[tuple[int, ...]]) -> None:
        """Takes the shapes of one element."""
        if len(given) != self._count:
            raise ValueError(f"An element has {self._count} components, but got {len(given)}")
        wanted = self.element_shapes
        if wanted and given != wanted and not all(map(shapes.compatible, given, wanted)):
            raise ValueError(f"Shape mismatch in an element: expected {wanted}, got {given}")


class QueueEnqueueV2(Enqueue):
    def compute(self, resources: Resources, handle: Any, *components: np.ndarray) -> list[Any]:
        self.check([x.shape for x in components])
        # Copies, since a fed array stays the caller's to change.
        handle.item().put([tuple([x.copy() if x.ndim else x[()] for x in components])])
        return []


class QueueEnqueueManyV2(Enqueue):
    def compute(self, resources: Resources, handle: Any, *components: np.ndarray) -> list[Any]:
        lengths = {x.shape[:1] for x in components}
        if len(lengths) > 1 or () in lengths:
            given = [x.shape for x in components]
            raise ValueError(f"All components must have the same first dimension, but got {given}")
        self.check([x.shape[1:] for x in components])
        handle.item().put(list(zip(*[x.copy() for x in components], strict=True)))
        return []


class Dequeue(_QueueOp, own=True):
    def with_elements(self, *leading: int | None) -> list[StaticShape]:
        unknown: list[StaticShape] = [None] * len(self.attrs["component_types"])
        return [(*leading, *shape) for shape in self.element_shapes] or unknown


class QueueDequeueV2(Dequeue):
    signature = "handle: resource -> [*component_types]"

    def infer(self) -> list[StaticShape]:
        return self.with_elements()

    def compute(self, resources: Resources, handle: Any) -> Any:
        return handle.item().take(1)[0]


class _DequeueBatch(Dequeue):
    signature = "handle: resource, n: int32 -> [*component_types]"
    accepts_fewer: ClassVar[bool]

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[1].static_shape, 0)
        count = None if self.accepts_fewer else constants.constant_value(self.inputs[1])
        if count is not None and count < 0:
            raise ValueError(f"Input 'n' must be >= 0, but is {count}")
        return self.with_elements(None if count is None else int(count))

    def compute(self, resources: Resources, handle: Any, n: np.ndarray) -> list[Any]:
        buffer, count = handle.item(), n.item()
        if not self.element_shapes:
            raise ValueError(f"{buffer.label} needs `shapes` to dequeue several elements at once")
        if count < 0:
            raise ValueError(f"Cannot dequeue {count} elements")
        if count == 0:
            return [np.empty([0, *(size or 0 for size in shape)]) for shape in self.element_shapes]
        columns = zip(*buffer.take(count, self.accepts_fewer), strict=True)
        return [
            _padded(column) if None in shape else column
            for column, shape in zip(columns, self.element_shapes, strict=True)
        ]


def _padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    dtype = arrays[0].dtype
    zero = np.array(b"" if dtype.kind == "O" else 0, dtype)
    return padding.stacked_with_padding(arrays, arrays[0].shape, zero)


class QueueDequeueManyV2(_DequeueBatch):
    accepts_fewer = False


class QueueDequeueUpToV2(_DequeueBatch):
    accepts_fewer = True


class QueueCloseV2(HostOp):
    signature = "handle: resource ->"
    attributes = {"cancel_pending_enqueues": False}

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, handle: Any) -> list[Any]:
        if self.attrs["cancel_pending_enqueues"]:
            handle.item().close_at_once()
        else:
            handle.item().close_after_puts()
        return []


class QueueSizeV2(HostOp):
    signature = "handle: resource -> int32"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, handle: Any) -> list[int]:
        return [handle.item().size]


class QueueIsClosedV2(HostOp):
    signature = "handle: resource -> bool"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, handle: Any) -> list[bool]:
        return [handle.item().is_closed]
