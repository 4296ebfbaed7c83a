"""`tf.contrib.util`."""

from tensorlet.graph.constants import constant_value

from .._namespace import missing_names as _missing_names
from ..tensor_protos import make_ndarray, make_tensor_proto

__getattr__ = _missing_names(__name__)
