"""Arrays, to and from the TensorProto messages that TensorFlow Serving's clients send."""

from typing import Any

import numpy as np

from tensorlet.formats import messages, tensors
from tensorlet.graph import errors, exporting
from tensorlet.ops import sources

__all__ = ["make_ndarray", "make_tensor_proto"]


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> messages.Message:
    errors.reject("make_tensor_proto", allow_broadcast=allow_broadcast)
    if isinstance(values, messages.TensorProto):
        return values
    return exporting.tensor_proto(sources.constant_array(values, dtype, shape, verify_shape))


def make_ndarray(tensor: messages.Message) -> np.ndarray:
    return tensors.to_array(tensor).copy()
