"""Element types."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

_REF_OFFSET = 100
_by_key: dict[Any, DType] = {}


class DType:
    """There is one object for each type. A `_ref` type is that of a mutable variable."""

    def __init__(self, name: str, enum: int, numpy: Any, base: DType | None = None) -> None:
        self.name = name
        self.as_datatype_enum = enum
        self.numpy = np.dtype(numpy)
        self.base_dtype: DType = base or self
        self.as_ref: DType = self if base else DType(f"{name}_ref", enum + _REF_OFFSET, numpy, self)
        _by_key[name] = _by_key[enum] = self
        if base is None:
            _by_key.setdefault(self.numpy, self)

    @property
    def is_ref(self) -> builtins.bool:
        return self.base_dtype is not self

    @property
    def as_numpy_dtype(self) -> type:
        return object if self.numpy.kind == "O" else self.numpy.type

    @property
    def is_floating(self) -> builtins.bool:
        return self.numpy.kind == "f"

    @property
    def is_integer(self) -> builtins.bool:
        return self.numpy.kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self.numpy.kind == "u"

    @property
    def is_bool(self) -> builtins.bool:
        return self.numpy.kind == "b"

    @property
    def is_complex(self) -> builtins.bool:
        return self.numpy.kind == "c"

    @property
    def real_dtype(self) -> DType:
        return self

    @property
    def size(self) -> int:
        return self.numpy.itemsize

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def _limits(self) -> Any:
        if not (self.is_floating or self.is_integer):
            raise TypeError(f"Cannot find the limits of {self.name}.")
        return np.finfo(self.numpy) if self.is_floating else np.iinfo(self.numpy)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"


float32 = DType("float32", 1, np.float32)
float64 = DType("float64", 2, np.float64)
int32 = DType("int32", 3, np.int32)
uint8 = DType("uint8", 4, np.uint8)
int16 = DType("int16", 5, np.int16)
int8 = DType("int8", 6, np.int8)
string = DType("string", 7, object)  # the elements are bytes
int64 = DType("int64", 9, np.int64)
bool = DType("bool", 10, np.bool_)
uint16 = DType("uint16", 17, np.uint16)
float16 = DType("float16", 19, np.float16)
resource = DType("resource", 20, object)  # the one element is a session's queue, reader or the like
uint32 = DType("uint32", 22, np.uint32)
uint64 = DType("uint64", 23, np.uint64)

_by_key.update({"half": float16, "float": float32, "double": float64, float: float32})

FLOATS = (float16, float32, float64)
INDICES = (int32, int64)
INTEGERS = (uint8, int8, uint16, int16, int32, int64, uint32, uint64)
SIGNED = FLOATS + INDICES
NUMBERS = FLOATS + INTEGERS
# Most of TensorFlow's arithmetic lacks the wide unsigned integers.
ARITHMETIC = (*SIGNED, uint8, int8, uint16, int16)


def as_dtype(value: Any) -> DType:
    """Takes a DType, its name or number, or a NumPy type."""
    if isinstance(value, DType):
        return value
    key = value
    if isinstance(value, type) and (
        issubclass(value, np.generic) or value in (builtins.bool, object)
    ):
        key = np.dtype(value)
    if isinstance(key, np.dtype):
        if key.kind in "SU":
            return string
        key = key.newbyteorder("=")
    if isinstance(key, str | int | type | np.dtype) and key in _by_key:
        return _by_key[key]
    if isinstance(key, np.dtype) and key.kind == "c":
        raise TypeError("Tensorlet does not implement complex numbers.")
    raise TypeError(f"Cannot convert value {value!r} to a TensorFlow DType.")
