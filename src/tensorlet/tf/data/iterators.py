"""Iterators over datasets. Their ops are exported as `py_func`s, since their work is Python's."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.operation import Operation, Resources
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import waiting
from tensorlet.ops.control import composites
from tensorlet.ops.python_calls import session_call
from tensorlet.runtime.pruning import ancestors

from .streams import Context, Element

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


get_output_types, get_output_shapes, get_output_classes = (
    attrgetter(f"output_{x}") for x in ("types", "shapes", "classes")
)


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
        self._lock = waiting.Lock()

    def restart(self, resources: Resources, dataset: Dataset, values: Sequence[Any]) -> None:
        arrays = {
            x: np.array(value, x.dtype.numpy)
            for x, value in zip(dataset.inputs, values, strict=True)
        }
        context = Context(arrays, resources.run, is_one_shot=dataset is self._one_shot)
        with self._lock:
            self._elements = dataset.start(context).elements()

    def next(self, resources: Resources) -> Element:
        with self._lock:
            if self._elements is None and self._one_shot is not None:
                self.restart(resources, self._one_shot, resources.run(self._one_shot.inputs))
            if self._elements is None:
                message = "GetNext() failed because the iterator has not been initialized."
                raise errors.FailedPreconditionError(None, None, message)
            element = next(self._elements, None)
        if element is None:
            raise errors.OutOfRangeError(None, None, "End of sequence")
        return element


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

    def _position(self, resources: Resources, *handle: np.ndarray) -> _Position:
        def create() -> _Position:
            if handle:
                raise ValueError(
                    f"{handle[0].item()!r} is no iterator's string_handle in this session."
                )
            return _Position(self._types, self._one_shot)

        position = resources.lookup((_Position, handle[0].item() if handle else self._name), create)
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

        def initialize(resources: Resources, *values: np.ndarray) -> list[Any]:
            count = len(self._handle)
            self._position(resources, *values[:count]).restart(resources, dataset, values[count:])
            return []

        return session_call(
            initialize, [*self._handle, *dataset.inputs], [], name or "MakeIterator"
        )

    def get_next(self, name: str | None = None) -> Any:
        def advance(resources: Resources, *handle: np.ndarray) -> Element:
            return self._position(resources, *handle).next(resources)

        parts = composites.flatten(self.example)
        op = session_call(
            advance, self._handle, [x.dtype.base_dtype for x in parts], name or "IteratorGetNext"
        )
        for output, part in zip(op.outputs, parts, strict=True):
            output.set_shape(part.shape)
        return composites.rebuilt(self.example, op.outputs)

    def string_handle(self, name: str | None = None) -> Tensor:
        def register(resources: Resources) -> list[bytes]:
            self._position(resources)
            return [self._name]

        return (
            self._handle[0]
            if self._handle
            else session_call(register, [], [tf.string], name or "IteratorToStringHandle").outputs[
                0
            ]
        )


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
