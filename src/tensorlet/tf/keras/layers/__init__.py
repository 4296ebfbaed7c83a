"""`tf.keras.layers`."""

from ..._namespace import missing_names as _missing_names
from ...layers.base import Layer
from ...layers.calls import InputSpec
from ...layers.core import Dense

__getattr__ = _missing_names(
    __name__,
    members={},
)
