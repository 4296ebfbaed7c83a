"""`tf.contrib.layers`."""

from ..._namespace import missing_names as _missing_names
from .priors import *

__getattr__ = _missing_names(
    __name__,
    ["utils"],
    members={
        "functions": """avg_pool2d bias_add conv1d conv2d conv2d_transpose=convolution2d_transpose
            conv3d convolution convolution1d=conv1d convolution2d=conv2d convolution2d_transpose
            convolution3d=conv3d dropout embed_sequence flatten fully_connected linear max_pool2d
            one_hot_encoding relu repeat separable_conv2d=separable_convolution2d
            separable_convolution2d softmax stack""",
        "normalization": "batch_norm group_norm instance_norm layer_norm",
        "tensorlet.tf.contrib.training.steps": "optimize_loss",
        "tensorlet.tf.nn.sparse_lookups": "safe_embedding_lookup_sparse",
    },
    views=["python"],
)
