"""LevelDB's table, in which checkpoints keep values under sorted keys.

A table is its blocks of entries, an index block that has a key and a place for each of those, and a
footer with the place of the index. Each block is followed by its compression and its checksum.
"""

import io
import os
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from .. import crc
from ..errors import Corrupt

Entry = tuple[bytes, bytes]

_MAGIC = 0xDB4775248B80FB57
_FOOTER = struct.Struct("<40sQ")
_TRAILER = struct.Struct("<BI")
_UINT32 = struct.Struct("<I")
_BLOCK_BYTES = 2**18
# A key can borrow its start from the one before. TensorFlow begins afresh at every 16th, so
# a block whose keys borrow this many times its size is damaged.
_MOST_KEY_GROWTH = 64


def varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def read_varint(stream: BinaryIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        byte = stream.read(1)
        if not byte:
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number
    raise Corrupt("a number in it is cut short")


def is_table(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - _FOOTER.size, 0))
    return size >= _FOOTER.size and _FOOTER.unpack(file.read(_FOOTER.size))[1] == _MAGIC


class Table:
    """A table's index. The file is passed to each call, so that it need not stay open."""

    def __init__(self, file: BinaryIO) -> None:
        if not is_table(file):
            raise Corrupt("it is truncated, or is not a checkpoint")
        self._size = file.seek(-_FOOTER.size, os.SEEK_END)
        _read_place(file)  # of a block that TensorFlow leaves empty
        index = list(self._block(file, *_read_place(file)))
        self._last_keys = [key for key, _ in index]
        self._places = [_read_place(io.BytesIO(value)) for _, value in index]
        if sum(size for _, size in self._places) > self._size:
            raise Corrupt("its blocks overlap")

    def entries(self, file: BinaryIO) -> Iterator[Entry]:
        for place in self._places:
            yield from self._block(file, *place)

    def block_with(self, file: BinaryIO, key: bytes) -> dict[bytes, bytes]:
        """The entries of the one block in which `key` can be."""
        position = bisect_left(self._last_keys, key)
        if position == len(self._places):
            return {}
        return dict(self._block(file, *self._places[position]))

    def _block(self, file: BinaryIO, offset: int, size: int) -> Iterator[Entry]:
        if size < _UINT32.size or offset + size + _TRAILER.size > self._size:
            raise Corrupt("a block lies outside it")
        file.seek(offset)
        block, trailer = file.read(size), file.read(_TRAILER.size)
        if not trailer or trailer != _trailer(block, trailer[0]):
            raise Corrupt(f"the block at {offset} fails its checksum")
        if trailer[0]:
            raise Corrupt("it is compressed, which TensorFlow's checkpoints never are")
        return _entries(block)


def _read_place(stream: BinaryIO) -> tuple[int, int]:
    return read_varint(stream), read_varint(stream)


def _trailer(block: bytes, compression: int = 0) -> bytes:
    checksum = crc.extend(crc.extend(0, block), bytes([compression]))
    return _TRAILER.pack(compression, crc.mask(checksum))


def _entries(block: bytes) -> Iterator[Entry]:
    (restarts,) = _UINT32.unpack(block[-_UINT32.size :])
    end = len(block) - _UINT32.size * (restarts + 1)
    stream = io.BytesIO(block)
    key = b""
    allowance = _MOST_KEY_GROWTH * len(block)
    while stream.tell() < end:
        borrowed, own, size = (read_varint(stream) for _ in range(3))
        allowance -= borrowed
        if borrowed > len(key) or stream.tell() + own + size > end or allowance < 0:
            raise Corrupt("an entry lies outside its block")
        key = key[:borrowed] + stream.read(own)
        yield key, stream.read(size)


def write(file: BinaryIO, entries: Iterable[Entry]) -> None:
    """The keys come in order."""
    index = [(block[-1][0], _write_block(file, block)) for block in _grouped(entries)]
    file.write(_FOOTER.pack(_write_block(file, []) + _write_block(file, index), _MAGIC))


def _grouped(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    block, size = [], 0
    for key, value in entries:
        block.append((key, value))
        size += len(key) + len(value)
        if size >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


def _write_block(file: BinaryIO, entries: list[Entry]) -> bytes:
    """Returns the block's place. No key borrows, so a reader can restart at each."""
    stream, restarts = io.BytesIO(), []
    for key, value in entries:
        restarts.append(stream.tell())
        stream.writelines([varint(0), varint(len(key)), varint(len(value)), key, value])
    restarts = restarts or [0]
    stream.writelines(map(_UINT32.pack, [*restarts, len(restarts)]))
    block = stream.getvalue()
    offset = file.tell()
    file.writelines([block, _trailer(block)])
    return varint(offset) + varint(len(block))
