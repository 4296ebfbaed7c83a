"""Lets a queue runner prepare many elements in one run, where only parsing and arithmetic lie
between a reader, or another queue, and its own queue.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlet.graph import errors, shapes
from tensorlet.graph.operation import Operation, origin
from tensorlet.ops import queue_ops, readers
from tensorlet.runtime.pruning import ancestors
from tensorlet.runtime.rowwise import Rowwise
from tensorlet.runtime.session import Session

_MOST_ELEMENTS = 256
_MOST_NUMBERS = 2**18
# These cannot find a bad record, which would cost the good ones read with it.
_PLAIN_READERS = (readers.TextLineReaderV2, readers.FixedLengthRecordReaderV2)


def filler(session: Session, enqueue: Any) -> Callable[[], object]:
    """A function that runs `enqueue` at least once."""
    if isinstance(enqueue, queue_ops.QueueEnqueueV2) and _is_unconditional(enqueue):
        components = enqueue.inputs[1:]
        found = [op for op in ancestors(components, ()) if _is_source(op)]
        if len(found) == 1 and isinstance(source := found[0], Operation):
            rowwise = Rowwise.of(source.outputs, (), components)
            if rowwise and enqueue.element_shapes:
                return _Filler(session, enqueue, source, rowwise)
    return lambda: session.run(enqueue)


def _is_unconditional(op: Operation) -> bool:
    return not (op.control_inputs or op.conditions or op.block)


def _is_source(op: object) -> bool:
    if isinstance(op, readers.ReaderReadV2):
        return _is_unconditional(op) and isinstance(origin(op.inputs[0]).op, _PLAIN_READERS)
    return isinstance(op, queue_ops.QueueDequeueV2) and _is_unconditional(op)


class _Filler:
    def __init__(
        self, session: Session, enqueue: queue_ops.Enqueue, source: Operation, rowwise: Rowwise
    ) -> None:
        self._session = session
        self._enqueue = enqueue
        self._source = source
        self._rowwise = rowwise
        sizes = [*enqueue.element_shapes, *(x.static_shape for x in source.outputs)]
        numbers = sum(shapes.count(shape) or 1 for shape in sizes)
        self._count = min(_MOST_ELEMENTS, _MOST_NUMBERS // numbers)

    def __call__(self) -> None:
        """An ordinary run does the waiting. Whatever else the source has ready follows it."""
        session = self._session
        enqueue = self._enqueue
        outputs = self._source.outputs
        session.run(enqueue)
        source, queue = session.run([self._source.inputs[0], enqueue.inputs[0]])
        elements = source.take_ready(self._count)
        if not elements:
            return
        columns = zip(zip(*elements, strict=True), outputs, strict=True)
        try:
            rows = [np.array(column, x.dtype.numpy) for column, x in columns]
            stacks = self._rowwise(rows, (), session._store.threads)
            enqueue.check([x.shape[1:] for x in stacks])
        except (errors.OpError, ValueError):
            rest = iter(elements)
            try:
                for element in rest:
                    session.run(enqueue, dict(zip(outputs, element, strict=True)))
            finally:
                # What follows a bad element is left for the runner's other threads.
                source.put_back(list(rest))
        else:
            queue.put(list(zip(*stacks, strict=True)))
