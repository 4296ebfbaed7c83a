"""`tf.contrib.crf`: linear-chain conditional random fields."""

from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.loops import run_steps

from .._namespace import missing_names as _missing_names
from ..nn.recurrence import swapped as _swapped


def _masked_sum(scores: Tensor, lengths: Any) -> Tensor:
    return tf.reduce_sum(scores * tf.sequence_mask(lengths, tf.shape(scores)[1], scores.dtype), 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Tensor:
    # Not a product with zeros and ones, since a tag that is ruled out has a score of -inf.
    is_chosen = tf.one_hot(tag_indices, tf.shape(inputs)[2], True, False)
    chosen = tf.where(is_chosen, inputs, tf.zeros_like(inputs))
    return _masked_sum(tf.reduce_sum(chosen, 2), sequence_lengths)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    pairs = tf.stack([tag_indices[:, :-1], tag_indices[:, 1:]], 2)
    return _masked_sum(tf.gather_nd(transition_params, pairs), tf.subtract(sequence_lengths, 1))


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> Tensor:
    own = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return own + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _forward(inputs: Any, lengths: Any, transitions: Any, reduce: Any) -> tuple[Tensor, Tensor]:
    """The scores of ending on each tag, and for each step each tag's best predecessor."""
    rows = _swapped(inputs)
    lengths = tf.cast(lengths, tf.int32)[:, None]

    def step(time: Tensor, carried: list[Tensor], row: list[Tensor]) -> tuple[Any, Any]:
        paths = carried[0][..., None] + transitions
        is_live = (time > 0) & (time < lengths)
        scores = tf.where_v2(is_live, reduce(paths, 1) + row[0], carried[0])
        scores.set_shape(carried[0].shape)
        best = tf.argmax(paths, 1, output_type=tf.int32)
        return [scores], [tf.where_v2(is_live, best, tf.range(tf.shape(best)[1]))]

    steps = run_steps(step, [rows[0]], [rows])
    return steps.carried[0], steps.stacked[0]


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    scores, _ = _forward(inputs, sequence_lengths, transition_params, tf.reduce_logsumexp)
    return tf.reduce_logsumexp(scores, 1) * tf.cast(tf.greater(sequence_lengths, 0), scores.dtype)


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Tensor, Any]:
    inputs = tf.convert_to_tensor(inputs)
    transitions = transition_params
    if transitions is None:
        transitions = tf.get_variable("transitions", [inputs.shape[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transitions)
    return score - crf_log_norm(inputs, sequence_lengths, transitions), transitions


def crf_decode(
    potentials: Any, transition_params: Any, sequence_length: Any
) -> tuple[Tensor, Tensor]:
    scores, pointers = _forward(potentials, sequence_length, transition_params, tf.reduce_max)

    def back(time: Tensor, tags: list[Tensor], row: list[Tensor]) -> tuple[Any, Any]:
        earlier = tf.gather(row[0], tags[0][:, None], axis=1, batch_dims=1)[:, 0]
        earlier.set_shape(tags[0].shape)
        return [earlier], tags

    last = tf.argmax(scores, 1, output_type=tf.int32)
    tags = _swapped(run_steps(back, [last], [pointers], reverse=True).stacked[0])
    mask = tf.sequence_mask(sequence_length, tf.shape(tags)[1], tf.int32)
    return tags * mask, tf.reduce_max(scores, 1)


def viterbi_decode(score: np.ndarray, transition_params: np.ndarray) -> tuple[list[int], Any]:
    """For one sequence, outside the graph."""
    best = score[0]
    pointers = []
    for row in score[1:]:
        paths = np.asarray(best)[:, None] + transition_params
        best = row + paths.max(0)
        pointers.append(paths.argmax(0))
    tags = [int(np.argmax(best))]
    for row in reversed(pointers):
        tags.append(int(row[tags[-1]]))
    return tags[::-1], np.max(best)


__getattr__ = _missing_names(__name__)
