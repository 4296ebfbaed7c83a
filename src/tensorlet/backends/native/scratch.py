"""Lends a call its scratch memory, and keeps one block for the next call.

A large block that is freed goes back to the system, and faulting its pages in again can take longer
than the step itself. Taking and giving back both happen under the GIL.
"""

import numpy as np

from .assembler import INT64, POINTER, Function, Reg
from .python_api import array_field

# The address and the size of the block that no call is using, for all programs.
SPARE = np.zeros(2, np.int64)
_MOST_KEPT = 2**29


class Scratch:
    def __init__(self, code: Function, spare: Reg) -> None:
        """`spare` is the array `SPARE`."""
        self._code = code
        self._null = code.constant(None, POINTER)
        self._spare = array_field(spare, "data")
        self._spare_size = self._spare.offset(1, INT64)
        self._block, self._size = code.local(POINTER), code.local(INT64)
        self._block.store(self._null)

    def kept(self) -> Reg:
        """The bytes that `take` will use again, or free."""
        return self._spare_size.load(INT64)

    def take(self, size: Reg) -> Reg:
        """Null if there is not that much memory."""
        code = self._code
        self._block.store(self._spare.load(POINTER))
        self._size.store(self._spare_size.load(INT64))
        self._spare.store(self._null)
        self._spare_size.store(code.constant(0))
        with code.when(self._size.load(INT64) < size):
            code.call("PyMem_RawFree", None, self._block.load(POINTER))
            self._block.store(code.call("PyMem_RawMalloc", POINTER, size))
            self._size.store(size)
        return self._block.load(POINTER)

    def give_back(self) -> None:
        code, block = self._code, self._block.load(POINTER)
        with code.when(block != self._null):
            size = self._size.load(INT64)
            is_kept = (size <= _MOST_KEPT) & (self._spare.load(POINTER) == self._null)
            with code.when(is_kept):
                self._spare.store(block)
                self._spare_size.store(size)
            code.call("PyMem_RawFree", None, is_kept.select(self._null, block))
