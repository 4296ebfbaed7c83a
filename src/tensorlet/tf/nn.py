"""`tf.nn`."""

from tensorlet.ops.activations import elu, leaky_relu, relu, relu6, selu, softplus, softsign
from tensorlet.ops.cross_entropy import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from tensorlet.ops.dense import bias_add, dropout, xw_plus_b
from tensorlet.ops.elementwise import sigmoid, tanh
from tensorlet.ops.embedding import embedding_lookup
from tensorlet.ops.normalization import batch_normalization, l2_loss, l2_normalize, moments
from tensorlet.ops.softmax import log_softmax, softmax

from ._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__)
