"""Writes bundles, so that whenever it is stopped the prefix holds the old one or the new one.

Replacing the index is the one step that switches between them, so the new data must be in place
beside the old. A data file's name ends in the number of such files, and that number comes from the
index. If the old bundle has the names that we want, the new one first goes in under a count that is
one higher, and takes its proper names once those are free. TensorFlow reads each of these states.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import BinaryIO

import numpy as np

from .. import atomic, crc, messages, tensors
from ..errors import Corrupt
from . import table
from .bundle import (
    CHUNK_BYTES,
    VERSION,
    Entries,
    data_path,
    index_path,
    lengths_checksum,
    read_index,
)
from .slices import Item


def write(prefix: str, items: Sequence[Item]) -> None:
    entries: Entries = {}
    with (
        _installing(prefix, 1, entries) as [path],
        atomic.replacing(path, follow_link=False) as file,
    ):
        for name, array, part in items:
            entry = _write_tensor(file, array)
            if part is not None:
                _add(entries, part.key(name), entry)
                shape = tensors.shape_proto(part.full_shape)
                entry = messages.BundleEntryProto(
                    dtype=entry.dtype, shape=shape, slices=[part.to_proto()]
                )
            _add(entries, name.encode(), entry)


def merge(sources: Sequence[str], prefix: str) -> None:
    """Makes one bundle of several, whose data files are moved."""
    entries: Entries = {}
    files: list[str] = []
    for source in sources:
        shards, found = read_index(source)
        for key, entry in found.items():
            if not entry.slices:  # An entry that only lists slices has no data of its own.
                entry.shard_id += len(files)
            _add(entries, key, entry)
        files += _data_files(source, shards)
    with _installing(prefix, len(files), entries) as paths:
        for file, path in zip(files, paths, strict=True):
            os.replace(file, path)
    for source in set(sources) - {prefix}:
        os.remove(index_path(source))


def _add(entries: Entries, key: bytes, entry: messages.Message) -> None:
    if entries.setdefault(key, entry) is not entry:
        first = entries[key]
        is_alike = (first.dtype, first.shape) == (entry.dtype, entry.shape)
        if not (first.slices and entry.slices and is_alike):
            raise ValueError(f"Two tensors cannot be saved under the name {key!r}")
        first.slices.extend(entry.slices)


def _write_tensor(file: BinaryIO, array: np.ndarray) -> messages.Message:
    offset, checksum = file.tell(), 0
    if array.dtype.kind == "O":
        lengths = [len(text) for text in array.flat]
        checksum, stored = lengths_checksum(lengths)
        file.writelines([*map(table.varint, lengths), stored])
        chunks = list(array.flat)
    else:
        data = array.ravel().view(np.uint8)
        chunks = [data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES)]
    for chunk in chunks:
        checksum = crc.extend(checksum, chunk)
        file.write(chunk)
    return messages.BundleEntryProto(
        dtype=tensors.type_number(array.dtype),
        shape=tensors.shape_proto(array.shape),
        offset=offset,
        size=file.tell() - offset,
        crc32c=crc.mask(checksum),
    )


@contextmanager
def _installing(prefix: str, shards: int, entries: Entries) -> Iterator[list[str]]:
    """Yields free paths for the data files. Once they and `entries` are filled, it switches."""
    try:
        old_count = read_index(prefix)[0]
    except (FileNotFoundError, Corrupt):
        old_count = 0
    count = shards + 1 if shards == old_count else shards
    paths = [data_path(prefix, shard, count) for shard in range(shards)]
    try:
        yield paths
        _write_index(prefix, count, entries)
    except OSError:
        # Most likely the disk is full, and no index leads to these.
        for path in filter(os.path.exists, paths):
            os.remove(path)
        raise
    for path in _data_files(prefix, old_count):
        os.remove(path)
    if count != shards:
        for shard, path in enumerate(paths):
            _duplicate(path, data_path(prefix, shard, shards))
        _write_index(prefix, shards, entries)
        for path in paths:
            os.remove(path)


def _data_files(prefix: str, shards: int) -> list[str]:
    return list(takewhile(os.path.exists, (data_path(prefix, i, shards) for i in range(shards))))


def _write_index(prefix: str, shards: int, entries: Entries) -> None:
    header = messages.BundleHeaderProto(num_shards=shards, version={"producer": VERSION})
    rows = {key: row.SerializeToString() for key, row in (entries | {b"": header}).items()}
    # After a power cut, the index must be neither ahead of its data nor behind the deletions.
    atomic.sync_folder_of(prefix)
    with atomic.replacing(index_path(prefix), follow_link=False) as file:
        table.write(file, sorted(rows.items()))
    atomic.sync_folder_of(prefix)


def _duplicate(source: str, target: str) -> None:
    with suppress(OSError):
        return os.link(source, target)
    # Memory sticks and many network drives have no hard links.
    with open(source, "rb") as old, atomic.replacing(target, follow_link=False) as new:
        shutil.copyfileobj(old, new)
