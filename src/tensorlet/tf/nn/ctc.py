"""Connectionist temporal classification (Graves and others, 2006). The last class is the blank."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import either

# The log of zero. Being finite, it keeps NaN out of the gradients.
_NEVER = -1e30


def _shifted(x: Tensor, places: int, filler: Any) -> Tensor:
    return tf.pad(x, [[0, 0], [places, 0]], constant_values=filler)[:, :-places]


def ctc_loss(
    labels: SparseTensor,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    errors.reject(
        "ctc_loss",
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=not ctc_merge_repeated,
    )
    if not isinstance(labels, SparseTensor):
        raise TypeError("labels must be a SparseTensor.")
    with tf.name_scope("CTCLoss"):
        x = tf.convert_to_tensor(either(inputs=inputs, logits=logits))
        x = x if time_major else tf.transpose(x, [1, 0, 2])
        steps, batch, classes = tf.unstack(tf.shape(x), 3)
        lengths = tf.cast(sequence_length, tf.int32)
        counts = tf.unsorted_segment_sum(tf.ones_like(labels.values), labels.indices[:, 0], batch)
        is_too_long = counts > lengths
        is_label = (labels.values >= 0) & (labels.values < classes - 1)
        conditions = {
            "Labels must be at least 0, and less than num_classes - 1.": is_label,
            "sequence_length must not exceed the steps of the inputs.": lengths <= steps,
        }
        if not ignore_longer_outputs_than_inputs:
            conditions["Not enough time for the target transition sequence."] = ~is_too_long
        checks = [tf.Assert(tf.reduce_all(holds), [text]) for text, holds in conditions.items()]
        with tf.control_dependencies(checks):
            loss = -_log_likelihood(tf.nn.log_softmax(x), labels, counts, lengths)
        loss = tf.where(loss < -_NEVER / 2, loss, tf.zeros_like(loss) + np.inf)
        return tf.where(is_too_long | tf.equal(lengths, 0), tf.zeros_like(loss), loss)


def _log_likelihood(x: Tensor, labels: SparseTensor, counts: Tensor, lengths: Tensor) -> Tensor:
    """Sums over all ways through each row's labels, which have blanks around and between them."""
    steps, batch, classes = tf.unstack(tf.shape(x), 3)
    places = tf.range(2 * tf.reduce_max(counts) + 1)
    odd = labels.indices * [1, 2] + [0, 1]
    shape = tf.cast([batch, tf.size(places)], tf.int64)
    path = tf.sparse_to_dense(odd, shape, labels.values, classes - 1, validate_indices=False)
    no_skip = tf.cast(tf.equal(path, _shifted(path, 2, -1)), x.dtype) * _NEVER
    emitted = tf.einsum("tbc,bsc->tbs", x, tf.one_hot(path, classes, dtype=x.dtype))

    def step(totals: Tensor, now: tuple[Tensor, Tensor]) -> Tensor:
        ways = [totals, _shifted(totals, 1, _NEVER), _shifted(totals, 2, _NEVER) + no_skip]
        return tf.where(now[0] < lengths, tf.reduce_logsumexp(ways, 0) + now[1], totals)

    first = tf.zeros_like(no_skip) + tf.cast(places > 0, x.dtype) * _NEVER
    last = tf.foldl(step, (tf.range(steps), emitted), first)
    from_end = 2 * counts[:, None] - places
    return tf.reduce_logsumexp(last + tf.cast((from_end < 0) | (from_end > 1), x.dtype) * _NEVER, 1)


def _chosen(classes: Tensor, is_kept: Tensor, merge_repeated: bool) -> SparseTensor:
    """The kept classes of each row, moved to its start."""
    if merge_repeated:
        is_kept &= tf.not_equal(classes, _shifted(classes, 1, -1))
    places = tf.where(is_kept)
    ones = tf.cast(is_kept, tf.int64)
    columns = tf.gather_nd(tf.cumsum(ones, 1, exclusive=True), places)
    shape = [tf.shape(ones, out_type=tf.int64)[0], tf.reduce_max(tf.reduce_sum(ones, 1))]
    return SparseTensor(tf.stack([places[:, 0], columns], 1), tf.gather_nd(classes, places), shape)


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    with tf.name_scope("CTCGreedyDecoder"):
        x = tf.transpose(inputs, [1, 0, 2])
        best = tf.argmax(x, 2)
        is_within = tf.sequence_mask(sequence_length, tf.shape(x)[1])
        is_label = best < tf.shape(x, out_type=tf.int64)[2] - 1
        top = tf.reduce_max(x, 2)
        score = tf.reduce_sum(tf.where(is_within, top, tf.zeros_like(top)), 1, keepdims=True)
        return [_chosen(best, is_within & is_label, merge_repeated)], -score


def ctc_beam_search_decoder(
    inputs: Any,
    sequence_length: Any,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    with tf.name_scope("CTCBeamSearchDecoder"):
        x = tf.nn.log_softmax(inputs)
        search = partial(_search_all, beam_width, top_paths)
        paths, scores = tf.py_func(search, [x, sequence_length], [tf.int64, x.dtype], False)
        paths.set_shape([top_paths, None, None])
        scores.set_shape([x.shape[1], top_paths])
        return [_chosen(path, path >= 0, merge_repeated) for path in tf.unstack(paths)], scores


def _search_all(width: int, count: int, x: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    paths = np.full((count, len(lengths), len(x)), -1, np.int64)
    scores = np.zeros((len(lengths), count), x.dtype)
    for row, length in enumerate(lengths):
        found = list(_search(x[:length, row], width).items())
        if len(found) < count or length > len(x):
            raise ValueError(f"Row {row} has fewer than {count} paths, or than {length} steps.")
        for rank, (labels, ends) in enumerate(found[:count]):
            paths[rank, row, : len(labels)] = labels
            scores[row, rank] = np.logaddexp(*ends)
    return [paths, scores]


def _search(steps: np.ndarray, width: int) -> dict[tuple[int, ...], Any]:
    """The best prefixes, with their log probabilities of ending in a blank and in a label."""
    beam: dict[tuple[int, ...], Any] = {(): (0.0, -np.inf)}
    for step in steps:
        prefixes = list(beam)
        ends = np.array(list(beam.values()))
        totals = np.logaddexp(*ends.T)
        longer = totals[:, None] + step[:-1]
        following: dict[tuple[int, ...], Any] = defaultdict(lambda: [-np.inf, -np.inf])
        rows = {prefix: row for row, prefix in enumerate(prefixes)}
        for prefix, row in rows.items():
            following[prefix][0] = totals[row] + step[-1]
            if prefix:
                following[prefix][1] = ends[row, 1] + step[prefix[-1]]
                longer[row, prefix[-1]] = ends[row, 0] + step[prefix[-1]]
        for prefix in prefixes:
            if prefix and prefix[:-1] in rows:
                cell = rows[prefix[:-1]], prefix[-1]
                following[prefix][1] = np.logaddexp(following[prefix][1], longer[cell])
                longer[cell] = -np.inf
        for place in np.argsort(-longer, axis=None)[:width]:
            row, label = divmod(int(place), longer.shape[1])
            if longer[row, label] > -np.inf:
                following[*prefixes[row], label][1] = longer[row, label]
        beam = dict(sorted(following.items(), key=lambda item: -np.logaddexp(*item[1]))[:width])
    return beam
