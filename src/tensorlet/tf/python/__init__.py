"""The parts of TensorFlow's internal package that programs import by name."""

from .._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__, ["framework", "platform", "pywrap_tensorflow", "saved_model", "util"]
)
