"""Cells that change what goes into or comes out of another."""

import math
from numbers import Real
from typing import Any

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.random import salted_seed

from .rnn_cell import LSTMStateTuple, RNNCell


class Wrapper(RNNCell):
    def __init__(self, cell: Any, reuse: Any = None) -> None:
        super().__init__(_reuse=reuse)
        if not (callable(cell) and hasattr(cell, "state_size")):
            raise TypeError(f"{cell!r} is not an RNNCell.")
        self._cell = self.wrapped_cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with tf.name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return self._cell.zero_state(batch_size, dtype)


def _all_but_memory(state: Any) -> Any:
    if isinstance(state, LSTMStateTuple):
        return LSTMStateTuple(False, True)
    return not isinstance(state, tf.TensorArray)


class DropoutWrapper(Wrapper):
    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Any = None,
    ) -> None:
        super().__init__(cell)
        given = {"input": input_keep_prob, "state": state_keep_prob, "output": output_keep_prob}
        if any(isinstance(p, Real) and not 0 <= float(p) <= 1 for p in given.values()):
            raise ValueError(f"Probabilities must be between 0 and 1, but are {given}.")
        self._chances = {
            part: p for part, p in given.items() if not (isinstance(p, Real) and p == 1)
        }
        self._seed = seed
        self._visitor = dropout_state_filter_visitor or _all_but_memory
        self._noise: dict[str, list[Tensor]] = {}
        if variational_recurrent:
            if dtype is None or (input_size is None and "input" in self._chances):
                raise ValueError(
                    "variational_recurrent needs a dtype, and for inputs an input_size."
                )
            sizes = {
                "input": input_size if "input" in self._chances else [],
                "state": cell.state_size,
                "output": cell.output_size,
            }
            for part, size in sizes.items():
                shapes = [[1, *tf.TensorShape(x).as_list()] for x in nest.flatten(size)]
                self._noise[part] = [
                    tf.random_uniform(x, dtype=dtype, seed=self._seed_for(part, i))
                    for i, x in enumerate(shapes)
                ]

    def _seed_for(self, part: str, index: int) -> int | None:
        return salted_seed(self._seed, f"{part}_{index}")

    def _is_dropped(self, state: Any) -> list[bool]:
        """For each tensor of a state."""
        verdict = self._visitor(state)
        if not nest.is_nested(state):
            return [verdict]
        verdicts = nest.children(verdict) if nest.is_nested(verdict) else [verdict] * len(state)
        pairs = zip(nest.children(state), verdicts, strict=True)
        return [x and is_chosen for part, is_chosen in pairs for x in self._is_dropped(part)]

    def _drop(self, part: str, values: Any) -> Any:
        if part not in self._chances:
            return values
        flat = nest.flatten(values)
        chance = self._chances[part]
        chosen = self._is_dropped(values) if part == "state" else [True] * len(flat)
        for i, is_dropped in enumerate(chosen):
            if is_dropped and self._noise:
                flat[i] = flat[i] / chance * tf.floor(chance + self._noise[part][i])
            elif is_dropped:
                flat[i] = tf.nn.dropout(flat[i], chance, seed=self._seed_for(part, i))
        return nest.pack_sequence_as(values, flat)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:  # type: ignore[override]
        output, state = self._cell(self._drop("input", inputs), state, scope=scope)
        state = self._drop("state", state)
        return self._drop("output", output), state


class ResidualWrapper(Wrapper):
    def __init__(self, cell: Any, residual_fn: Any = None) -> None:
        super().__init__(cell)
        self._combine = residual_fn or (lambda x, y: nest.map_structure(tf.add, x, y))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:  # type: ignore[override]
        output, state = self._cell(inputs, state, scope=scope)
        return self._combine(inputs, output), state


class DeviceWrapper(Wrapper):
    def __init__(self, cell: Any, device: Any) -> None:
        super().__init__(cell)
        self._device = device

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:  # type: ignore[override]
        with tf.device(self._device):
            return self._cell(inputs, state, scope=scope)


def linear(
    args: Any,
    output_size: int,
    bias: bool = True,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> Tensor:
    """An affine map of some matrices side by side, with its variables in the current scope."""
    x = tf.concat(nest.flatten(args), 1)
    kernel = tf.get_variable("kernel", [x.shape[1], output_size], x.dtype, kernel_initializer)
    y = tf.matmul(x, kernel)
    if not bias:
        return y
    initializer = bias_initializer or tf.zeros_initializer()
    return tf.nn.bias_add(y, tf.get_variable("bias", [output_size], x.dtype, initializer))


class _Projecting(Wrapper):
    def __init__(self, cell: Any, size: int, activation: Any, reuse: Any) -> None:
        super().__init__(cell, reuse)
        self._size = size
        self._activation = activation or tf.identity

    def _project(self, x: Tensor) -> Tensor:
        return self._activation(linear(x, self._size))


class OutputProjectionWrapper(_Projecting):
    def __init__(
        self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, output_size, activation, reuse)

    @property
    def output_size(self) -> int:
        return self._size

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        output, state = self._cell(inputs, state)
        return self._project(output), state


class InputProjectionWrapper(_Projecting):
    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        return self._cell(self._project(inputs), state)


class EmbeddingWrapper(Wrapper):
    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._shape = [embedding_classes, embedding_size]
        self._initializer = initializer

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        unit_variance = tf.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or tf.get_variable_scope().initializer or unit_variance
        table = tf.get_variable("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self._cell(tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1])), state)
