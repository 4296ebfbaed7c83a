"""Iterators over datasets. Their ops are exported as `py_func`s, since their work is Python's."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import waiting
from tensorlet.ops.control import composites
from tensorlet.ops.python_calls import session_call
from tensorlet.runtime.pruning import ancestors
from tensorlet.runtime.store import Store

from .ctrl_c import CtrlC
from .streams import Context, Element, Paused, Stuck

if TYPE_CHECKING:
    from .datasets import Dataset


class Described:
    """`example` has the structure, types and static shapes of an element."""

    example: Any

    @property
    def output_types(self) -> Any:
        return nest.map_structure(lambda x: x.dtype.base_dtype, self.example)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda x: x.shape, self.example)

    @property
    def output_classes(self) -> Any:
        return nest.map_structure(type, self.example)


get_output_types = attrgetter("output_types")
get_output_shapes = attrgetter("output_shapes")
get_output_classes = attrgetter("output_classes")


def example_of(types: Any, shapes: Any) -> Any:
    flat = nest.flatten(types)
    sizes = [None] * len(flat) if shapes is None else nest.flatten_up_to(types, shapes, False)
    with tf.control_dependencies(None):
        return nest.pack_sequence_as(types, map(tf.placeholder, flat, sizes))


class _Position:
    """Where an iterator stands in one session."""

    def __init__(self, types: list[Any], one_shot: Dataset | None) -> None:
        self.types = types
        self._one_shot = one_shot
        self._elements: Any = None
        self._ready: Element | None = None  # made by a run that was then interrupted
        self._ctrl_c = CtrlC()
        self._lock = waiting.Lock()

    def restart(self, store: Store, dataset: Dataset, values: Sequence[Any]) -> None:
        arrays = {
            x: np.array(value, x.dtype.numpy)
            for x, value in zip(dataset.inputs, values, strict=True)
        }
        context = Context(arrays, store, self._ctrl_c, is_one_shot=dataset is self._one_shot)
        with self._lock:
            self._elements = dataset.start(context).elements()
            self._ready = None

    def next(self, store: Store) -> Element:
        with self._lock:
            if self._elements is None:
                if self._one_shot is None:
                    message = "GetNext() failed because the iterator has not been initialized."
                    raise errors.FailedPreconditionError(None, None, message)
                self.restart(store, self._one_shot, store.run(self._one_shot.inputs))
            if self._ready is None:
                self._ctrl_c.hold()
                try:
                    self._ready = next(self._elements, None)
                except BaseException as error:
                    self._fail(error)
                finally:
                    self._ctrl_c.release()
            waiting.check_deadline()
            element, self._ready = self._ready, None
        if element is None:
            raise errors.OutOfRangeError(None, None, "End of sequence")
        return element

    def _fail(self, error: Any) -> NoReturn:
        """An exception that stages do not pass on ends them. That must not look like the end."""
        if isinstance(error, Paused):
            raise error.__cause__ from None  # type: ignore[misc]
        # A timeout that is no pause has come through the program's own generator.
        is_timeout = isinstance(error, errors.DeadlineExceededError)
        if isinstance(error, Stuck):
            error = error.__cause__
            self._elements = _failing(type(error), error.message)
        elif isinstance(error, ValueError):
            self._elements = _failing(errors.InvalidArgumentError, str(error))
        elif is_timeout or not isinstance(error, errors.OpError):
            message = (
                f"The iterator cannot go on: {type(error).__name__} ended a generator or another "
                "stage of its pipeline. Initialize it again, or make a new iterator."
            )
            self._elements = _failing(errors.FailedPreconditionError, message)
        raise error


def _failing(kind: type[errors.OpError], message: str) -> Any:
    def fail() -> NoReturn:
        raise kind(None, None, message)

    return iter(fail, None)


class Iterator(Described):
    def __init__(
        self,
        example: Any,
        one_shot: Dataset | None = None,
        handle: Any = None,
        shared_name: str | None = None,
    ) -> None:
        self.example = example
        self._one_shot = one_shot
        self._handle = [] if handle is None else [tf.convert_to_tensor(handle, tf.string)]
        name = tf.get_default_graph().unique_name("Iterator")
        self._name = (f"shared:{shared_name}" if shared_name else name).encode()
        self._types = [x.dtype.base_dtype for x in composites.flatten(example)]
        self._initializer: Operation | None = None

    @staticmethod
    def from_structure(
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Iterator:
        return Iterator(example_of(output_types, output_shapes), shared_name=shared_name)

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        return Iterator(example_of(output_types, output_shapes), handle=string_handle)

    @property
    def initializer(self) -> Operation:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer.")
        return self._initializer

    def _position(self, store: Store, handle: Sequence[np.ndarray]) -> _Position:
        """`handle` has the values of `self._handle`."""

        def create() -> _Position:
            if handle:
                raise ValueError(
                    f"{handle[0].item()!r} is no iterator's string_handle in this session."
                )
            return _Position(self._types, self._one_shot)

        position = store.lookup((_Position, handle[0].item() if handle else self._name), create)
        if position.types != self._types:
            raise ValueError(f"The iterator is for {position.types}, not for {self._types}")
        return position

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        nest.assert_same_structure(self.example, dataset.example)
        for ours, theirs in zip(*map(nest.flatten, (self.example, dataset.example)), strict=True):
            if (
                ours.dtype.base_dtype != theirs.dtype.base_dtype
                or not ours.shape.is_compatible_with(theirs.shape)
            ):
                raise TypeError(
                    f"The iterator is for {self.output_types} of {self.output_shapes}, "
                    f"which {dataset} is not."
                )

        def initialize(store: Store, *values: np.ndarray) -> list[Any]:
            count = len(self._handle)
            self._position(store, values[:count]).restart(store, dataset, values[count:])
            return []

        return session_call(
            initialize, [*self._handle, *dataset.inputs], [], name or "MakeIterator"
        )

    def get_next(self, name: str | None = None) -> Any:
        def advance(store: Store, *handle: np.ndarray) -> Element:
            return self._position(store, handle).next(store)

        parts = composites.flatten(self.example)
        op = session_call(
            advance, self._handle, [x.dtype.base_dtype for x in parts], name or "IteratorGetNext"
        )
        for output, part in zip(op.outputs, parts, strict=True):
            output.set_shape(part.shape)
        return composites.rebuilt(self.example, op.outputs)

    def string_handle(self, name: str | None = None) -> Tensor:
        def register(store: Store) -> list[bytes]:
            self._position(store, ())
            return [self._name]

        if self._handle:
            return self._handle[0]
        return session_call(register, [], [tf.string], name or "IteratorToStringHandle").outputs[0]


def make_one_shot_iterator(dataset: Dataset) -> Iterator:
    if any(
        op.type in ("Placeholder", "VariableV2", "VarHandleOp")
        for op in ancestors(dataset.inputs, ())
        if isinstance(op, Operation)
    ):
        raise ValueError(
            "A one-shot iterator cannot use placeholders or variables. Use "
            "make_initializable_iterator."
        )
    return Iterator(dataset.example, dataset)


def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    iterator = Iterator(dataset.example, shared_name=shared_name)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator
