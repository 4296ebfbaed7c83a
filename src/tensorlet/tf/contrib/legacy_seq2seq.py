"""`tf.contrib.legacy_seq2seq`, which was `tf.nn.seq2seq`. Sequences are lists of tensors."""

import copy
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .._namespace import missing_names as _missing_names
from ..nn.wrappers import EmbeddingWrapper, OutputProjectionWrapper, linear

Decoded = tuple[list[Tensor], Any]


def _decode(
    inputs: Sequence[Any], state: Any, step: Callable[..., Any], loop_function: Any
) -> Decoded:
    outputs: list[Tensor] = []
    for i, x in enumerate(inputs):
        if loop_function is not None and outputs:
            with tf.variable_scope("loop_function", reuse=True):
                x = loop_function(outputs[-1], i)
        output, state = step(x, state)
        tf.get_variable_scope().reuse_variables()
        outputs.append(output)
    return outputs, state


def rnn_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    cell: Any,
    loop_function: Any = None,
    scope: Any = None,
) -> Decoded:
    with tf.variable_scope(scope or "rnn_decoder"):
        return _decode(decoder_inputs, initial_state, cell, loop_function)


def basic_rnn_seq2seq(
    encoder_inputs: Any, decoder_inputs: Any, cell: Any, dtype: Any = tf.float32, scope: Any = None
) -> Decoded:
    with tf.variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = tf.nn.static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


def _embedded(
    inputs: Any, shape: list[int], projection: Any, feed_previous: bool, updates: bool
) -> tuple[list[Tensor], Any]:
    """The inputs' embeddings, and if wanted the function that embeds an output's best symbol."""
    table = tf.get_variable("embedding", shape)

    def follow(output: Tensor, _: int) -> Tensor:
        scores = output if projection is None else tf.nn.xw_plus_b(output, *projection)
        rows = tf.nn.embedding_lookup(table, tf.argmax(scores, 1))
        return rows if updates else tf.stop_gradient(rows)

    return [tf.nn.embedding_lookup(table, ids) for ids in inputs], follow if feed_previous else None


def embedding_rnn_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    with tf.variable_scope(scope or "embedding_rnn_decoder"):
        inputs, follow = _embedded(
            decoder_inputs,
            [num_symbols, embedding_size],
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        return rnn_decoder(inputs, initial_state, cell, follow)


def _encoded(cell: Any, inputs: Any, symbols: int, size: int) -> Decoded:
    encoder = EmbeddingWrapper(copy.deepcopy(cell), symbols, size)
    return tf.nn.static_rnn(encoder, inputs, dtype=tf.get_variable_scope().dtype)


def _either_way(feed_previous: Any, decode: Callable[..., Decoded]) -> Decoded:
    """`decode` takes whether to feed outputs back, and whether that trains the embedding."""
    if isinstance(feed_previous, bool):
        return decode(feed_previous, True)

    def branch(is_fed: bool) -> Decoded:
        with tf.variable_scope(tf.get_variable_scope(), reuse=not is_fed):
            return decode(is_fed, False)

    return tf.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)


def embedding_rnn_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    with tf.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        state = _encoded(cell, encoder_inputs, num_encoder_symbols, embedding_size)[1]
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        arguments = (
            decoder_inputs,
            state,
            cell,
            num_decoder_symbols,
            embedding_size,
            output_projection,
        )
        return _either_way(feed_previous, partial(embedding_rnn_decoder, *arguments))


