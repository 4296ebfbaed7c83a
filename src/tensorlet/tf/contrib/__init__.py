"""`tf.contrib`."""

from .._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    [
        "crf",
        "framework",
        "layers",
        "learn",
        "legacy_seq2seq",
        "losses",
        "metrics",
        "opt",
        "rnn",
        "seq2seq",
        "slim",
        "training",
        "util",
    ],
    members={
        "tensorlet.tf": "distributions keras lookup",
        "tensorlet.tf.data": "data=experimental",
    },
    views=["tensorboard"],
)
