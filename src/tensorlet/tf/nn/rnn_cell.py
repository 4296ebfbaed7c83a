"""`tf.nn.rnn_cell`."""

from typing import Any, NamedTuple

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import counted_as

from .._namespace import missing_names as _missing_names
from ..conversion import size_of
from ..keras import activations
from ..layers.calls import InputSpec
from ..layers.declared import known_size
from ..layers.scoped import ScopedLayer


class LSTMStateTuple(NamedTuple):
    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        return self.c.dtype


def zeros_for(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    """A batch of zeros for each size or shape in a structure."""

    def zeros(size: Any) -> Tensor:
        sizes = [size] if isinstance(size, Tensor) else tf.TensorShape(size).as_list()
        with counted_as(tf.get_default_graph(), 10 if isinstance(batch_size, Tensor) else 8):
            return tf.zeros(tf.stack([batch_size, *sizes]), dtype)

    return nest.map_structure(zeros, sizes)


class RNNCell(ScopedLayer):
    """Programs subclass it, with `state_size`, `output_size`, and `call` or `__call__`."""

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no state_size.")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no output_size.")

    def __call__(self, inputs: Any, state: Any, scope: Any = None, **kwargs: Any) -> Any:
        return super().__call__(inputs, state, scope=scope, **kwargs)

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with tf.name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return zeros_for(self.state_size, batch_size, dtype)

    def get_initial_state(
        self, inputs: Any = None, batch_size: Any = None, dtype: Any = None
    ) -> Any:
        if inputs is not None:
            batch_size, dtype = size_of(inputs, 0), inputs.dtype
        return self.zero_state(batch_size, dtype)


class UnitsCell(RNNCell):
    """A cell with one size, and products of its input and state side by side."""

    input_spec = InputSpec(ndim=2)

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs.pop("input_size", None)  # which TensorFlow 0.x took and ignored
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        self._num_units = int(num_units)
        self._activation = activations.get(activation) if activation else tf.tanh

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> int:
        return self._num_units

    def add_affine(
        self, prefix: str, shape: Any, blocks: int, kernel: Any = None, bias: Any = None
    ) -> tuple[Any, Any]:
        rows = known_size(self, shape, -1) + self.output_size
        columns = blocks * self._num_units
        return (
            self.add_weight(f"{prefix}kernel", [rows, columns], initializer=kernel),
            self.add_weight(f"{prefix}bias", [columns], initializer=bias or tf.zeros_initializer()),
        )


def _affine(inputs: Tensor, state: Tensor, kernel: Any, bias: Any) -> Tensor:
    return tf.nn.bias_add(tf.matmul(tf.concat([inputs, state], 1), kernel), bias)


class BasicRNNCell(UnitsCell):
    def build(self, input_shape: Any) -> None:
        self._kernel, self._bias = self.add_affine("", input_shape, 1)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Tensor]:
        output = self._activation(_affine(inputs, state, self._kernel, self._bias))
        return output, output


class GRUCell(UnitsCell):
    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._initializers = kernel_initializer, bias_initializer

    def build(self, input_shape: Any) -> None:
        kernel, bias = self._initializers
        self._gates = self.add_affine(
            "gates/", input_shape, 2, kernel, bias or tf.constant_initializer(1.0)
        )
        self._candidate = self.add_affine("candidate/", input_shape, 1, kernel, bias)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Tensor]:
        reset, keep = tf.split(tf.sigmoid(_affine(inputs, state, *self._gates)), 2, 1)
        candidate = self._activation(_affine(inputs, reset * state, *self._candidate))
        output = keep * state + (1 - keep) * candidate
        return output, output


class LSTMCell(UnitsCell):
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        errors.reject("LSTMCell", num_unit_shards=num_unit_shards, num_proj_shards=num_proj_shards)
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._use_peepholes = use_peepholes
        self._cell_clip = cell_clip
        self._initializer = initializer
        self._num_proj = num_proj
        self._proj_clip = proj_clip
        self._forget_bias = forget_bias
        self._state_is_tuple = state_is_tuple

    @property
    def output_size(self) -> int:
        return self._num_proj or self._num_units

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    def build(self, input_shape: Any) -> None:
        units = self._num_units
        first = self._initializer
        self._kernel, self._bias = self.add_affine("", input_shape, 4, first)
        gates = "fio" if self._use_peepholes else ""
        self._peepholes = {
            gate: self.add_weight(f"w_{gate}_diag", [units], initializer=first) for gate in gates
        }
        if self._num_proj:
            self._projection = self.add_weight(
                "projection/kernel", [units, self._num_proj], initializer=first
            )

    def _gate(self, name: str, x: Tensor, c: Tensor) -> Tensor:
        return tf.sigmoid(x + self._peepholes[name] * c if self._peepholes else x)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        if not self._state_is_tuple:
            state = tf.split(state, [self._num_units, self.output_size], 1)
        c, h = state
        i, j, f, o = tf.split(_affine(inputs, h, self._kernel, self._bias), 4, 1)
        kept = self._gate("f", f + self._forget_bias, c) * c
        c = _clipped(kept + self._gate("i", i, c) * self._activation(j), self._cell_clip)
        h = self._gate("o", o, c) * self._activation(c)
        if self._num_proj:
            h = _clipped(tf.matmul(h, self._projection), self._proj_clip)
        return h, LSTMStateTuple(c, h) if self._state_is_tuple else tf.concat([c, h], 1)


def _clipped(x: Tensor, bound: Any) -> Tensor:
    return x if bound is None else tf.clip_by_value(x, -bound, bound)


class BasicLSTMCell(LSTMCell):
    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs |= {
            "forget_bias": forget_bias,
            "state_is_tuple": state_is_tuple,
            "activation": activation,
        }
        super().__init__(num_units, reuse=reuse, name=name, dtype=dtype, **kwargs)


class MultiRNNCell(RNNCell):
    def __init__(self, cells: Any, state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells or not nest.is_nested(cells):
            raise ValueError(f"MultiRNNCell needs a list of cells, not {cells!r}.")
        self._cells = cells
        self._state_is_tuple = state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        with tf.name_scope("MultiRNNCellZeroState", values=[batch_size]):
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        if not self._state_is_tuple:
            state = tf.split(state, [cell.state_size for cell in self._cells], 1)
        elif not nest.is_nested(state):
            raise ValueError(f"Expected a tuple of {len(self._cells)} states, but got {state}.")
        states = []
        for number, cell in enumerate(self._cells):
            with tf.variable_scope(f"cell_{number}"):
                inputs, new = cell(inputs, state[number])
            states.append(new)
        return inputs, tuple(states) if self._state_is_tuple else tf.concat(states, 1)


__getattr__ = _missing_names(
    __name__, members={"tensorlet.tf.nn.wrappers": "DeviceWrapper DropoutWrapper ResidualWrapper"}
)
