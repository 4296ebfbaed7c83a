"""`tf.keras.activations`."""

from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import activations, arithmetic, clipping, elementwise, reductions, sources
from tensorlet.ops import softmax as softmaxes

from .. import where
from .._namespace import missing_names as _missing_names
from . import objects


def linear(x: Any) -> Any:
    return x


def relu(x: Any, alpha: float = 0.0, max_value: Any = None, threshold: float = 0) -> Tensor:
    x = convert_to_tensor(x)
    if alpha and max_value is None and not threshold:
        return activations.leaky_relu(x, alpha)
    below = activations.relu(-x + threshold if threshold else -x) if alpha else None
    if threshold:
        y = x * elementwise.cast(arithmetic.greater(x, threshold), x.dtype)
    elif max_value == 6:
        y = activations.relu6(x)
        max_value = None
    else:
        y = activations.relu(x)
    if max_value is not None:
        top = sources.constant(max_value, x.dtype)
        y = clipping.clip_by_value(y, sources.constant(0, x.dtype), top)
    return y if below is None else y - sources.constant(alpha, x.dtype) * below


def elu(x: Any, alpha: float = 1.0) -> Tensor:
    y = activations.elu(x)
    return y if alpha == 1 else where(x > 0, y, alpha * y)


def softmax(x: Any, axis: int = -1) -> Tensor:
    x = convert_to_tensor(x)
    if x.static_rank is None or x.static_rank < 2:
        raise ValueError(f"The softmax activation needs a tensor of rank 2 or more, not {x}.")
    if x.static_rank == 2:
        return softmaxes.softmax(x)
    powers = elementwise.exp(x - reductions.reduce_max(x, axis, keepdims=True))
    return powers / reductions.reduce_sum(powers, axis, keepdims=True)


def hard_sigmoid(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    slope, middle = sources.constant(0.2, x.dtype), sources.constant(0.5, x.dtype)
    return clipping.clip_by_value(arithmetic.add(arithmetic.multiply(x, slope), middle), 0.0, 1.0)


def exponential(x: Any) -> Tensor:
    return elementwise.exp(x)


def selu(x: Any) -> Tensor:
    return activations.selu(x)


def sigmoid(x: Any) -> Tensor:
    return elementwise.sigmoid(x)


def softplus(x: Any) -> Tensor:
    return activations.softplus(x)


def softsign(x: Any) -> Tensor:
    return activations.softsign(x)


def tanh(x: Any) -> Tensor:
    return elementwise.tanh(x)


def serialize(activation: Any) -> Any:
    return objects.serialize_keras_object(activation)


def deserialize(name: Any, custom_objects: Any = None) -> Any:
    return objects.deserialize_keras_object(name, globals(), custom_objects, "activation function")


def get(identifier: Any) -> Any:
    if identifier is None:
        return linear
    return objects.find(identifier, globals(), "activation function")


__getattr__ = _missing_names(__name__)
