"""Reads version 2, the bundle: `PREFIX.index` says where in `PREFIX.data-*` each tensor lies."""

import io
import math
import os
from functools import partial
from typing import BinaryIO

import numpy as np

from .. import crc, messages, tensors
from ..errors import Corrupt
from . import table
from .slices import Slice
from .stored import Checkpoint, Piece, Stored, blaming

VERSION = 1
# Small enough to be still in the cache when its checksum is taken.
CHUNK_BYTES = 2**19

Entries = dict[bytes, messages.Message]


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def data_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05d}-of-{shards:05d}"


def read_index(prefix: str) -> tuple[int, Entries]:
    """The number of data files, and a BundleEntryProto for each tensor and each slice."""
    with open(index_path(prefix), "rb") as file, blaming(index_path(prefix)):
        values = dict(table.Table(file).entries(file))
        header = messages.parse(messages.BundleHeaderProto, values.pop(b"", b""))
        if header.endianness != header.LITTLE or header.version.min_consumer > VERSION:
            raise Corrupt("it is big-endian, or of a later version than TensorFlow 1.15 reads")
        entries = {key: messages.parse(messages.BundleEntryProto, x) for key, x in values.items()}
        if not all(0 <= entry.shard_id < header.num_shards for entry in entries.values()):
            raise Corrupt("it puts a tensor in a data file that it does not have")
    return header.num_shards, entries


def lengths_checksum(lengths: list[int]) -> tuple[int, bytes]:
    """Strings are stored as their lengths, a checksum of those, and their bytes.

    Returns the running checksum before the bytes, and the one that is stored.
    """
    running = crc.extend(0, b"".join(n.to_bytes(8 if n >> 32 else 4, "little") for n in lengths))
    stored = crc.mask(running).to_bytes(4, "little")
    return crc.extend(running, stored), stored


class Bundle(Checkpoint):
    def __init__(self, prefix: str) -> None:
        super().__init__(prefix)
        self._shards, self._entries = read_index(prefix)
        with blaming(index_path(prefix)):
            for key, entry in self._entries.items():
                if not key.startswith(b"\0"):  # which marks a slice
                    stored = Stored(entry.dtype, tensors.array_shape(entry.shape))
                    self.tensors[key.decode(errors="replace")] = stored

    def pieces(self, name: str) -> list[Piece]:
        number, shape = self.tensors[name]
        dtype = tensors.numpy_type(number)
        with blaming(index_path(self.prefix)):
            whole = self._entry(name.encode())
            parts = {Slice.from_proto(shape, proto) for proto in whole.slices}
            entries = {part: self._entry(part.key(name)) for part in parts}
            entries = entries or {Slice.whole(shape): whole}
            if not all(_holds(entry, dtype, part) for part, entry in entries.items()):
                raise Corrupt(f"the size of '{name}' does not match its shape")
        for entry in entries.values():
            with self._reading(self._path(entry)) as file:
                if entry.offset + entry.size > file.seek(0, os.SEEK_END):
                    raise Corrupt(f"it ends before '{name}' does")
        read = partial(self._read, name, dtype)
        return [Piece(part, partial(read, part, entry)) for part, entry in entries.items()]

    def _entry(self, key: bytes) -> messages.Message:
        if key not in self._entries:
            raise Corrupt(f"it lacks the entry {key!r}")
        return self._entries[key]

    def _path(self, entry: messages.Message) -> str:
        return data_path(self.prefix, entry.shard_id, self._shards)

    def _read(
        self,
        name: str,
        dtype: np.dtype,
        part: Slice,
        entry: messages.Message,
        array: np.ndarray | None,
    ) -> None:
        with self._reading(self._path(entry)) as file:
            file.seek(entry.offset)
            if dtype.kind == "O":
                checksum = _read_strings(file.read(entry.size), math.prod(part.shape), array)
            else:
                checksum = _read_numbers(file, entry.size, array)
            if crc.mask(checksum) != entry.crc32c:
                raise Corrupt(f"'{name}' fails its checksum")


def _holds(entry: messages.Message, dtype: np.dtype, part: Slice) -> bool:
    count = math.prod(part.shape)
    fits = entry.size >= count if dtype.kind == "O" else entry.size == count * dtype.itemsize
    return fits and entry.offset >= 0


def _read_numbers(file: BinaryIO, size: int, array: np.ndarray | None) -> int:
    """Returns the checksum. Without an array, the bytes only pass through a small buffer."""
    scratch = np.empty(min(size, CHUNK_BYTES), np.uint8)
    checksum = 0
    for start in range(0, size, CHUNK_BYTES):
        if array is None:
            chunk = scratch[: size - start]
        else:
            chunk = array.ravel().view(np.uint8)[start : start + CHUNK_BYTES]
        if file.readinto(chunk) < len(chunk):  # type: ignore[attr-defined]
            raise Corrupt("it has been truncated")
        checksum = crc.extend(checksum, chunk)
    if array is not None and array.dtype.kind == "b":
        array[...] = tensors.canonical(array)
    return checksum


def _read_strings(data: bytes, count: int, array: np.ndarray | None) -> int:
    stream = io.BytesIO(data)
    lengths = [table.read_varint(stream) for _ in range(count)]
    if sum(lengths) > len(data):
        raise Corrupt("the lengths of its strings are wrong")
    checksum, stored = lengths_checksum(lengths)
    if stream.read(len(stored)) != stored:
        raise Corrupt("the lengths of its strings fail their checksum")
    checksum = crc.extend(checksum, data[stream.tell() :])
    if array is not None:
        array.ravel()[:] = [stream.read(length) for length in lengths]
    return checksum
