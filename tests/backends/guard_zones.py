"""Puts every buffer of native code against memory that can be neither read nor written.

A page can touch only one end of a buffer, so calls take turns: each buffer at the end of a window
of its own, then at the start, and then scratch memory packed as in production, guarded as a whole.
Compiled code reads the turn when it runs. An access out of bounds ends the process.
"""

import ctypes
import mmap
import sys
from functools import cache
from itertools import count

import numpy as np

from tensorlet.backends.native import assembler, entry, python_api, slots
from tensorlet.backends.native.assembler import INT64, POINTER
from tensorlet.ir import dims

AT_END, AT_START, PACKED = TURNS = range(3)
# Only the pages that are touched take memory. The guard is the last part of each window.
WINDOW, GUARD = 2**25, 2**20
ROOM = WINDOW - GUARD
ARRAY_WINDOWS, SCRATCH_WINDOWS = 256, 768
# As a float it is NaN, so a read of memory that nothing wrote shows in the results.
UNWRITTEN = 0xFF
# The context starts with objects of its own, and the program's arrays follow.
FIRST_ARRAY = len(entry.Context._fields) + len(entry._DTYPES)


class Arena:
    def __init__(self):
        size = GUARD + WINDOW * (ARRAY_WINDOWS + SCRATCH_WINDOWS)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        self.memory = np.frombuffer(mmap.mmap(-1, size, flags, prot=0), np.uint8)
        self.start = self.memory.ctypes.data + GUARD
        protect = ctypes.CDLL(None).mprotect
        protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
        self.windows = []
        for address in range(self.start, self.start + size - GUARD, WINDOW):
            assert protect(address, ROOM, mmap.PROT_READ | mmap.PROT_WRITE) == 0
            self.windows.append(np.frombuffer((ctypes.c_uint8 * ROOM).from_address(address), "u1"))
        self.turn = ctypes.c_int64()
        self.used = 0
        pointer, size = ctypes.c_void_p, ctypes.c_int64
        self.new_result = ctypes.PYFUNCTYPE(
            ctypes.py_object, ctypes.c_int, ctypes.POINTER(size), ctypes.py_object, ctypes.c_int
        )(lambda rank, shape, dtype, _: self.empty(shape[:rank], dtype))
        self.new_scratch = ctypes.PYFUNCTYPE(pointer, size)(self.scratch)

    def empty(self, shape, dtype):
        size = dims.product(shape) * dtype.itemsize
        assert size <= ROOM and self.used < ARRAY_WINDOWS
        start = 0 if self.turn.value == AT_START else ROOM - size
        memory = self.windows[self.used][start : start + size]
        memory[...] = UNWRITTEN
        self.used += 1
        return memory.view(dtype).reshape(shape)

    def copy(self, array):
        """Lists and arrays of objects are left as they are, since no kernel sees their memory."""
        if not isinstance(array, np.ndarray) or array.dtype.hasobject:
            return array
        copy = self.empty(array.shape, array.dtype)
        copy[...] = array
        return copy

    def scratch(self, size):
        window = self.windows[ARRAY_WINDOWS]
        if self.turn.value != PACKED:
            return window.ctypes.data if size <= SCRATCH_WINDOWS * WINDOW else None
        if size > ROOM:
            return None
        window[-size:] = UNWRITTEN
        return window[-size:].ctypes.data


arena = cache(Arena)


def at(code, address):
    return code.pure(f"inttoptr i64 {address} to ptr", POINTER)


def call_back(code, function, *arguments):
    target = at(code, ctypes.cast(function, ctypes.c_void_p).value)
    return code.emit(f"call ptr {target.name}({', '.join(map(str, arguments))})", POINTER)


class Scratch:
    def __init__(self, code, spare):
        self.code = code

    def kept(self):
        """The arena's memory counts as taken already."""
        return self.code.constant(SCRATCH_WINDOWS * WINDOW)

    def take(self, size):
        return call_back(self.code, arena().new_scratch, size)

    def give_back(self):
        """The arena is never freed."""


def install(monkeypatch):
    """Applies to the code that is compiled from now on. Windows has no `mprotect`."""
    if sys.platform == "win32":
        return
    call, offsets, builtin = assembler.Function.call, slots.Slots.offsets, python_api.builtin

    def guarded_call(code, name, dtype, *arguments, lanes=1):
        if name == "PyArray_Empty":
            return call_back(code, arena().new_result, *arguments)
        return call(code, name, dtype, *arguments, lanes=lanes)

    def guarded_offsets(self, read, start=0):
        """Buffers that share a slot still share its window."""
        packed, end = offsets(self, read, start)
        code = read.__self__._code
        turn = at(code, ctypes.addressof(arena().turn)).load(INT64)
        is_packed, is_at_end = turn == PACKED, (turn == AT_END).to(INT64)
        found = {}
        for buffer, slot in self._slots.items():
            gap = is_at_end * (ROOM - dims.evaluate(buffer.bytes, read))
            found[buffer] = is_packed.select(packed[buffer], gap + start + slot * WINDOW)
        return found, is_packed.select(end, code.constant(start + len(self.sizes) * WINDOW))

    def guarded_builtin(address, context):
        calls = count()
        return lambda *fed: guarded_run(builtin, address, context, fed, calls)

    monkeypatch.setattr(assembler.Function, "call", guarded_call)
    monkeypatch.setattr(slots.Slots, "offsets", guarded_offsets)
    monkeypatch.setattr(entry, "Scratch", Scratch)
    monkeypatch.setattr(python_api, "builtin", guarded_builtin)


def guarded_run(builtin, address, context, fed, turns):
    """Runs on copies in the arena, and copies back what changed."""
    memory = arena()
    memory.turn.value, memory.used = next(turns) % len(TURNS), 0
    bound = [memory.copy(x) for x in context[FIRST_ARRAY:]]
    given = [memory.copy(x) for x in fed]
    try:
        results = builtin(address, (*context[:FIRST_ARRAY], *bound))(*given)
    finally:
        for array, copy in zip(context[FIRST_ARRAY:], bound, strict=True):
            if array.tobytes() != copy.tobytes():
                array[...] = copy
    for array, copy in zip(fed, given, strict=True):
        assert copy is array or array.tobytes() == copy.tobytes(), "a fed array was written"
    if results is NotImplemented:
        return results
    return [x.copy() if isinstance(x, np.ndarray) else x for x in results]
