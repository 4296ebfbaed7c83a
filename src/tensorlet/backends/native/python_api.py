"""What generated code needs to know of CPython and NumPy: functions, and where fields lie."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .assembler import INT32, POINTER, Module, Reg

_PYTHON_FUNCTIONS = (
    "PyErr_CheckSignals",
    "PyErr_Clear",
    "PyErr_Fetch",
    "PyErr_NoMemory",
    "PyErr_Restore",
    "PyEval_RestoreThread",
    "PyEval_SaveThread",
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyList_New",
    "PyList_SetItem",
    "PyLong_FromLongLong",
    "PyLong_FromVoidPtr",
    "PyMem_RawFree",
    "PyMem_RawMalloc",
    "PyObject_Call",
    "PyObject_CallNoArgs",
    "PyObject_CallOneArg",
    "PyThread_acquire_lock",
    "PyThread_allocate_lock",
    "PyThread_release_lock",
    "PyThread_start_new_thread",
    "Py_DecRef",
    "Py_IncRef",
)
# Positions in NumPy's table of C functions, which never change.
_NUMPY_NAMES = {
    "PyArray_FromAny": 69,
    "PyArray_Return": 76,
    "PyArray_Empty": 184,
}
_WORD = 8
_HEADER_WORDS = object.__basicsize__ // _WORD
_ARRAY_FIELDS = ("data", "rank", "shape", "strides", "base", "dtype", "flags")
_CONTIGUOUS_AND_ALIGNED, _FORCE_CAST = 0x101, 0x10
_METH_FASTCALL = 0x80
# Those of C's `clock`.
TICKS_PER_SECOND = 1000 if sys.platform == "win32" else 1_000_000


def addresses() -> dict[str, int]:
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    table = ctypes.cast(get_pointer(capsule, None), ctypes.POINTER(ctypes.c_size_t))
    found = {name: table[position] for name, position in _NUMPY_NAMES.items()}
    for name in _PYTHON_FUNCTIONS:
        found[name] = ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
    if sys.platform == "win32":
        give_way = ctypes.windll.kernel32.SwitchToThread
        clock = ctypes.cdll.ucrtbase.clock
    else:
        give_way, clock = ctypes.CDLL(None).sched_yield, ctypes.CDLL(None).clock
    found["give_way"] = ctypes.cast(give_way, ctypes.c_void_p).value
    found["clock"] = ctypes.cast(clock, ctypes.c_void_p).value
    return found


def array_field(array: Reg, name: str) -> Reg:
    pointer = array.offset(_HEADER_WORDS + _ARRAY_FIELDS.index(name), POINTER)
    return pointer.load(INT32 if name in ("rank", "flags") else POINTER)


def tuple_item(items: Reg, position: int) -> Reg:
    return items.offset(tuple.__basicsize__ // _WORD + position, POINTER).load(POINTER)


def define_as_array(module: Module) -> None:
    """`as_array(object, ndarray, dtype, rank)` returns a new reference to such an array, dense.

    If there can be none it returns null, and leaves it to Python code to find the reason.
    """
    code = module.function()
    value, array_type, dtype = (code.parameter(POINTER) for _ in range(3))
    rank = code.parameter(INT32)
    convert, found, refuse = code.label(), code.label(), code.label()
    code.jump_if(value.offset(_HEADER_WORDS - 1, POINTER).load(POINTER) != array_type, convert)
    flags = array_field(value, "flags") & _CONTIGUOUS_AND_ALIGNED
    code.jump_if(
        (array_field(value, "dtype") != dtype) | (flags != _CONTIGUOUS_AND_ALIGNED), convert
    )
    code.jump_if(array_field(value, "rank") != rank, refuse)
    code.call("Py_IncRef", None, value)
    code.line(f"ret {value}")

    code.start(convert)
    code.call("Py_IncRef", None, dtype)
    zero, null = code.constant(0, INT32), code.constant(None, POINTER)
    wanted = code.constant(_CONTIGUOUS_AND_ALIGNED | _FORCE_CAST, INT32)
    array = code.call("PyArray_FromAny", POINTER, value, dtype, zero, zero, wanted, null)
    code.jump_if(array == null, refuse)
    code.jump_if(array_field(array, "rank") == rank, found)
    code.call("Py_DecRef", None, array)
    code.jump(refuse)
    code.start(found)
    code.line(f"ret {array}")
    code.start(refuse)
    code.call("PyErr_Clear", None)
    code.line("ret ptr null")
    module.define(code, "ptr", "as_array")


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_char_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def builtin(address: int, context: tuple[Any, ...]) -> Callable[..., Any]:
    """A Python function that calls `address(context, arguments, count)`, and keeps `context` alive.

    Calling it costs a small fraction of a call through ctypes.
    """
    # A function reads its definition until it lets go of its context. The collector may empty a
    # ctypes object before that, but never a tuple or bytes.
    name = b"compiled_plan"
    definition = bytes(_MethodDef(name, address, _METH_FASTCALL, None))
    return _new_function(definition, (*context, name, definition), None)
