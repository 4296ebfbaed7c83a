"""`tf.contrib.seq2seq`."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor

from ..._namespace import missing_names as _missing_names
from ...conversion import size_of
from .attention import AttentionWrapper, AttentionWrapperState, BahdanauAttention, LuongAttention
from .beams import (
    BeamSearchDecoder,
    BeamSearchDecoderOutput,
    BeamSearchDecoderState,
    FinalBeamSearchDecoderOutput,
    gather_tree,
)
from .decoding import (
    BasicDecoder,
    BasicDecoderOutput,
    CustomHelper,
    Decoder,
    GreedyEmbeddingHelper,
    Helper,
    InferenceHelper,
    SampleEmbeddingHelper,
    ScheduledEmbeddingTrainingHelper,
    TrainingHelper,
    dynamic_decode,
)


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Tensor:
    averaged = [
        axis
        for axis, wanted in enumerate([average_across_batch, average_across_timesteps])
        if wanted
    ]
    summed = [axis for axis, wanted in enumerate([sum_over_batch, sum_over_timesteps]) if wanted]
    if averaged and summed:
        raise ValueError("sequence_loss can average or sum, but not both.")
    with tf.name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits, weights = tf.convert_to_tensor(logits), tf.convert_to_tensor(weights)
        logits.shape.assert_has_rank(3)
        loss = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
        flat = loss(
            labels=tf.reshape(targets, [-1]), logits=tf.reshape(logits, [-1, tf.shape(logits)[2]])
        )
        losses = tf.reshape(flat, tf.shape(weights)) * weights
        if not averaged and not summed:
            return losses
        counted = weights if averaged else tf.cast(tf.not_equal(weights, 0), weights.dtype)
        return tf.div_no_nan(*(tf.reduce_sum(x, averaged or summed) for x in (losses, counted)))


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    def tiled(value: Any) -> Any:
        x = tf.convert_to_tensor(value)
        return tf.gather(x, tf.range(size_of(x, 0) * multiplier) // multiplier)

    with tf.name_scope(name, "tile_batch", nest.flatten(t)):
        return nest.map_structure(tiled, t)


__getattr__ = _missing_names(__name__)
