"""Keras' recurrent layers, which run a cell over time."""

from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.ops.control.loops import run_steps

from ..conversion import size_of
from ..keras import backend, objects, regularizers
from ..nn.recurrence import swapped
from . import step_cells
from .base import Layer
from .calls import history_of

_OPTIONS = "return_sequences", "return_state", "go_backwards", "stateful", "unroll", "time_major"


def with_states(inputs: Any, initial_state: Any, options: dict[str, Any]) -> Any:
    """States that come from layers join the inputs, which is how a model's config lists them."""
    if initial_state is None:
        return inputs
    if all(map(history_of, nest.flatten(initial_state))):
        return [inputs, *nest.flatten(initial_state)]
    options["initial_state"] = initial_state
    return inputs


def parted(inputs: Any, initial_state: Any) -> tuple[Any, list[Any]]:
    """The sequence and the states that `with_states` was given."""
    first, *states = nest.flatten(inputs)
    return first, states if initial_state is None else nest.flatten(initial_state)


class RNN(Layer):
    supports_masking = True
    # Whether masked steps give zeros, and not the output before them.
    zero_output_for_mask = False

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        time_major: bool = False,
        zero_output_for_mask: bool = False,
        **kwargs: Any,
    ) -> None:
        if "input_dim" in kwargs or "input_length" in kwargs:
            shape = kwargs.pop("input_length", None), kwargs.pop("input_dim", None)
            kwargs.setdefault("input_shape", shape)
        super().__init__(**kwargs)
        self.cell = step_cells.StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell
        if not hasattr(self.cell, "state_size"):
            raise ValueError(f"The cell {cell!r} has no `state_size`.")
        self.return_sequences = return_sequences
        self.return_state = return_state
        self.go_backwards = go_backwards
        self.stateful = stateful
        self.unroll = unroll
        self.time_major = time_major
        self.zero_output_for_mask = zero_output_for_mask
        self.states: list[Any] = [None] * len(nest.flatten(self.cell.state_size))

    def __call__(self, inputs: Any, initial_state: Any = None, **kwargs: Any) -> Any:
        return super().__call__(with_states(inputs, initial_state, kwargs), **kwargs)

    def _own_weights(self, trainable: bool) -> list[Any]:
        return [w for w in super()._own_weights(trainable) if not any(w is x for x in self.states)]

    def build(self, input_shape: Any) -> None:
        shape = tf.TensorShape(input_shape[0] if isinstance(input_shape, list) else input_shape)
        if shape.ndims is None or shape.ndims < 3:
            raise ValueError(f"Layer {self.name} expects batch, time and features, not {shape}.")
        batch = shape[int(self.time_major)].value
        if isinstance(self.cell, Layer):
            self.cell._dtype = self.cell._dtype or self.dtype
        step_cells.build_cell(self.cell, [batch, *shape[2:]])
        if self.stateful:
            if batch is None:
                raise ValueError(
                    "A stateful RNN must know its batch size: give `batch_input_shape`."
                )
            dtype = self.dtype or self._default_dtype()
            zeros = step_cells.zero_states(self.cell.state_size, batch, dtype)
            self.states = [backend.variable(x, x.dtype) for x in nest.flatten(zeros)]
        self.built = True

    def reset_states(self, states: Any = None) -> None:
        if not self.stateful:
            raise AttributeError("Layer must be stateful.")
        zeros = [np.zeros(backend.int_shape(x)) for x in self.states]
        values = zeros if states is None else nest.flatten(states)
        backend.batch_set_value(zip(self.states, values, strict=True))

    def get_initial_state(self, inputs: Any) -> list[Any]:
        batch = size_of(inputs, int(self.time_major))
        if hasattr(self.cell, "get_initial_state"):
            return nest.flatten(self.cell.get_initial_state(None, batch, inputs.dtype))
        return nest.flatten(step_cells.zero_states(self.cell.state_size, batch, inputs.dtype))

    def call(
        self,
        inputs: Any,
        mask: Any = None,
        training: Any = None,
        initial_state: Any = None,
        constants: Any = None,
    ) -> Any:
        x, states = parted(inputs, initial_state)
        states = states or (self.states if self.stateful else self.get_initial_state(x))
        if len(states) != len(self.states):
            raise ValueError(f"Layer {self.name} has {len(self.states)} states, not {len(states)}.")
        turn = tf.convert_to_tensor if self.time_major else swapped
        sequences = [turn(y) for y in (x, nest.flatten(mask)[0]) if y is not None]
        if self.go_backwards:
            sequences = [tf.reverse(y, [0]) for y in sequences]
        options = {
            "training": training,
            "constants": None if constants is None else nest.flatten(constants),
        }
        last, outputs, states = self._run(sequences, list(map(tf.identity, states)), options)
        # A cell of `tf.nn` does not tell Keras of the variables that it makes.
        for weight in self.weights:
            backend.track_variable(weight)
        if self.stateful:
            self.add_update(list(map(tf.assign, self.states, states)), inputs)
        output = turn(outputs) if self.return_sequences else last
        return [output, *states] if self.return_state else output

    def _run(self, sequences: list[Any], states: list[Any], options: dict[str, Any]) -> Any:
        """The last output, all the outputs, and the last states. A second sequence is the mask."""
        x = sequences[0]
        is_masked = len(sequences) > 1
        count = len(self.states)
        if is_masked:
            # A masked step repeats the output before it, so that is carried like a state.
            size = step_cells.output_size(self.cell)
            states = [*states, step_cells.zero_states(size, size_of(x, 1), x.dtype)]
        for state in states:
            state.set_shape(x.shape[1:2].concatenate(state.shape[1:]))

        def step(time: Any, carried: list[Any], rows: list[Any]) -> Any:
            output, following = step_cells.advance(self.cell, rows[0], carried[:count], **options)
            if not is_masked:
                return following, [output]
            is_live = tf.reshape(tf.cast(rows[1], tf.bool), [-1])
            pairs = zip([*following, output], carried, strict=True)
            kept = [tf.where(is_live, new, old) for new, old in pairs]
            if self.zero_output_for_mask and self.return_sequences:
                return kept, [tf.where(is_live, output, tf.zeros_like(output))]
            return kept, [kept[-1]]

        with step_cells.fixed_dropout(self.cell, x, options["training"]):
            final, (outputs,), _ = run_steps(step, states, sequences)
        outputs.set_shape(x.shape[:2].concatenate(outputs.shape[2:]))
        if is_masked:
            last = final[-1]
        elif step_cells.outputs_first_state(self.cell):
            last = final[0]  # which spares keeping every step's output
        else:
            last = outputs[-1]
        return last, outputs, final[:count]

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences else None
        return [kept] + [None] * len(self.states) if self.return_state else kept

    def compute_output_shape(self, input_shape: Any) -> Any:
        shape = tf.TensorShape(input_shape[0] if isinstance(input_shape, list) else input_shape)
        batch = tf.TensorShape([shape[int(self.time_major)]])
        lead = shape[:2] if self.return_sequences else batch
        output = lead.concatenate(step_cells.output_size(self.cell))
        states = map(batch.concatenate, nest.flatten(self.cell.state_size))
        return [output, *states] if self.return_state else output

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {name: getattr(self, name) for name in _OPTIONS}
        if self.zero_output_for_mask:
            config["zero_output_for_mask"] = True
        return config | self._cell_config()

    def _cell_config(self) -> dict[str, Any]:
        return {"cell": objects.serialize_keras_object(self.cell)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        cell = {"cell": tf.keras.layers.deserialize(config["cell"])} if "cell" in config else {}
        return cls(**config | cell)


class _WithCell(RNN):
    """Takes its cell's arguments as its own."""

    kind: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if "implementation" not in self.kind.arguments:
            kwargs.pop("implementation", None)
        own = {name: kwargs.pop(name) for name in self.kind.arguments if name in kwargs}
        shared = {name: kwargs[name] for name in ("dtype", "trainable") if name in kwargs}
        super().__init__(self.kind(*args, **own, **shared), **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name in self.kind.arguments:
            return getattr(self.cell, name)
        return object.__getattribute__(self, name)

    def _cell_config(self) -> dict[str, Any]:
        config = {k: x for k, x in self.cell.get_config().items() if k in self.kind.arguments}
        return config | {"activity_regularizer": regularizers.serialize(self.activity_regularizer)}


class SimpleRNN(_WithCell):
    kind = step_cells.SimpleRNNCell


class GRU(_WithCell):
    kind = step_cells.GRUCell


class LSTM(_WithCell):
    kind = step_cells.LSTMCell
