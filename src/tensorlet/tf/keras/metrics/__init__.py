"""`tf.keras.metrics`."""

from typing import Any

from ..._namespace import missing_names as _missing_names
from .. import objects as _objects
from ..losses import functions as _losses
from . import functions as _functions
from .classes import Mean, MeanMetricWrapper, Metric, Precision, Recall, RootMeanSquaredError, Sum
from .classes import metric_class as _metric_class

_WRAPPED = _losses.CLASSES | _functions.CLASSES | {"LogCoshError": _losses.logcosh}
_KNOWN = (
    _losses.FUNCTIONS
    | {x.__name__: x for x in _functions.CLASSES.values()}
    | {x.__name__: x for x in (Mean, Precision, Recall, RootMeanSquaredError, Sum)}
    | {name: _metric_class(name, function) for name, function in _WRAPPED.items()}
)
globals().update(_KNOWN)

serialize = _objects.serialize_keras_object


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    return _objects.deserialize_keras_object(config, _KNOWN, custom_objects, "metric function")


def get(identifier: Any) -> Any:
    return _objects.find(identifier, _KNOWN, "metric function")


__getattr__ = _missing_names(__name__)
