"""Arrays and shapes, to and from their messages. Strings are object arrays of bytes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import messages
from .errors import Corrupt

# For each DataType: NumPy's type, and the field of a TensorProto that lists such values.
_TYPES: dict[int, tuple[np.dtype, str]] = {
    number: (np.dtype(kind), field)
    for number, kind, field in [
        (1, "float32", "float_val"),
        (2, "float64", "double_val"),
        (3, "int32", "int_val"),
        (4, "uint8", "int_val"),
        (5, "int16", "int_val"),
        (6, "int8", "int_val"),
        (7, "object", "string_val"),
        (8, "complex64", "scomplex_val"),
        (9, "int64", "int64_val"),
        (10, "bool", "bool_val"),
        (17, "uint16", "int_val"),
        (18, "complex128", "dcomplex_val"),
        (19, "float16", "half_val"),
        (22, "uint32", "uint32_val"),
        (23, "uint64", "uint64_val"),
    ]
}
_NUMBERS = {dtype: number for number, (dtype, _) in _TYPES.items()}
_MOST_AXES = 64  # NumPy's limit
# A list of values may stop early, and its last one then fills the shape. This bounds that.
_MOST_FILLED_BYTES = 2**31


def numpy_type(number: int) -> np.dtype:
    """Takes a DataType. Raises TypeError for one that NumPy lacks, such as bfloat16."""
    if number not in _TYPES:
        raise TypeError(f"Tensorlet does not implement the element type {type_name(number)}.")
    return _TYPES[number][0]


def type_number(dtype: np.dtype) -> int:
    return _NUMBERS[dtype]


def type_name(number: int) -> str:
    """A DataType's name, such as DT_FLOAT."""
    names = messages.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
    return names[number].name if number in names else f"number {number}"


def shape_proto(shape: Sequence[int | None] | None) -> messages.Message:
    if shape is None:
        return messages.TensorShapeProto(unknown_rank=True)
    return messages.TensorShapeProto(dim=[{"size": -1 if n is None else n} for n in shape])


def static_shape(proto: messages.Message) -> tuple[int | None, ...] | None:
    """None stands for what is not known."""
    if proto.unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in proto.dim)


def array_shape(proto: messages.Message) -> tuple[int, ...]:
    """The shape of something stored, which is known in full."""
    shape = tuple(dim.size for dim in proto.dim)
    if proto.unknown_rank or len(shape) > _MOST_AXES or any(size < 0 for size in shape):
        raise Corrupt("a tensor's shape is not valid")
    if math.prod(filter(None, shape)) >= 2**56:
        raise Corrupt(f"no tensor can have the shape {list(shape)}")
    return shape


def to_proto(array: np.ndarray) -> messages.Message:
    """As in TensorFlow, a single number is listed, and more are packed as bytes."""
    shape = shape_proto(array.shape)
    proto = messages.TensorProto(dtype=type_number(array.dtype), tensor_shape=shape)
    if array.size > 1 and array.dtype.kind != "O":
        proto.tensor_content = array.tobytes()
    else:
        list_values(proto, array)
    return proto


def list_values(proto: messages.Message, array: np.ndarray) -> None:
    field = getattr(proto, _TYPES[type_number(array.dtype)][1])
    field.extend(array.ravel().view(_listed(array.dtype)).tolist())


def listed_values(proto: messages.Message, number: int) -> np.ndarray:
    """The values that a TensorProto lists for this DataType, as a vector."""
    dtype = numpy_type(number)
    values: Any = getattr(proto, _TYPES[number][1])
    if dtype.kind == "O":
        return np.array(list(values), object)
    if dtype.kind == "c" and len(values) % 2:
        raise Corrupt("a complex number lacks its imaginary part")
    # Narrow integers are listed as int32.
    wide = np.int32 if dtype.itemsize < 4 else _listed(dtype)
    return np.array(values, wide).astype(_listed(dtype), copy=False).view(dtype)


def to_array(proto: messages.Message) -> np.ndarray:
    """The array may be read-only. One value that fills a shape takes no memory."""
    dtype = numpy_type(proto.dtype)
    shape = array_shape(proto.tensor_shape)
    count, content = math.prod(shape), proto.tensor_content
    if content:
        if dtype.kind == "O" or len(content) != count * dtype.itemsize:
            raise Corrupt(f"{len(content)} bytes are not a {dtype} tensor of shape {list(shape)}")
        return canonical(np.frombuffer(content, dtype).reshape(shape))
    values = listed_values(proto, proto.dtype)
    if len(values) == count:
        return values.reshape(shape)
    if len(values) > count or count * dtype.itemsize > _MOST_FILLED_BYTES:
        raise Corrupt(f"{len(values)} values are not a tensor of shape {list(shape)}")
    if len(values) > 1:
        return np.pad(values, (0, count - len(values)), "edge").reshape(shape)
    default = b"" if dtype.kind == "O" else 0
    return np.broadcast_to(np.array(values[0] if len(values) else default, dtype), shape)


def canonical(array: np.ndarray) -> np.ndarray:
    """Compiled code takes a bool to be 0 or 1, whatever byte a file had for it."""
    return np.asarray(array.view(np.uint8) != 0) if array.dtype.kind == "b" else array


def _listed(dtype: np.dtype) -> np.dtype:
    """Half floats are listed as their bits, and complex numbers as pairs."""
    if dtype == np.float16:
        return np.dtype(np.uint16)
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype
