"""The weights that a model and its file need not agree on."""

import warnings
from collections.abc import Collection, Iterator
from typing import Any

from ...layers.lambdas import Lambda


def _nested(layer: Any) -> Iterator[Any]:
    yield layer
    for inner in layer._sublayers():
        yield from _nested(inner)


def beyond_config(model: Any) -> list[Any]:
    """Those of the layers that only an added loss needs, which a config lacks."""
    layers = [layer for x in _nested(model) for layer in getattr(x, "_loss_layers", ())]
    listed = {weight for layer in layers for weight in layer.weights}
    return [weight for weight in model.weights if weight in listed]


def optional(model: Any) -> set[Any]:
    """A file may lack these, and those that a `Lambda` makes."""
    made = [weight for x in _nested(model) if isinstance(x, Lambda) for weight in x.weights]
    return {*beyond_config(model), *made}


def warn_of_absent(weights: Collection[Any]) -> None:
    names = ", ".join(sorted(weight.name for weight in weights))
    message = f"The file lacks {names}, of a Lambda or an added loss. They keep their values."
    warnings.warn(message, stacklevel=5)
