"""`tf.contrib.rnn`."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .._namespace import missing_names as _missing_names
from ..nn.recurrence import static_bidirectional_rnn, static_rnn
from ..nn.rnn_cell import (
    BasicLSTMCell,
    BasicRNNCell,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    RNNCell,
    UnitsCell,
)
from ..nn.wrappers import (
    DeviceWrapper,
    DropoutWrapper,
    EmbeddingWrapper,
    InputProjectionWrapper,
    OutputProjectionWrapper,
    ResidualWrapper,
    linear,
)

LayerRNNCell = RNNCell


class LSTMBlockCell(LSTMCell):
    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: Any = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        super().__init__(
            num_units,
            use_peephole,
            cell_clip,
            forget_bias=forget_bias,
            reuse=reuse,
            name=name,
            dtype=dtype,
        )


class LayerNormBasicLSTMCell(UnitsCell):
    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = None,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse)
        self._forget_bias, self._keep_prob, self._seed = (
            forget_bias,
            dropout_keep_prob,
            dropout_prob_seed,
        )
        self._norm = {"gamma": norm_gain, "beta": norm_shift} if layer_norm else {}

    @property
    def state_size(self) -> LSTMStateTuple:
        return LSTMStateTuple(self._num_units, self._num_units)

    def _normalized(self, x: Tensor, scope: str) -> Tensor:
        if not self._norm:
            return x
        with tf.variable_scope(scope):
            for name, value in self._norm.items():
                tf.get_variable(name, x.shape[-1:], x.dtype, tf.constant_initializer(value))
        return tf.contrib.layers.layer_norm(x, reuse=True, scope=scope)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, LSTMStateTuple]:
        c, h = state
        gates = tf.split(linear([inputs, h], 4 * self._num_units, bias=not self._norm), 4, 1)
        i, j, f, o = map(self._normalized, gates, ("input", "transform", "forget", "output"))
        candidate = tf.nn.dropout(self._activation(j), self._keep_prob, seed=self._seed)
        c = self._normalized(
            c * tf.sigmoid(f + self._forget_bias) + tf.sigmoid(i) * candidate, "state"
        )
        h = self._activation(c) * tf.sigmoid(o)
        return h, LSTMStateTuple(c, h)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Tensor, Any, Any]:
    states = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for i, cells in enumerate(zip(cells_fw, cells_bw, strict=True)):
            firsts = [
                given[i] if given else None for given in (initial_states_fw, initial_states_bw)
            ]
            with tf.variable_scope(f"cell_{i}"):
                outputs, last = tf.nn.bidirectional_dynamic_rnn(
                    *cells, inputs, sequence_length, *firsts, dtype, time_major=time_major
                )
            inputs = tf.concat(outputs, 2)
            states.append(last)
    forward, backward = zip(*states, strict=True)
    return inputs, forward, backward


__getattr__ = _missing_names(__name__)
