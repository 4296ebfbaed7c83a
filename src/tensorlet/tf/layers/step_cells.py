"""Keras' recurrent cells. Each `call` is one step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tensorlet import tf
from tensorlet.graph import nest

from ..conversion import size_of
from ..keras import backend, objects
from .base import Layer
from .calls import parameters_of
from .declared import Declared, known_size


def zero_states(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    def zeros(size: Any) -> Any:
        return tf.zeros([batch_size, *tf.TensorShape(size).as_list()], dtype)

    return nest.map_structure(zeros, sizes)


class AbstractRNNCell(Layer):
    state_size: Any

    def get_initial_state(
        self, inputs: Any = None, batch_size: Any = None, dtype: Any = None
    ) -> Any:
        if inputs is not None:
            batch_size, dtype = tf.shape(inputs)[0], inputs.dtype
        return zero_states(self.state_size, batch_size, dtype)


_WEIGHTS = "kernel_initializer recurrent_initializer bias_initializer"
_LIMITS = """kernel_regularizer recurrent_regularizer bias_regularizer kernel_constraint
    recurrent_constraint bias_constraint dropout recurrent_dropout"""


class _Cell(Declared, AbstractRNNCell):
    gates = 1
    units: int
    activation: Any = "tanh"
    recurrent_activation: Any = "hard_sigmoid"
    use_bias: bool = True
    kernel_initializer: Any = "glorot_uniform"
    recurrent_initializer: Any = "orthogonal"
    bias_initializer: Any = "zeros"
    kernel_regularizer = recurrent_regularizer = bias_regularizer = None
    kernel_constraint = recurrent_constraint = bias_constraint = None
    dropout = recurrent_dropout = 0.0
    implementation = 1

    def settle(self) -> None:
        self.state_size = self.output_size = self.units
        self.masks: list[list[Any]] | None = None

    def build(self, input_shape: Any) -> None:
        width = self.gates * self.units
        self.kernel = self.weight("kernel", (known_size(self, input_shape, -1), width))
        self.recurrent_kernel = self.weight("recurrent_kernel", (self.units, width), "recurrent")
        self.bias = self._make_bias(width) if self.use_bias else None
        self.built = True

    def _make_bias(self, width: int) -> Any:
        return self.weight("bias", (width,))

    def draw_masks(self, inputs: Any, state: Any, training: Any) -> list[list[Any]]:
        """Dropout's, for the inputs and for the state. One sequence has the same at every step."""

        def draw(like: Any, rate: float) -> Any:
            ones = tf.ones_like(like)
            return backend.in_train_phase(lambda: backend.dropout(ones, rate), ones, training)

        count = self.gates if self.implementation == 1 else 1
        pairs = (inputs, self.dropout), (state, self.recurrent_dropout)
        return [[draw(x, rate) for _ in range(count)] if 0 < rate < 1 else [] for x, rate in pairs]

    def _project(self, x: Any, kernel: Any, bias: Any, masks: list[Any], gates: int) -> Any:
        if len(masks) > 1:
            parts = zip(masks, tf.split(kernel, gates, 1), strict=False)
            product = tf.concat([tf.matmul(x * mask, part) for mask, part in parts], 1)
        else:
            product = tf.matmul(x * masks[0] if masks else x, kernel)
        return product if bias is None else product + bias

    def _summed(self, inputs: Any, h: Any, training: Any) -> Any:
        outer, inner = self.masks or self.draw_masks(inputs, h, training)
        fresh = self._project(inputs, self.kernel, self.bias, outer, self.gates)
        return fresh + self._project(h, self.recurrent_kernel, None, inner, self.gates)


class SimpleRNNCell(_Cell):
    arguments = tuple(f"units activation use_bias {_WEIGHTS} {_LIMITS}".split())

    def call(self, inputs: Any, states: Any, training: Any = None) -> Any:
        h = self.activation(self._summed(inputs, nest.flatten(states)[0], training))
        return h, [h]


_GATED = f"units activation recurrent_activation use_bias {_WEIGHTS}"


