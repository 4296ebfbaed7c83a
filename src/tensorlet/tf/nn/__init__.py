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

from .._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    ["rnn_cell"],
    members={
        "formulas": "batch_norm_with_global_normalization crelu log_poisson_loss relu_layer swish",
        "sparse_lookups": "embedding_lookup_sparse safe_embedding_lookup_sparse",
        "statistics": "normalize_moments sufficient_statistics weighted_moments zero_fraction",
        "recurrence": """bidirectional_dynamic_rnn bidirectional_rnn=static_bidirectional_rnn
            dynamic_rnn raw_rnn rnn=static_rnn static_bidirectional_rnn static_rnn""",
        "ctc": "ctc_beam_search_decoder ctc_greedy_decoder ctc_loss",
        "sampled": "nce_loss sampled_softmax_loss",
        "tensorlet.ops.candidates": """fixed_unigram_candidate_sampler
            log_uniform_candidate_sampler uniform_candidate_sampler""",
        "tensorlet.ops.fused_batch_norm": "fused_batch_norm",
        "tensorlet.ops.sorting": "in_top_k top_k",
        "tensorlet.ops.spatial.convolution": """atrous_conv2d atrous_conv2d_transpose conv1d
            conv1d_transpose conv2d conv2d_backprop_filter conv2d_backprop_input conv2d_transpose
            conv3d conv3d_transpose convolution deconv2d=conv2d_transpose depthwise_conv2d
            depthwise_conv2d_native separable_conv2d""",
        "tensorlet.ops.spatial.pooling": """avg_pool avg_pool1d avg_pool2d avg_pool3d avg_pool_v2
            max_pool max_pool1d max_pool2d max_pool3d max_pool_v2 max_pool_with_argmax pool""",
        "tensorlet.ops.spatial.rearranging": "depth_to_space space_to_batch space_to_depth",
        "tensorlet.ops.spatial.response": "local_response_normalization "
        "lrn=local_response_normalization",
        "tensorlet.tf.contrib": "seq2seq=legacy_seq2seq",
    },
)
