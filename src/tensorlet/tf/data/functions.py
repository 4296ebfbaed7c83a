"""The program's functions in a pipeline: built once on placeholders, and run for each element."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.operation import HandleOp, VariableOp, origin
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control import composites
from tensorlet.runtime.nodes import constant_of

from .streams import Context, Element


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
            self.result = function(*arguments) if type(arguments) is tuple else function(arguments)
            if hasattr(self.result, "inputs") and hasattr(self.result, "example"):
                self.outputs = self.result.inputs
            else:
                self.result = as_components(
                    tuple(self.result) if isinstance(self.result, list) else self.result
                )
                self.outputs = composites.flatten(self.result)
        self._parameters = composites.flatten(arguments)
        used = [*self.outputs, *(x for op in graph.operations_since(first) for x in op.inputs)]
        # As in TensorFlow, these keep the values that they had when the iterator was initialised.
        self.captured = [x for x in dict.fromkeys(used) if x.op.number <= first and _is_value(x)]

    def bind(self, context: Context) -> Callable[[Element], Element]:
        keys, fixed = (
            [*self._parameters, *self.captured],
            [context.values[x] for x in self.captured],
        )

        def call(element: Element) -> Element:
            results = context.run(self.outputs, dict(zip(keys, (*element, *fixed), strict=True)))
            return tuple(
                np.asarray(x, y.dtype.numpy) for x, y in zip(results, self.outputs, strict=True)
            )

        return call


def _is_value(tensor: Tensor) -> bool:
    return constant_of(tensor) is None and not isinstance(origin(tensor).op, VariableOp | HandleOp)
