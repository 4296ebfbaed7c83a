"""`tf.keras.preprocessing`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__, ["image", "sequence", "text"])
