"""Philox 4x32-10 (Salmon et al., 2011), and the ways in which its words become numbers.

A word is 32 bits held in 64, so that a product keeps its upper half. The same rounds then serve
Python's integers, NumPy's uint64 arrays and the IR's uint64 values.
"""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.backends import locks

_WORD = 2**32 - 1
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_ROUNDS = 10
_BLOCKS_PER_REFILL = 1024
# Up to here, Python's integers are quicker than NumPy.
_FEW_WORDS = 48


def block(seed: Any, seed2: Any, position: Any) -> list[Any]:
    """The four words at a position in the sequence that two seeds choose."""
    a = position & _WORD
    b = position >> 32
    c = seed2 & _WORD
    d = seed2 >> 32
    key0, key1 = seed & _WORD, seed >> 32
    for _ in range(_ROUNDS):
        # Only what is multiplied next needs its upper half cleared.
        left, right = a * _MULTIPLIERS[0], c * _MULTIPLIERS[1]
        a = ((right >> 32) ^ b ^ key0) & _WORD
        c = ((left >> 32) ^ d ^ key1) & _WORD
        b, d = right, left
        key0, key1 = key0 + _KEY_STEPS[0], key1 + _KEY_STEPS[1]
    return [a, b & _WORD, c, d & _WORD]


def session_seeds(seed: int, seed2: int) -> tuple[int, int]:
    """An op's seeds as unsigned numbers, or fresh entropy in place of (0, 0)."""
    if seed or seed2:
        return seed % 2**64, seed2 % 2**64
    return int.from_bytes(os.urandom(8)), int.from_bytes(os.urandom(8))


def numbers_per_block(dtype: np.dtype) -> int:
    return 2 if dtype.itemsize == 8 else 4


def integers(words: Sequence[Any], dtype: np.dtype) -> list[Any]:
    """Enough random bits for each of a block's integers."""
    if dtype.itemsize == 8:
        return [words[i] | (words[i + 1] << 32) for i in (0, 2)]
    return list(words)


def uniforms(words: Sequence[Any], dtype: np.dtype) -> list[Any]:
    """A block's floats in [0, 1): each is a random mantissa under the exponent of 1, less 1."""
    if dtype.itemsize == 8:
        words = [(words[i] << 32) | words[i + 1] for i in (0, 2)]
    unsigned = np.dtype(f"u{dtype.itemsize}")
    mantissa = 2 ** np.finfo(dtype).nmant - 1
    one = int(np.ones((), dtype).view(unsigned))
    return [_bitcast((_cast(word, unsigned) & mantissa) | one, dtype) - 1 for word in words]


def normals(words: Sequence[Any], dtype: np.dtype) -> list[Any]:
    """A block's normal floats, by Box and Muller's transform, in at least single precision."""
    dtype = np.promote_types(dtype, np.float32)
    units = uniforms(words, dtype)
    library: Any = ir if isinstance(units[0], ir.Value) else np
    result = []
    for first, second in zip(units[::2], units[1::2], strict=True):
        radius = library.sqrt(-2 * library.log(library.maximum(first, 1e-7)))
        angle = _cast(_cast(second, np.dtype(np.float64)) * math.tau, dtype)
        result += [library.sin(angle) * radius, library.cos(angle) * radius]
    return result


def _cast(x: Any, dtype: np.dtype) -> Any:
    return ir.cast(x, dtype) if isinstance(x, ir.Value) else x.astype(dtype)


def _bitcast(x: Any, dtype: np.dtype) -> Any:
    return ir.bitcast(x, dtype) if isinstance(x, ir.Value) else x.view(dtype)


class Generator:
    """A host op's place in its sequence, in one session. Threads may share it."""

    def __init__(self, seed: int, seed2: int) -> None:
        self.seeds = session_seeds(seed, seed2)
        self._position = 0
        self._lock = locks.brief()

    def reserve(self, blocks: int) -> int:
        """The position of the first of this many blocks, which nobody else will get."""
        with self._lock:
            self._position += blocks
            return self._position - blocks

    def words(self, count: int) -> list[int]:
        """The next words. What is left of their last block is dropped."""
        return self.words_at(self.reserve((count + 3) // 4), count).tolist()

    def words_at(self, start: int, count: int) -> np.ndarray:
        if count <= _FEW_WORDS:
            blocks = [block(*self.seeds, start + i) for i in range((count + 3) // 4)]
            return np.array(blocks, np.uint64).ravel()[:count]
        positions = np.arange((count + 3) // 4, dtype=np.uint64) + start
        return self.blocks_at(positions).ravel()[:count]

    def blocks_at(self, positions: np.ndarray) -> np.ndarray:
        """The four words for each position, along a new last axis."""
        return np.stack(block(*self.seeds, positions), axis=-1)

    def doubles(self, start: int, count: int) -> np.ndarray:
        words = self.words_at(start, 2 * count)
        return uniforms([words[::2], words[1::2]] * 2, np.dtype(np.float64))[0]


class Stream:
    """The words of a sequence one by one, for one thread at a time."""

    def __init__(self, seed: int, seed2: int) -> None:
        self._generator = Generator(seed, seed2)
        self._ahead: list[int] = []

    def next(self) -> int:
        if not self._ahead:
            self._ahead = self._generator.words(4 * _BLOCKS_PER_REFILL)[::-1]
        return self._ahead.pop()
