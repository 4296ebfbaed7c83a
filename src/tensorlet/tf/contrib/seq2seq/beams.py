"""Beam search. Tensors have a batch axis and a beam axis, which are merged for the cell."""

from typing import Any, NamedTuple

from tensorlet import tf
from tensorlet.graph import errors, nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.loops import run_steps

from .decoding import Decoder, embedder


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any = ()


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Any
    beam_search_decoder_output: Any


def _chosen(x: Tensor, beams: Tensor) -> Tensor:
    return tf.gather(x, beams, axis=1, batch_dims=1)


def _each_batched(change: Any, state: Any) -> Any:
    """Scalars and arrays in a cell's state belong to all beams."""
    return nest.map_structure(
        lambda x: change(x) if isinstance(x, Tensor) and x.static_rank != 0 else x, state
    )


def _regrouped(x: Tensor, count: int, sizes: list[int]) -> Tensor:
    """Replaces the first `count` axes with `sizes`."""
    result = tf.reshape(x, tf.concat([sizes, tf.shape(x)[count:]], 0))
    result.set_shape(tf.TensorShape([None, *sizes[1:]]).concatenate(x.shape[count:]))
    return result


def gather_tree(
    step_ids: Any,
    parent_ids: Any,
    max_sequence_lengths: Any,
    end_token: Any,
    name: str | None = None,
) -> Tensor:
    """Follows each beam back from its last step. Time is the first axis."""
    with tf.name_scope(name, "GatherTree", [step_ids, parent_ids]):
        ids, parents = map(tf.convert_to_tensor, (step_ids, parent_ids))
        lengths = tf.convert_to_tensor(max_sequence_lengths)[:, None]

        def back(time: Tensor, carried: list[Tensor], rows: list[Tensor]) -> tuple[Any, Any]:
            (beams,) = carried
            is_live = time < lengths
            word, parent = (_chosen(row, beams) for row in rows)
            parent = tf.where_v2(is_live, parent, beams)
            parent.set_shape(beams.shape)
            return [parent], [tf.where_v2(is_live, word, end_token)]

        last = tf.zeros(tf.shape(ids)[1:], tf.int32) + tf.range(tf.shape(ids)[2])
        (words,) = run_steps(back, [last], [ids, parents], reverse=True).stacked
        has_ended = tf.cumsum(tf.cast(tf.equal(words, end_token), tf.int32)) > 0
        words = tf.where_v2(has_ended, end_token, words)
        words.set_shape(ids.shape)
        return words


class BeamSearchDecoder(Decoder):
    tracks_own_finished = True

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: float = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        has_arrays = any(isinstance(x, tf.TensorArray) for x in nest.flatten(initial_state))
        errors.reject(
            "BeamSearchDecoder",
            coverage_penalty_weight=coverage_penalty_weight != 0,
            reorder_tensor_arrays=reorder_tensor_arrays and has_arrays,
        )
        self._cell = cell
        self._embed = embedder(embedding)
        self._output_layer = output_layer
        self._start_tokens = tf.convert_to_tensor(start_tokens, tf.int32)
        self._end_token = tf.convert_to_tensor(end_token, tf.int32)
        self._initial_state = initial_state
        self._width = beam_width
        self._penalty = length_penalty_weight
        self.batch_size = tf.size(self._start_tokens)

    def _split(self, x: Tensor) -> Tensor:
        return _regrouped(x, 1, [-1, self._width])

    def _merged(self, x: Tensor) -> Tensor:
        return _regrouped(x, 2, [-1])

    def initialize(self, name: str | None = None) -> tuple[Tensor, Any, Any]:
        ids = self._split(tf.reshape(tf.tile(self._start_tokens[:, None], [1, self._width]), [-1]))
        # The beams start out alike, so only the first may be continued.
        is_done = tf.zeros_like(ids) < tf.range(self._width)
        dtype = nest.flatten(self._initial_state)[0].dtype
        state = BeamSearchDecoderState(
            _each_batched(self._split, self._initial_state),
            tf.log(tf.cast(~is_done, dtype)),
            is_done,
            tf.zeros_like(ids, tf.int64),
        )
        return is_done, self._embed(ids), state

    def step(
        self, time: Tensor, inputs: Any, state: Any, name: str | None = None
    ) -> tuple[Any, Any, Any, Tensor]:
        logits, cell_state = self._cell(*_each_batched(self._merged, (inputs, state.cell_state)))
        logits, cell_state = _each_batched(self._split, (logits, cell_state))
        logits = logits if self._output_layer is None else self._output_layer(logits)
        words = tf.shape(logits)[2]
        dtype = logits.dtype
        is_end = tf.equal(tf.range(words), self._end_token)
        was_done = state.finished[..., None]
        # A finished beam can only repeat its end, at no cost.
        only_end = tf.cast(~is_end, dtype) * dtype.min
        totals = state.log_probs[..., None] + tf.where_v2(
            was_done, only_end, tf.nn.log_softmax(logits)
        )
        lengths = tf.cast(state.lengths, dtype)[..., None] + tf.cast(~is_end & ~was_done, dtype)
        scores = totals / ((5 + lengths) / 6) ** self._penalty

        scores, places = tf.nn.top_k(tf.reshape(scores, [self.batch_size, -1]), self._width)
        ids, parents = places % words, places // words
        was_done = _chosen(state.finished, parents)
        following = BeamSearchDecoderState(
            _each_batched(lambda x: _chosen(x, parents), cell_state),
            _chosen(tf.reshape(totals, [self.batch_size, -1]), places),
            was_done | tf.equal(ids, self._end_token),
            _chosen(state.lengths, parents) + tf.cast(~was_done, tf.int64),
        )
        outputs = BeamSearchDecoderOutput(scores, ids, parents)
        return outputs, following, self._embed(ids), following.finished

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        longest = tf.cast(tf.reduce_max(final_state.lengths, 1), tf.int32)
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
