"""`tf.keras`."""

from .._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__, ["activations", "constraints", "initializers", "layers", "regularizers"]
)
