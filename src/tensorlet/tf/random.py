"""`tf.random`."""

from tensorlet.graph.seeds import get_seed, set_random_seed
from tensorlet.ops.random import random_normal as normal
from tensorlet.ops.random import random_shuffle as shuffle
from tensorlet.ops.random import random_uniform as uniform
from tensorlet.ops.random import truncated_normal

from ._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    members={
        "tensorlet.ops.sampling": "categorical gamma=random_gamma multinomial",
        "tensorlet.ops.candidates": """fixed_unigram_candidate_sampler
            log_uniform_candidate_sampler uniform_candidate_sampler""",
    },
)
