"""Keras' ways to make, read and run tensors."""

import math
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.tensor import Operand
from tensorlet.graph.tensor_shape import as_static_shape

from .. import session, state
from ..settings import floatx


def backend() -> str:
    return "tensorflow"


def reset_uids() -> None:
    state.state_of().uids.clear()


def clear_session() -> None:
    tf.reset_default_graph()
    session.set_session(None)
    state.learning_phase()  # Keras makes it here, and its nodes count toward seeds


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand | tf.SparseTensor | tf.IndexedSlices)


def is_keras_tensor(x: Any) -> bool:
    if not is_tensor(x):
        raise ValueError(f"Expected a symbolic tensor, but found a {type(x).__name__}.")
    return hasattr(x, "_keras_history")


def int_shape(x: Any) -> Any:
    return as_static_shape(x.shape)


def ndim(x: Any) -> int | None:
    return None if (shape := int_shape(x)) is None else len(shape)


def dtype(x: Any) -> str:
    return x.dtype.base_dtype.name


def count_params(x: Any) -> int:
    return math.prod(int_shape(x))


def variable(value: Any, dtype: Any = None, name: Any = None, constraint: Any = None) -> Any:
    shared = state.state_of().shared
    if shared and name in shared:
        return shared[name]
    made = tf.Variable(
        value, dtype=dtype or floatx(), name=name, constraint=constraint, use_resource=True
    )
    state.track_variable(made)
    if shared is not None:
        shared[name] = made
    return made


def constant(value: Any, dtype: Any = None, shape: Any = None, name: Any = None) -> Any:
    return tf.constant(value, dtype or floatx(), shape, name or "Const")


def _filled(make: Any) -> Any:
    def filled(shape: Any, dtype: Any = None, name: Any = None) -> Any:
        value = make(shape, dtype or floatx(), name)
        return variable(value, dtype, name) if value.shape.is_fully_defined() else value

    return filled


zeros, ones = _filled(tf.zeros), _filled(tf.ones)


def placeholder(
    shape: Any = None, ndim: Any = None, dtype: Any = None, sparse: bool = False, name: Any = None
) -> Any:
    shape = (None,) * ndim if shape is None and ndim else shape
    return (tf.sparse_placeholder if sparse else tf.placeholder)(dtype or floatx(), shape, name)


def get_value(x: Any) -> Any:
    return session.batch_get_value([x])[0] if is_tensor(x) else x


def set_value(x: Any, value: Any) -> None:
    session.batch_set_value([(x, value)])


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    first, second = (
        x if callable(x) else (lambda x=x: x) for x in (then_expression, else_expression)
    )
    condition = tf.cast(condition, tf.bool)
    if not ndim(condition):
        return tf.cond(condition, first, second)
    chosen = tf.convert_to_tensor(first())
    for _ in range(len(chosen.shape) - len(condition.shape)):
        condition = tf.expand_dims(condition, -1)
    return tf.where_v2(condition, chosen, second())


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    training = state.learning_phase() if training is None else training
    if is_tensor(training):
        return switch(training, x, alt)
    chosen = x if training else alt
    return chosen() if callable(chosen) else chosen


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    return in_train_phase(alt, x, training)


class Function:
    """Computes `outputs` from values for `inputs`, and only then makes the `updates`."""

    def __init__(
        self, inputs: Any, outputs: Any, updates: Any = None, name: Any = None, **options: Any
    ) -> None:
        errors.reject("function", **options)
        self.inputs = nest.flatten(inputs)
        self.outputs = nest.flatten(outputs)
        self.name = name
        self._structure = outputs
        with tf.control_dependencies(self.outputs[:1] if updates else []):
            made = [tf.assign(*x) if isinstance(x, tuple) else x for x in updates or ()]
        self._fetches = self.outputs + ([tf.group(made)] if made else [])

    def __call__(self, inputs: Any) -> Any:
        values = inputs if isinstance(inputs, list | tuple) else nest.flatten(inputs)
        pairs = zip(self.inputs, values, strict=False)
        feeds = {x: value for x, value in pairs if value is not None and is_tensor(x)}
        results = session.get_session(self._fetches).run(self._fetches, feeds)
        return nest.pack_sequence_as(self._structure, results[: len(self.outputs)])


function = Function
