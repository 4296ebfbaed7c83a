"""Attention over a memory, after Bahdanau et al. (2015) and Luong et al. (2015)."""

import math
from typing import Any, NamedTuple

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.tensor import Tensor

from ...conversion import size_of
from ...nn.rnn_cell import RNNCell, zeros_for


class _Mechanism:
    scope = ""

    def __init__(
        self,
        units: int,
        memory: Any,
        lengths: Any,
        probability_fn: Any,
        masked_score: Any,
        dtype: Any,
    ) -> None:
        self.dtype = dtype or tf.float32
        self.memory_layer = tf.layers.Dense(
            units, use_bias=False, name="memory_layer", dtype=self.dtype
        )
        self.values = tf.convert_to_tensor(memory, name="memory")
        self.batch_size = size_of(self.values, 0)
        self.alignments_size = size_of(self.values, 1)
        self.state_size = self.alignments_size
        self._mask = None if lengths is None else tf.sequence_mask(lengths, self.alignments_size)
        if self._mask is not None:
            self.values *= tf.cast(self._mask, self.values.dtype)[..., None]
        self.keys = self.memory_layer(self.values)
        self._probabilities = probability_fn or tf.nn.softmax
        self._masked_score = -math.inf if masked_score is None else masked_score

    def scores(self, query: Tensor) -> Tensor:
        raise NotImplementedError

    def __call__(self, query: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        with tf.variable_scope(None, self.scope, [query]):
            scores = self.scores(query)
        if self._mask is not None:
            scores = tf.where(self._mask, scores, self._masked_score * tf.ones_like(scores))
        alignments = self._probabilities(scores)
        return alignments, alignments

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Tensor:
        return zeros_for(self.alignments_size, batch_size, dtype)

    initial_state = initial_alignments


class LuongAttention(_Mechanism):
    scope = "luong_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        errors.reject(name, custom_key_value_fn=custom_key_value_fn)
        super().__init__(
            num_units, memory, memory_sequence_length, probability_fn, score_mask_value, dtype
        )
        self._is_scaled = scale

    def scores(self, query: Tensor) -> Tensor:
        scores = tf.reduce_sum(self.keys * query[:, None], 2)
        if self._is_scaled:
            scores *= tf.get_variable("attention_g", [], query.dtype, tf.ones_initializer())
        return scores


class BahdanauAttention(_Mechanism):
    scope = "bahdanau_attention"

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        errors.reject(name, custom_key_value_fn=custom_key_value_fn)
        super().__init__(
            num_units, memory, memory_sequence_length, probability_fn, score_mask_value, dtype
        )
        self.query_layer = tf.layers.Dense(
            num_units, use_bias=False, name="query_layer", dtype=self.dtype
        )
        self._units = num_units
        self._is_normalized = normalize

    def scores(self, query: Tensor) -> Tensor:
        units = self._units
        hidden = self.keys + self.query_layer(query)[:, None]
        scorer: Any = tf.get_variable("attention_v", [units], query.dtype)
        if self._is_normalized:
            length = tf.get_variable(
                "attention_g", [], query.dtype, tf.constant_initializer(units**-0.5)
            )
            hidden += tf.get_variable("attention_b", [units], query.dtype, tf.zeros_initializer())
            scorer = length * scorer / tf.norm(scorer)
        return tf.reduce_sum(scorer * tf.tanh(hidden), 2)


class AttentionWrapperState(NamedTuple):
    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **changes: Any) -> "AttentionWrapperState":
        return self._replace(**changes)


class AttentionWrapper(RNNCell):
    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Any = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Any = None,
    ) -> None:
        errors.reject(
            "AttentionWrapper", attention_layer=attention_layer, attention_fn=attention_fn
        )
        super().__init__(name=name)
        self._cell = cell
        self._given = attention_mechanism
        self._first = initial_cell_state
        self._mechanisms = nest.flatten(attention_mechanism)
        sizes = [] if attention_layer_size is None else nest.flatten(attention_layer_size)
        self._layers = [
            tf.layers.Dense(size, use_bias=False, name="attention_layer") for size in sizes
        ]
        self._size = sum(sizes or [int(x.values.shape[-1]) for x in self._mechanisms])
        self._keeps_history = alignment_history
        self._outputs_attention = output_attention
        self._join = cell_input_fn or (lambda inputs, attention: tf.concat([inputs, attention], -1))

    def _per_mechanism(self, items: Any) -> Any:
        return tuple(items) if nest.is_nested(self._given) else next(iter(items), ())

    @property
    def output_size(self) -> Any:
        return self._size if self._outputs_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        sizes = self._per_mechanism([x.alignments_size for x in self._mechanisms])
        history = sizes if self._keeps_history else ()
        return AttentionWrapperState(
            self._cell.state_size, self._size, tf.TensorShape([]), sizes, history, sizes
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        state = self._cell.zero_state(batch_size, dtype) if self._first is None else self._first
        blanks = [x.initial_alignments(batch_size, dtype) for x in self._mechanisms]
        arrays = [
            tf.TensorArray(dtype, 0, True, element_shape=x.shape)
            for x in blanks
            if self._keeps_history
        ]
        parts = map(self._per_mechanism, (blanks, arrays, blanks))
        return AttentionWrapperState(
            state, zeros_for(self._size, batch_size, dtype), tf.constant(0), *parts
        )

    def call(self, inputs: Any, state: Any) -> tuple[Tensor, AttentionWrapperState]:
        output, cell_state = self._cell(self._join(inputs, state.attention), state.cell_state)
        contexts, alignments, states = [], [], []
        for i, (mechanism, previous) in enumerate(
            zip(self._mechanisms, nest.flatten(state.attention_state), strict=True)
        ):
            weights, new = mechanism(output, state=previous)
            context = tf.reduce_sum(weights[..., None] * mechanism.values, 1)
            contexts.append(
                self._layers[i](tf.concat([output, context], 1)) if self._layers else context
            )
            alignments.append(weights)
            states.append(new)
        arrays = [
            array.write(state.time, x)
            for array, x in zip(nest.flatten(state.alignment_history), alignments, strict=False)
        ]
        attention = tf.concat(contexts, 1)
        parts = map(self._per_mechanism, (alignments, arrays, states))
        following = AttentionWrapperState(cell_state, attention, state.time + 1, *parts)
        return attention if self._outputs_attention else output, following
