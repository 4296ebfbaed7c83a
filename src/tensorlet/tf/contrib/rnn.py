"""`tf.contrib.rnn`."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import errors, nest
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
        if cell_clip is not None and cell_clip < 0:
            cell_clip = None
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
        self._forget_bias = forget_bias
        self._keep_prob = dropout_keep_prob
        self._seed = dropout_prob_seed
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


class ConvLSTMCell(RNNCell):
    def __init__(
        self,
        conv_ndims: int,
        input_shape: Any,
        output_channels: int,
        kernel_shape: Any,
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        errors.reject("ConvLSTMCell", skip_connection=skip_connection, initializers=initializers)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(
                f"An input of shape {input_shape} does not have {conv_ndims} spatial axes."
            )
        super().__init__(name=name)
        self._shape = tf.TensorShape([*input_shape[:-1], output_channels])
        self._window = kernel_shape
        self._use_bias = use_bias
        self._forget_bias = forget_bias

    @property
    def output_size(self) -> tf.TensorShape:
        return self._shape

    @property
    def state_size(self) -> LSTMStateTuple:
        return LSTMStateTuple(self._shape, self._shape)

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, LSTMStateTuple]:
        c, h = state
        x = tf.concat([inputs, h], -1)
        width = 4 * int(self._shape[-1])
        kernel = tf.get_variable("kernel", [*self._window, x.shape[-1], width], x.dtype)
        gates = tf.nn.convolution(x, kernel, "SAME")
        if self._use_bias:
            gates += tf.get_variable("biases", [width], x.dtype, tf.zeros_initializer())
        i, j, f, o = tf.split(gates, 4, -1)
        c = c * tf.sigmoid(f + self._forget_bias) + tf.sigmoid(i) * tf.tanh(j)
        h = tf.tanh(c) * tf.sigmoid(o)
        return h, LSTMStateTuple(c, h)


class Conv2DLSTMCell(ConvLSTMCell):
    def __init__(self, name: str = "conv_2d_lstm_cell", **options: Any) -> None:
        super().__init__(2, name=name, **options)


class AttentionCellWrapper(RNNCell):
    """Attends to its own last `attn_length` outputs."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        errors.reject("AttentionCellWrapper", state_is_tuple=not state_is_tuple)
        super().__init__(_reuse=reuse)
        self._cell = cell
        self._length = attn_length
        self._input_size = input_size
        self._size = attn_size or cell.output_size
        self._hidden = attn_vec_size or self._size

    @property
    def output_size(self) -> int:
        return self._size

    @property
    def state_size(self) -> Any:
        return self._cell.state_size, self._size, self._size * self._length

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, Any]:
        inner, context, past = state
        inputs = linear([inputs, context], self._input_size or int(inputs.shape[1]), True)
        output, inner = self._cell(inputs, inner)
        memory = tf.reshape(past, [-1, self._length, self._size])
        with tf.variable_scope("attention"):
            keying = tf.get_variable("attn_w", [1, 1, self._size, self._hidden])
            scorer = tf.get_variable("attn_v", [self._hidden])
            query = linear(nest.flatten(inner), self._hidden, True)
            hidden = tf.tanh(tf.tensordot(memory, keying[0, 0], 1) + query[:, None])
            weights = tf.nn.softmax(tf.reduce_sum(scorer * hidden, 2))
            context = tf.reduce_sum(weights[..., None] * memory, 1)
        with tf.variable_scope("attn_output_projection"):
            output = linear([output, context], self._size, True)
        return output, (inner, context, tf.concat([past[:, self._size :], output], 1))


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
