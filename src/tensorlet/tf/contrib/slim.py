"""`tf.contrib.slim`: the layers, the framework and the training loop under one name."""

import math
from types import SimpleNamespace
from typing import Any

from .._namespace import missing_names as _missing_names
from .._namespace import public_names as _public_names
from . import framework as _framework
from . import layers
from .layers import utils
from .training.steps import create_train_op, train


def _analyze_vars(variables: Any, print_info: bool = False) -> tuple[int, int]:
    sizes = [math.prod(v.shape.as_list()) for v in variables]
    lengths = [size * v.dtype.size for size, v in zip(sizes, variables, strict=True)]
    if print_info:
        print("---------", "Variables: name (type shape) [size]", "---------", sep="\n")
        for v, size, length in zip(variables, sizes, lengths, strict=True):
            print(
                v.name,
                f"({v.dtype.name} {'x'.join(map(str, v.shape))})",
                f"[{size}, bytes: {length}]",
            )
        print(f"Total size of variables: {sum(sizes)}\nTotal bytes of variables: {sum(lengths)}")
    return sum(sizes), sum(lengths)


model_analyzer = SimpleNamespace(analyze_vars=_analyze_vars)
learning = SimpleNamespace(create_train_op=create_train_op, train=train)
initializers = regularizers = layers

__getattr__ = _missing_names(
    __name__,
    members={
        **{module.__name__: " ".join(_public_names(module)) for module in (_framework, layers)},
        "tensorlet.tf.contrib": "losses metrics",
    },
)
