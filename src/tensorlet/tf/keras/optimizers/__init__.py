"""`tf.keras.optimizers`."""

from typing import Any

from tensorlet import tf

from ..._namespace import missing_names as _missing_names
from ..utils.generic_utils import deserialize_keras_object, serialize_keras_object
from . import schedules
from .base import Optimizer, TFOptimizer
from .rules import SGD, Adadelta, Adagrad, Adam, Adamax, Nadam, RMSprop

sgd, rmsprop, adagrad, adadelta = SGD, RMSprop, Adagrad, Adadelta
adam, adamax, nadam = Adam, Adamax, Nadam
_CLASSES = {k.__name__.lower(): k for k in (SGD, RMSprop, Adagrad, Adadelta, Adam, Adamax, Nadam)}

serialize = serialize_keras_object


def deserialize(config: dict[str, Any], custom_objects: Any = None) -> Optimizer:
    if (name := config["class_name"].lower()) in _CLASSES:
        config = config | {"class_name": name}
    return deserialize_keras_object(config, _CLASSES, custom_objects, "optimizer")


def get(identifier: Any) -> Optimizer:
    if isinstance(identifier, Optimizer):
        return identifier
    if isinstance(identifier, tf.train.Optimizer):
        return TFOptimizer(identifier)
    if isinstance(identifier, str):
        identifier = {"class_name": identifier, "config": {}}
    if not isinstance(identifier, dict):
        raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
    return deserialize(identifier)


__getattr__ = _missing_names(__name__)
