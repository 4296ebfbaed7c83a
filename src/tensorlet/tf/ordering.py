"""Tensors that wait for other ops."""

from collections.abc import Sequence
from typing import Any

from tensorlet import tf


def as_tuple(
    tensors: Sequence[Any], name: str | None = None, control_inputs: Any = None
) -> list[Any]:
    """`tf.tuple`: each result waits for all."""
    with tf.name_scope(name, "tuple", tensors):
        gate = tf.group(*(x for x in tensors if x is not None), *(control_inputs or ()))
        return [None if x is None else with_dependencies([gate], x) for x in tensors]


def with_dependencies(dependencies: Any, output_tensor: Any, name: str | None = None) -> Any:
    x = output_tensor
    with (
        tf.name_scope(name, "control_dependency", [x]) as scope,
        tf.control_dependencies(dependencies),
    ):
        if isinstance(x, tf.IndexedSlices):
            return tf.IndexedSlices(tf.identity(x.values, scope), x.indices, x.dense_shape)
        return tf.group(x, name=scope) if isinstance(x, tf.Operation) else tf.identity(x, scope)
