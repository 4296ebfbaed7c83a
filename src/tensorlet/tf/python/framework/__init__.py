"""`tensorflow.python.framework`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__, ["graph_util", "tensor_util"])
