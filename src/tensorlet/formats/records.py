"""TFRecord files. Each record is a length, its checksum, the data, and the data's checksum."""

import io
import struct
import threading
import weakref
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from . import crc
from .errors import Corrupt

# What zlib takes to mean each compression.
_WINDOW_BITS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}
COMPRESSIONS = ("", *_WINDOW_BITS)

_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")
_HEADER = struct.Struct("<QI")
FRAME_BYTES = _HEADER.size + _CHECKSUM.size
# A record is read in pieces, so that a false length costs no more memory than the data there is.
_PIECE = 2**24


def read(file: BinaryIO, compression: str = "") -> Iterator[bytes]:
    """Every record before the first that is cut short or damaged, which raises Corrupt."""
    stream = _decompressed(file, compression)
    offset = 0
    while header := stream.read(_HEADER.size):
        if len(header) < _HEADER.size:
            raise Corrupt(f"truncated record at {offset}")
        if not _is_header(header):
            raise Corrupt(f"corrupted record at {offset}")
        length, _ = _HEADER.unpack(header)
        data = _read_up_to(stream, length)
        checksum = stream.read(_CHECKSUM.size)
        if len(checksum) < _CHECKSUM.size:
            raise Corrupt(f"truncated record at {offset}")
        if checksum != _checksum(data):
            raise Corrupt(f"corrupted record at {offset}")
        yield data
        offset += length + FRAME_BYTES


def compression_of(file: BinaryIO) -> str | None:
    """The compression under which the file starts with a record's header, if there is one."""
    for compression in COMPRESSIONS:
        file.seek(0)
        try:
            if _is_header(_decompressed(file, compression).read(_HEADER.size)):
                return compression
        except Corrupt:
            continue
    return None


class Writer:
    """Takes over an open file, and closes it at the latest when the program ends."""

    def __init__(self, file: BinaryIO, compression: str = "", level: int = -1) -> None:
        self._file = file
        bits = _WINDOW_BITS.get(compression)
        self._compressor = zlib.compressobj(level, wbits=bits) if bits else None
        # Compressed bytes must reach the file in the order in which they were made.
        self._compressing = threading.Lock()
        self.close = weakref.finalize(self, _finish, file, self._compressor)

    @property
    def closed(self) -> bool:
        return self._file.closed

    def write(self, data: bytes) -> None:
        length = _LENGTH.pack(len(data))
        # One write, so that the records of several threads do not mix.
        record = b"".join((length, _checksum(length), data, _checksum(data)))
        if self._compressor:
            with self._compressing:
                self._file.write(self._compressor.compress(record))
        else:
            self._file.write(record)

    def flush(self) -> None:
        if self._compressor:
            with self._compressing:
                self._file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH))
        self._file.flush()


def _finish(file: BinaryIO, compressor: Any) -> None:
    with file:
        if compressor:
            file.write(compressor.flush())


def _checksum(data: bytes) -> bytes:
    return _CHECKSUM.pack(crc.masked(data))


def _is_header(header: bytes) -> bool:
    return header[_LENGTH.size :] == _checksum(header[: _LENGTH.size])


def _read_up_to(stream: BinaryIO, length: int) -> bytes:
    pieces = []
    while length and (piece := stream.read(min(length, _PIECE))):
        pieces.append(piece)
        length -= len(piece)
    return b"".join(pieces)


def _decompressed(file: BinaryIO, compression: str) -> BinaryIO:
    return io.BufferedReader(_Decompressor(file, compression)) if compression else file


class _Decompressor(io.RawIOBase):
    """The contents of compressed streams that follow one another in a file."""

    def __init__(self, file: BinaryIO, compression: str) -> None:
        self._file = file
        self._compression = compression
        self._stream: Any = None
        self._pending = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            compressed = self._pending or self._file.read(io.DEFAULT_BUFFER_SIZE)
            if self._stream is None or self._stream.eof:
                if not compressed:
                    return 0
                self._stream = zlib.decompressobj(_WINDOW_BITS[self._compression])
            try:
                data = self._stream.decompress(compressed, len(buffer))
            except zlib.error as error:
                raise Corrupt(f"it is not valid {self._compression} data ({error})") from None
            self._pending = self._stream.unused_data or self._stream.unconsumed_tail
            if data:
                buffer[: len(data)] = data
                return len(data)
            if not compressed and not self._stream.eof:
                raise Corrupt(f"its {self._compression} data is truncated")
