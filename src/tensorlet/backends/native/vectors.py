"""Loads and stores of whole and partial vectors. None touches memory beyond its active lanes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .assembler import BOOL, BYTE, INT32, INT64, Function, Reg, suffix
from .schedule import WIDEST_SHUFFLE


class Lanes(NamedTuple):
    """A vector's width, and how many of its lanes are in use: at least one."""

    width: int
    active: Reg | int

    @property
    def is_full(self) -> bool:
        return isinstance(self.active, int) and self.active == self.width

    def mask(self, code: Function) -> Reg:
        if isinstance(self.active, int):
            return code.vector([lane < self.active for lane in range(self.width)], BOOL)
        return code.vector(range(self.width), INT32) < self.active.to(INT32)


SCALAR = Lanes(1, 1)


def load(pointer: Reg, dtype: np.dtype, lanes: Lanes, stride: Reg | int = 1) -> Reg:
    """`pointer` is that of the first lane, or a vector with one for each."""
    if dtype == BOOL:
        return load(pointer, BYTE, lanes, stride).to(BOOL)
    code = pointer.code
    if pointer.lanes == 1 and isinstance(stride, int) and 1 < stride <= WIDEST_SHUFFLE:
        span = Lanes(lanes.width << (stride - 1).bit_length(), (lanes.active - 1) * stride + 1)
        return load(pointer, dtype, span).shuffle(range(0, lanes.width * stride, stride))
    pointer = _lane_pointers(pointer, dtype, lanes, stride)
    if pointer.lanes == 1 and lanes.is_full:
        return pointer.load(dtype, lanes.width)
    zeros = code.constant(0, dtype).splat(lanes.width)
    name = "load" if pointer.lanes == 1 else "gather"
    name = f"llvm.masked.{name}.{suffix(zeros)}.{suffix(pointer)}"
    return code.call(name, dtype, pointer, lanes.mask(code), zeros, lanes=lanes.width)


def store(pointer: Reg, value: Reg, lanes: Lanes, stride: Reg | int = 1) -> None:
    if pointer.lanes == 1 and isinstance(lanes.active, int) and lanes.active == 1:
        # For AVX-512, LLVM joins a narrowing cast to a masked store. If the mask has one lane, it
        # then forgets the cast, and stores the wide element.
        value = value.shuffle([0]) if value.lanes > 1 else value
        lanes = SCALAR
    value = (value.to(BYTE) if value.dtype == BOOL else value).splat(lanes.width)
    pointer = _lane_pointers(pointer, value.dtype, lanes, stride)
    if pointer.lanes == 1 and lanes.is_full:
        pointer.store(value)
    else:
        name = "store" if pointer.lanes == 1 else "scatter"
        name = f"llvm.masked.{name}.{suffix(value)}.{suffix(pointer)}"
        pointer.code.call(name, None, value, pointer, lanes.mask(pointer.code))


def prefetch(pointer: Reg) -> None:
    for_reading, into_second_level, as_data = (pointer.code.constant(n, INT32) for n in (0, 2, 1))
    pointer.code.call("llvm.prefetch.p0", None, pointer, for_reading, into_second_level, as_data)


def lane_offsets(code: Function, width: int, stride: Reg | int) -> Reg:
    if isinstance(stride, int):
        return code.vector([lane * stride for lane in range(width)], INT64)
    return lane_offsets(code, width, 1) * stride


def _lane_pointers(pointer: Reg, dtype: np.dtype, lanes: Lanes, stride: Reg | int) -> Reg:
    if lanes.width == 1 or (pointer.lanes == 1 and isinstance(stride, int) and stride == 1):
        return pointer
    return pointer.offset(lane_offsets(pointer.code, lanes.width, stride), dtype)


def transposed(rows: list[Reg]) -> list[Reg]:
    """Turns a square of vectors. Each round interleaves the first half with the second."""
    width, half = len(rows), len(rows) // 2
    low = [lane // 2 + lane % 2 * width for lane in range(width)]
    high = [lane + half for lane in low]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [a.shuffle(picks, b) for a, b in pairs for picks in (low, high)]
    return rows


def across(vector: Reg, combine: Callable[[Reg, Reg], Reg]) -> Reg:
    """Combines all lanes into a scalar."""
    while vector.lanes > 1:
        half = vector.lanes // 2
        vector = combine(vector.shuffle(range(half)), vector.shuffle(range(half, 2 * half)))
    return vector
