"""The classes and functions of `tf.layers`.

A kernel has no initializer of its own here, so that its variable scope's applies.
"""

from collections.abc import Callable
from typing import Any

from tensorlet.graph.tensor import Tensor

from . import convolutional, core, noise, normalization, pooling, reshaping
from .calls import InputSpec
from .scoped import ScopedLayer

Layer = ScopedLayer


def _scoped(layer: type, without: tuple[str, ...] = (), **defaults: Any) -> Any:
    arguments = tuple(name for name in layer.arguments if name not in without)  # type: ignore[attr-defined]
    for kernel in "kernel", "depthwise", "pointwise":
        if f"{kernel}_initializer" in arguments:
            defaults[f"{kernel}_initializer"] = None
    if "data_format" in arguments:
        defaults["data_format"] = "channels_last"
    members = {"__module__": __name__, "arguments": arguments} | defaults
    return type(layer.__name__, (layer, ScopedLayer), members)


Dense = _scoped(core.Dense)
Conv1D = Convolution1D = _scoped(convolutional.Conv1D)
Conv2D = Convolution2D = _scoped(convolutional.Conv2D)
Conv3D = Convolution3D = _scoped(convolutional.Conv3D)
Conv2DTranspose = _scoped(convolutional.Conv2DTranspose, ("output_padding", "dilation_rate"))
Conv3DTranspose = _scoped(convolutional.Conv3DTranspose, ("output_padding",))
SeparableConv1D = _scoped(convolutional.SeparableConv1D)
SeparableConv2D = _scoped(convolutional.SeparableConv2D)
MaxPooling1D = _scoped(pooling.MaxPooling1D)
MaxPooling2D = _scoped(pooling.MaxPooling2D)
MaxPooling3D = _scoped(pooling.MaxPooling3D)
AveragePooling1D = _scoped(pooling.AveragePooling1D)
AveragePooling2D = _scoped(pooling.AveragePooling2D)
AveragePooling3D = _scoped(pooling.AveragePooling3D)
Flatten = _scoped(reshaping.Flatten)


class Dropout(noise.Dropout, ScopedLayer):
    rate = 0.5

    def call(self, inputs: Any, training: Any = False) -> Tensor:
        return super().call(inputs, training)


class BatchNormalization(normalization.BatchNormalization, ScopedLayer):
    def call(self, inputs: Any, training: Any = False) -> Tensor:
        return super().call(inputs, training)


def _function(layer: Any, *more: str) -> Callable[..., Tensor]:
    """Makes a layer and calls it. The `more` arguments follow the layer's own."""
    own = layer.arguments
    names = (*own[: own.index("renorm")], *more) if "renorm" in own else (*own, *more)

    def apply(inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        if len(args) > len(names):
            raise TypeError(f"{layer.__name__} takes only these by position: {', '.join(names)}.")
        options = dict(**dict(zip(names, args, strict=False)), **kwargs)
        call = {"training": options.pop("training", False)} if "training" in names else {}
        if "reuse" in names:
            options |= {"_scope": options.get("name"), "_reuse": options.pop("reuse", None)}
        return layer(**options)(inputs, **call)

    return apply


_WEIGHTED = "trainable", "name", "reuse"

dense = _function(Dense, *_WEIGHTED)
conv1d = _function(Conv1D, *_WEIGHTED)
conv2d = _function(Conv2D, *_WEIGHTED)
conv3d = _function(Conv3D, *_WEIGHTED)
conv2d_transpose = _function(Conv2DTranspose, *_WEIGHTED)
conv3d_transpose = _function(Conv3DTranspose, *_WEIGHTED)
separable_conv1d = _function(SeparableConv1D, *_WEIGHTED)
separable_conv2d = _function(SeparableConv2D, *_WEIGHTED)
batch_normalization = _function(BatchNormalization, "training", *_WEIGHTED)
dropout = _function(Dropout, "training", "name")
max_pooling1d = _function(MaxPooling1D, "name")
max_pooling2d = _function(MaxPooling2D, "name")
max_pooling3d = _function(MaxPooling3D, "name")
average_pooling1d = _function(AveragePooling1D, "name")
average_pooling2d = _function(AveragePooling2D, "name")
average_pooling3d = _function(AveragePooling3D, "name")


def flatten(inputs: Any, name: str | None = None, data_format: str = "channels_last") -> Tensor:
    return Flatten(data_format, name=name)(inputs)