class GRUCell(_Cell):
    arguments = tuple(f"{_GATED} {_LIMITS} implementation reset_after".split())
    gates = 3
    reset_after = False

    def _make_bias(self, width: int) -> Any:
        return self.weight("bias", (2, width) if self.reset_after else (width,))

    def call(self, inputs: Any, states: Any, training: Any = None) -> Any:
        h = nest.flatten(states)[0]
        n = 2 * self.units
        outer, inner = self.masks or self.draw_masks(inputs, h, training)
        has_two = self.reset_after and self.use_bias
        bias, late_bias = tf.unstack(self.bias) if has_two else (self.bias, None)
        x = self._project(inputs, self.kernel, bias, outer, 3)
        if self.reset_after:
            old = self._project(h, self.recurrent_kernel, late_bias, inner, 3)
        else:
            old = self._project(h, self.recurrent_kernel[:, :n], None, inner, 2)
        keep, reset = tf.split(self.recurrent_activation(x[:, :n] + old[:, :n]), 2, 1)
        if self.reset_after:
            recalled = reset * old[:, n:]
        else:
            recalled = self._project(reset * h, self.recurrent_kernel[:, n:], None, inner[-1:], 1)
        h = keep * h + (1 - keep) * self.activation(x[:, n:] + recalled)
        return h, [h]


class LSTMCell(_Cell):
    arguments = tuple(f"{_GATED} unit_forget_bias {_LIMITS} implementation".split())
    gates = 4
    unit_forget_bias = True

    def settle(self) -> None:
        super().settle()
        self.state_size = [self.units, self.units]

    def _make_bias(self, width: int) -> Any:
        def forgetting_little(shape: Any, dtype: Any = None) -> Any:
            make = self.bias_initializer
            n = self.units
            return tf.concat([make((n,), dtype), tf.ones([n], dtype), make((2 * n,), dtype)], 0)

        chosen = forgetting_little if self.unit_forget_bias else self.bias_initializer
        return self.weight("bias", (width,), initializer=chosen)

    def call(self, inputs: Any, states: Any, training: Any = None) -> Any:
        h, c = states
        gate = self.recurrent_activation
        enter, keep, fresh, show = tf.split(self._summed(inputs, h, training), 4, 1)
        c = gate(keep) * c + gate(enter) * self.activation(fresh)
        h = gate(show) * self.activation(c)
        return h, [h, c]


def outputs_first_state(cell: Any) -> bool:
    """True of the cells here, but not of a subclass with a `call` of its own."""
    return type(cell).call in (SimpleRNNCell.call, GRUCell.call, LSTMCell.call)


@contextmanager
def fixed_dropout(cell: Any, sequence: Any, training: Any) -> Iterator[None]:
    """Draws the masks that all steps over `sequence` share. Time is its first axis."""
    cells = [each for each in getattr(cell, "cells", [cell]) if isinstance(each, _Cell)]
    for each in cells:
        inputs, state = (
            tf.zeros([size_of(sequence, 1), kernel.shape[0]], sequence.dtype)
            for kernel in (each.kernel, each.recurrent_kernel)
        )
        each.masks = each.draw_masks(inputs, state, training)
    try:
        yield
    finally:
        for each in cells:
            each.masks = None


def build_cell(cell: Any, shape: Any) -> None:
    if isinstance(cell, Layer) and not (cell.built or isinstance(cell, tf.nn.rnn_cell.RNNCell)):
        cell.build(tf.TensorShape(shape))
        cell.built = True


def output_size(cell: Any) -> Any:
    return getattr(cell, "output_size", None) or nest.flatten(cell.state_size)[0]


def advance(cell: Any, inputs: Any, states: list[Any], **options: Any) -> tuple[Any, list[Any]]:
    """One step, with flat lists of states, and those of the options that the cell takes."""
    taken = {key: x for key, x in options.items() if key in parameters_of(type(cell).call)}
    is_nested = nest.is_nested(cell.state_size)
    # The cells of `tf.nn` may make their variables only when they are called as layers.
    is_classic = isinstance(cell, tf.nn.rnn_cell.RNNCell)
    if is_nested or is_classic:
        states = nest.pack_sequence_as(cell.state_size, states)
    output, following = cell(inputs, states) if is_classic else cell.call(inputs, states, **taken)
    return output, nest.flatten(following)


class StackedRNNCells(AbstractRNNCell):
    def __init__(self, cells: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cells = list(cells)
        self.state_size = tuple(cell.state_size for cell in self.cells)
        self.output_size = output_size(self.cells[-1])

    def build(self, input_shape: Any) -> None:
        for cell in self.cells:
            with tf.name_scope(cell.name):
                build_cell(cell, input_shape)
            input_shape = [input_shape[0], output_size(cell)]
        self.built = True

    def call(self, inputs: Any, states: Any, constants: Any = None, training: Any = None) -> Any:
        following = []
        for cell, own in zip(self.cells, states, strict=True):
            inputs, own = advance(
                cell, inputs, nest.flatten(own), constants=constants, training=training
            )
            following += own
        return inputs, nest.pack_sequence_as(self.state_size, following)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "cells": list(map(objects.serialize_keras_object, self.cells))
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config | {"cells": list(map(tf.keras.layers.deserialize, config["cells"]))})
