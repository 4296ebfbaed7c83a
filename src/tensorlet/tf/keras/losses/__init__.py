"""`tf.keras.losses`."""

from typing import Any

from ..._namespace import missing_names as _missing_names
from .. import objects as _objects
from . import functions as _functions
from .classes import Loss, LossFunctionWrapper, Reduction
from .classes import loss_class as _loss_class

_WRAPPED = _functions.CLASSES | {"Huber": _functions.huber_loss, "LogCosh": _functions.logcosh}
_KNOWN = _functions.FUNCTIONS | {name: _loss_class(name, f) for name, f in _WRAPPED.items()}
globals().update(_KNOWN)

serialize = _objects.serialize_keras_object


def deserialize(name: Any, custom_objects: Any = None) -> Any:
    return _objects.deserialize_keras_object(name, _KNOWN, custom_objects, "loss function")


def get(identifier: Any) -> Any:
    return _objects.find(identifier, _KNOWN, "loss function")


__getattr__ = _missing_names(__name__)
