"""The program's functions in a pipeline: built once on placeholders, and run for each element."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.operation import HandleOp, VariableOp, origin
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control import composites
from tensorlet.runtime.nodes import constant_of
from tensorlet.runtime.rowwise import Rowwise

from .iterators import Described
from .stages import joined, stacked
from .streams import Context, Element, Stream


def as_components(value: Any) -> Any:
    """Tuples and dictionaries are structure, and a list is one tensor."""
    if isinstance(value, dict) or (isinstance(value, tuple) and nest.is_nested(value)):
        return nest.like(value, list(map(as_components, nest.children(value))))
    return tf.convert_to_tensor_or_sparse_tensor(value)


def placeholders_like(
    structure: Any, reshape: Callable[[tf.TensorShape], Any] = tf.TensorShape
) -> Any:
    with tf.control_dependencies(None):
        return composites.rebuilt(
            structure,
            [
                tf.placeholder(x.dtype.base_dtype, reshape(x.shape))
                for x in composites.flatten(structure)
            ],
        )


class Function:
    def __init__(self, function: Callable[..., Any], example: Any) -> None:
        graph = tf.get_default_graph()
        first = graph.node_count
        with tf.control_dependencies(None), tf.name_scope("dataset_function"):
            arguments = placeholders_like(example)
            is_spread = type(arguments) is tuple
            self.result: Any = function(*arguments) if is_spread else function(arguments)
            is_dataset = isinstance(self.result, Described)
            if is_dataset:
                self.outputs = self.result.inputs
            else:
                self.result = as_components(
                    tuple(self.result) if isinstance(self.result, list) else self.result
                )
                self.outputs = composites.flatten(self.result)
        self.parameters = composites.flatten(arguments)
        used = [*self.outputs, *(x for op in graph.operations_since(first) for x in op.inputs)]
        # As in TensorFlow, these keep the values that they had when the iterator was initialised.
        self.captured = [x for x in dict.fromkeys(used) if x.op.number <= first and _is_value(x)]


class Bound:
    """A function, with the values that it captured."""

    def __init__(self, function: Function, context: Context) -> None:
        self._outputs = function.outputs
        self._run = context.store.run
        self._keys = [*function.parameters, *function.captured]
        self.fixed = [context.values[x] for x in function.captured]

    def __call__(self, element: Element) -> Element:
        outputs = self._outputs
        feeds = dict(zip(self._keys, (*element, *self.fixed), strict=True))
        try:
            results = self._run(outputs, feeds)
        except ValueError as error:
            # The element does not have its static shape. The next one may.
            raise errors.InvalidArgumentError(None, None, str(error)) from None
        return tuple([np.asarray(x, y.dtype.numpy) for x, y in zip(results, outputs, strict=True)])


class RowMapping:
    """A function without effects, which can wait to be run on a whole batch."""

    def __init__(self, function: Function, context: Context, rowwise: Rowwise) -> None:
        self._bound = Bound(function, context)
        self._context = context
        self._rowwise = rowwise

    def on_elements(self, elements: Iterator[Element]) -> Iterator[Element]:
        return self._context.mapped(self._bound, elements)

    def on_batches(self, batches: Iterator[Element]) -> Iterator[Element]:
        return self._context.mapped(self._on_batch, batches)

    def _on_batch(self, batch: Element) -> Element:
        try:
            return tuple(self._rowwise(batch, self._bound.fixed, self._context.store.threads))
        except (errors.OpError, ValueError):
            results = list(map(self._bound, Stream.of_rows(batch).elements()))
        return joined(results, stacked)


def _is_value(tensor: Tensor) -> bool:
    return constant_of(tensor) is None and not isinstance(origin(tensor).op, VariableOp | HandleOp)
