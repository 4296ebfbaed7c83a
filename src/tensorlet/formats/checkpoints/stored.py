"""A checkpoint of either version, as readers see it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

import numpy as np

from .. import tensors
from ..errors import Corrupt
from .slices import Slice


class Stored(NamedTuple):
    type: int  # a DataType
    shape: tuple[int, ...]


class Piece(NamedTuple):
    part: Slice
    # Fills a contiguous array and verifies it. Given None, it only verifies.
    read: Callable[[np.ndarray | None], None]


class Selection:
    """A tensor or a slice of one, found but not yet read."""

    def __init__(self, name: str, dtype: np.dtype, part: Slice, pieces: list[Piece]) -> None:
        self.dtype = dtype
        self.shape = part.shape
        self._part = part
        self._pieces = [piece for piece in pieces if self._shared_count(piece)]
        # Counting comes first, since it needs no memory.
        if sum(map(self._shared_count, self._pieces)) != math.prod(self.shape) or self._has_gap():
            raise Corrupt(f"its slices of '{name}' do not add up to what is wanted")

    def _shared_count(self, piece: Piece) -> int:
        shared = zip(self.shape, self._part.shared_with(piece.part), strict=True)
        return math.prod(len(range(size)[axis]) for size, axis in shared)

    def _has_gap(self) -> bool:
        if len(self._pieces) <= 1:
            return False
        is_covered = np.zeros(self.shape, bool)
        for piece in self._pieces:
            is_covered[self._part.shared_with(piece.part)] = True
        return not is_covered.all()

    def verify(self) -> None:
        for piece in self._pieces:
            piece.read(None)

    def read_into(self, array: np.ndarray) -> None:
        for part, read in self._pieces:
            if part.ranges == self._part.ranges:
                read(array)
            else:
                values = np.empty(part.shape, self.dtype)
                read(values)
                array[self._part.shared_with(part)] = values[part.shared_with(self._part)]


class Checkpoint:
    """Files are opened as they are needed, and stay open until `close`. Reading may then go on."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.tensors: dict[str, Stored] = {}
        self._files: dict[str, BinaryIO] = {}

    def pieces(self, name: str) -> list[Piece]:
        """Raises Corrupt if the files are too small to hold them."""
        raise NotImplementedError

    def select(self, name: str, part: Slice | None = None) -> Selection:
        number, shape = self.tensors[name]
        pieces = self.pieces(name)
        with blaming(self.prefix):
            return Selection(name, tensors.numpy_type(number), part or Slice.whole(shape), pieces)

    def read(self, name: str) -> np.ndarray:
        selection = self.select(name)
        array = np.empty(selection.shape, selection.dtype)
        selection.read_into(array)
        return array

    def hold_files(self) -> None:
        """Opens them all now, so that a later save cannot change what is read."""
        for name in self.tensors:
            with suppress(OSError, Corrupt, TypeError):  # which reading that tensor will report
                self.pieces(name)

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    @contextmanager
    def _reading(self, path: str) -> Iterator[BinaryIO]:
        if path not in self._files:
            self._files[path] = open(path, "rb")  # noqa: SIM115
        with blaming(path):
            yield self._files[path]


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """A checkpoint has several files, so an error says which is damaged."""
    try:
        yield
    except Corrupt as error:
        raise Corrupt(f"{path} is damaged: {error}") from None
