"""Puts back names that Python and NumPy have dropped. A name that exists is never replaced."""

import builtins
import io
import math
import time
from types import ModuleType
from typing import IO, Any

import numpy as np


class _FileType(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, io.IOBase)

    def __call__(
        cls, name: Any, mode: str = "r", buffering: int = -1, *args: Any, **kwargs: Any
    ) -> IO[Any]:
        # "U" asked for universal newlines, which are now the default.
        mode = mode.replace("U", "") or "r"
        if buffering == 0 and "b" not in mode and not (args or kwargs):
            file = io.TextIOWrapper(io.FileIO(name, mode.replace("t", "")), write_through=True)
            vars(file)["mode"] = mode
            return file
        return open(name, mode, buffering, *args, **kwargs)


class File(metaclass=_FileType):
    """Python 2's `file`: both a way to open one, and a type to test against."""


def _asfarray(a: Any, dtype: Any = np.float64) -> np.ndarray:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def _asscalar(a: np.ndarray) -> Any:
    return a.item()


def _in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False) -> np.ndarray:
    return np.isin(ar1, ar2, assume_unique, invert).ravel()


_NUMPY_BUILTINS = {
    "complex": complex,
    "float": float,
    "int": int,
    "object": object,
    "str": str,
    "unicode": str,
}

_NUMPY_EXPORTS = {
    "Inf": np.inf,
    "Infinity": np.inf,
    "NAN": np.nan,
    "NINF": -np.inf,
    "NaN": np.nan,
    "PINF": np.inf,
    "alltrue": np.all,
    "asfarray": _asfarray,
    "asscalar": _asscalar,
    "bool8": np.bool_,
    "complex_": np.complex128,
    "cumproduct": np.cumprod,
    "float_": np.float64,
    "in1d": _in1d,
    "infty": np.inf,
    "mat": np.asmatrix,
    "math": math,
    "product": np.prod,
    "round_": np.round,
    "row_stack": np.vstack,
    "sometrue": np.any,
    "string_": np.bytes_,
    "trapz": np.trapezoid,
    "unicode_": np.str_,
}

# NumPy 2 lets `from numpy import *` hide these builtins, and `min(5, 0)` then gives 5.
_NOT_EXPORTED = {"abs", "bool", "max", "min", "pow", "round"}


def _add(module: ModuleType, names: dict[str, Any]) -> None:
    for name, value in names.items():
        vars(module).setdefault(name, value)


def restore() -> None:
    _add(builtins, {"xrange": range, "file": File})
    _add(time, {"clock": time.perf_counter})
    _add(np, _NUMPY_BUILTINS | _NUMPY_EXPORTS)
    np.__all__[:] = sorted({*np.__all__, *_NUMPY_EXPORTS} - _NOT_EXPORTED)
    # Scalars print as `0.5`, not `np.float32(0.5)`.
    np.set_printoptions(legacy="1.25")
