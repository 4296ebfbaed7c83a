"""Turns what users pass into tensors."""

from collections.abc import Callable
from functools import singledispatch
from numbers import Real
from typing import Any

import numpy as np

from . import dtypes, places
from .dtypes import DType, as_dtype
from .tensor import Operand, Tensor
from .tensor_shape import Dimension, TensorShape

# The kinds of Python value that may become each kind of tensor.
_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "O": ""}


@singledispatch
def make_tensor(value: Any, dtype: DType | None, name: str | None) -> Tensor:
    """Ops register how each type becomes a tensor, with `dtype` as a wish."""
    raise TypeError(f"Cannot convert {value!r} to a tensor")


register_conversion: Callable[[type], Callable[[Any], Any]] = make_tensor.register


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    dtype = None if dtype is None else as_dtype(dtype).base_dtype
    preferred_dtype = dtype_hint if preferred_dtype is None else preferred_dtype
    if not isinstance(value, Tensor):
        if dtype is None and preferred_dtype is not None:
            try:
                return make_tensor(value, as_dtype(preferred_dtype).base_dtype, name)
            except (TypeError, ValueError):
                pass
        value = make_tensor(value, dtype, name)
    if dtype is not None and value.dtype.base_dtype is not dtype:
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype "
            f"{value.dtype.name}: {value!r}\n  It comes from {places.described(value.op)}\n"
            "  Convert it with tf.cast."
        )
    return value


def holds_tensor(value: Any) -> bool:
    """Whether `value` is a tensor or variable, or a nested list with one inside."""
    if not isinstance(value, list | tuple):
        return isinstance(value, Operand)
    # Going by type keeps this quick on long lists of numbers.
    kinds = set(map(type, value))
    if not any(issubclass(kind, Operand | list | tuple) for kind in kinds):
        return False
    return any(map(holds_tensor, value))


def as_bytes(text: Any) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes | bytearray):
        return bytes(text)
    raise TypeError(f"Expected string, got {text!r} of type '{type(text).__name__}' instead.")


def string_array(value: Any) -> np.ndarray:
    texts = np.asarray(value, object)
    return np.fromiter(map(as_bytes, texts.flat), object, texts.size).reshape(texts.shape)


def make_array(value: Any, dtype: DType | None = None) -> np.ndarray:
    """A new array with the dtype that TensorFlow gives `value`.

    NumPy's arrays keep their dtype or are cast. Python's numbers become 32-bit, and only widen.
    """
    if isinstance(value, Operand):
        raise TypeError(
            f"Expected numbers or strings, but got the tensor {value.name}, which has no value "
            "until a session runs it. Use the tensor itself."
        )
    from_numpy = isinstance(value, np.ndarray | np.generic) or hasattr(value, "__array__")
    array = np.asarray(value) if from_numpy else _from_python(value, dtype)
    if dtype is dtypes.string or (dtype is None and array.dtype.kind in "OSU"):
        return string_array(value)
    if dtype is None:
        dtype = as_dtype(array.dtype) if from_numpy else _python_dtype(array)
    elif not from_numpy and array.size and array.dtype.kind not in _KINDS[dtype.numpy.kind]:
        raise TypeError(f"Expected {dtype.name}, got {_brief(value)} instead.")
    with np.errstate(all="ignore"):
        return np.array(array, dtype.numpy, order="C")


def _brief(value: Any) -> str:
    return f"{value!r:.80} of type '{type(value).__name__}'"


def _from_python(value: Any, dtype: DType | None) -> np.ndarray:
    if value is None:
        raise ValueError("None values not supported. Does a function lack its `return`?")
    try:
        array = np.array(
            _known_sizes(value) if isinstance(value, TensorShape | Dimension) else value
        )
    except NotImplementedError:
        raise TypeError("List of Tensors when single Tensor expected") from None
    except ValueError:
        raise ValueError(f"Argument must be a dense tensor, but {_brief(value)} is not.") from None
    if array.dtype.kind != "O":
        return array
    if dtype is not None and dtype.is_floating and all(isinstance(x, Real) for x in array.flat):
        return array.astype(np.float64)  # such as 10**20, which fits none of NumPy's integers
    return _from_sizes(value, array)


def _known_sizes(sizes: TensorShape | Dimension) -> Any:
    if not TensorShape(sizes).is_fully_defined():
        raise ValueError(f"Cannot convert a partially known shape to a Tensor: {sizes}")
    return sizes.value if isinstance(sizes, Dimension) else sizes.as_list()


def _from_sizes(value: Any, objects: np.ndarray) -> np.ndarray:
    """NumPy takes a list with a Dimension in it for one of objects."""
    items = [x.value if isinstance(x, Dimension) else x for x in objects.flat]
    if all(isinstance(x, int | np.integer) for x in items):
        array = np.array(items)
        if array.dtype.kind != "O":
            return array.reshape(objects.shape)
    message = f"Failed to convert {_brief(value)} to a tensor."
    if any(x is None for x in items):
        message += "\n  For a size that is not known yet, use tf.shape(x)[i], or -1 in tf.reshape."
    raise TypeError(message)


def _python_dtype(array: np.ndarray) -> DType:
    if array.dtype == np.float64:
        return dtypes.float32
    if array.dtype == np.int64 and (array.astype(np.int32) == array).all():
        return dtypes.int32
    return as_dtype(array.dtype)