def attention_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    with tf.variable_scope(scope or "attention_decoder", dtype=dtype):
        memory = tf.convert_to_tensor(attention_states)
        size = int(memory.shape[2])
        keys = []
        scorers = []
        for head in range(num_heads):
            keys.append(
                tf.tensordot(memory, tf.get_variable(f"AttnW_{head}", [1, 1, size, size])[0, 0], 1)
            )
            scorers.append(tf.get_variable(f"AttnV_{head}", [size]))

        def attend(state: Any, head: int) -> Tensor:
            with tf.variable_scope(f"Attention_{head}"):
                scores = tf.reduce_sum(
                    scorers[head] * tf.tanh(keys[head] + linear(state, size)[:, None]), 2
                )
                return tf.reduce_sum(tf.nn.softmax(scores)[..., None] * memory, 1)

        blank = tf.zeros([tf.shape(memory)[0], size], memory.dtype)
        contexts = [
            attend(initial_state, head) if initial_state_attention else blank
            for head in range(num_heads)
        ]

        def step(x: Tensor, state: Any) -> tuple[Tensor, Any]:
            output, state = cell(linear([x, *contexts], int(x.shape[1])), state)
            with tf.variable_scope(tf.get_variable_scope(), reuse=initial_state_attention):
                contexts[:] = [attend(state, head) for head in range(num_heads)]
            with tf.variable_scope("AttnOutputProjection"):
                return linear([output, *contexts], output_size or cell.output_size), state

        return _decode(decoder_inputs, initial_state, step, loop_function)


def embedding_attention_decoder(
    decoder_inputs: Any,
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    with tf.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        inputs, follow = _embedded(
            decoder_inputs,
            [num_symbols, embedding_size],
            output_projection,
            feed_previous,
            update_embedding_for_previous,
        )
        arguments = inputs, initial_state, attention_states, cell, output_size, num_heads, follow
        return attention_decoder(*arguments, initial_state_attention=initial_state_attention)


def embedding_attention_seq2seq(
    encoder_inputs: Any,
    decoder_inputs: Any,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    with tf.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        outputs, state = _encoded(cell, encoder_inputs, num_encoder_symbols, embedding_size)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        arguments = (
            decoder_inputs,
            state,
            tf.stack(outputs, 1),
            cell,
            num_decoder_symbols,
            embedding_size,
            num_heads,
            None,
            output_projection,
        )
        decode = partial(
            embedding_attention_decoder, *arguments, initial_state_attention=initial_state_attention
        )
        return _either_way(feed_previous, decode)


def sequence_loss_by_example(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            f"There are {len(logits)} logits, {len(targets)} targets and {len(weights)} weights."
        )

    def usual(labels: Any, logits: Any) -> Tensor:
        return tf.nn.sparse_softmax_cross_entropy_with_logits(
            labels=tf.reshape(labels, [-1]), logits=logits
        )

    with tf.name_scope(name, "sequence_loss_by_example", [*logits]):
        loss = softmax_loss_function or usual
        # Before TensorFlow 1.0 the function took the outputs first, under any name.
        is_named = "logits" in inspect.signature(loss).parameters
        losses = [
            loss(labels=y, logits=x) if is_named else loss(x, y)
            for x, y in zip(logits, targets, strict=True)
        ]
        total = tf.add_n([x * weight for x, weight in zip(losses, weights, strict=True)])
        return total / (tf.add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    with tf.name_scope(name, "sequence_loss", [*logits]):
        losses = sequence_loss_by_example(
            logits, targets, weights, average_across_timesteps, softmax_loss_function
        )
        return tf.reduce_mean(losses) if average_across_batch else tf.reduce_sum(losses)


def model_with_buckets(
    encoder_inputs: Any,
    decoder_inputs: Any,
    targets: Any,
    weights: Any,
    buckets: Any,
    seq2seq: Callable[..., Decoded],
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Tensor]]:
    if len(encoder_inputs) < buckets[-1][0] or min(len(targets), len(weights)) < buckets[-1][1]:
        raise ValueError(
            f"The inputs, targets and weights must be as long as the last bucket, {buckets[-1]}."
        )
    loss: Any = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs = []
    losses: list[Tensor] = []
    with tf.name_scope(name, "model_with_buckets"):
        for reading, writing in buckets:
            with tf.variable_scope(tf.get_variable_scope(), reuse=bool(losses)):
                outputs.append(seq2seq(encoder_inputs[:reading], decoder_inputs[:writing])[0])
                losses.append(
                    loss(
                        outputs[-1],
                        targets[:writing],
                        weights[:writing],
                        softmax_loss_function=softmax_loss_function,
                    )
                )
    return outputs, losses


__getattr__ = _missing_names(__name__)
