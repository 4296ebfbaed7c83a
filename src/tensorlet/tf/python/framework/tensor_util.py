"""The internal names of functions on constant tensors."""

from tensorlet.graph.constants import constant_value
from tensorlet.tf.tensor_protos import make_ndarray as MakeNdarray
from tensorlet.tf.tensor_protos import make_tensor_proto

__all__ = ["MakeNdarray", "constant_value", "make_tensor_proto"]
