"""The names and collections that Slim gives to variables and outputs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tensorlet import tf
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.tensor import Tensor

from .utils import collect_named_outputs

_NAMES = {
    "kernel": "weights",
    "bias": "biases",
    "depthwise_kernel": "depthwise_weights",
    "pointwise_kernel": "pointwise_weights",
}


@contextmanager
def model_scope(scope: Any, default_name: str, reuse: Any, collections: Any) -> Iterator[Any]:
    """A variable scope whose variables get Slim's names and collections."""

    def get(getter: Callable[..., Any], name: str, **options: Any) -> Any:
        prefix, slash, last = name.rpartition("/")
        if last.startswith(("biased", "local_step")):  # a moving average's own bookkeeping
            return getter(name, **options)
        last = _NAMES.get(last, last)
        role = "weights" if last.endswith("_weights") else last
        own = collections.get(role) if isinstance(collections, dict) else collections
        keys = [
            *(options["collections"] or ()),
            *(own or ()),
            GraphKeys.GLOBAL_VARIABLES,
            GraphKeys.MODEL_VARIABLES,
        ]
        return getter(prefix + slash + last, **options | {"collections": keys})

    with tf.variable_scope(scope, default_name, reuse=reuse, custom_getter=get) as opened:
        yield opened


def activated(outputs: Tensor, activation_fn: Any, collections: Any, alias: str) -> Tensor:
    """How every layer with variables ends."""
    if activation_fn:
        outputs = activation_fn(outputs)
    return collect_named_outputs(collections, alias, outputs)


def channel_order(data_format: str | None) -> str:
    return "channels_first" if data_format and data_format.startswith("NC") else "channels_last"
