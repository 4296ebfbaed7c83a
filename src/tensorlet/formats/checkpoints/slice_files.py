"""Version 1, which TensorFlow wrote until 0.12: a table of TensorProtos, in one file per shard."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from .. import atomic, messages, tensors
from ..errors import Corrupt
from . import table
from .slices import Item, Slice
from .stored import Checkpoint, Piece, Stored, blaming

_VERSION = 1
_MOST_MESSAGE_BYTES = 2**31 - 2**10  # protobuf's limit, less room for the name


class SliceFiles(Checkpoint):
    def __init__(self, prefix: str, paths: Sequence[str]) -> None:
        super().__init__(prefix)
        self._tables: dict[str, table.Table] = {}
        self._parts: dict[str, dict[Slice, str]] = {}
        # Small tensors share a block, and are mostly read in order.
        self._last_block: tuple[str, dict[bytes, bytes]] = "", {}
        for path in paths:
            with open(path, "rb") as file, blaming(path):
                self._tables[path] = table.Table(file)
                header = _parsed(self._tables[path].block_with(file, b""), b"")
                if not header.HasField("meta"):
                    raise Corrupt("it is not a checkpoint of version 1")
                for meta in header.meta.tensor:
                    self._add(path, meta)

    def _add(self, path: str, meta: messages.Message) -> None:
        stored = Stored(meta.type, tensors.array_shape(meta.shape))
        if self.tensors.setdefault(meta.name, stored) != stored:
            raise Corrupt(f"another shard has '{meta.name}' with another shape or type")
        parts = self._parts.setdefault(meta.name, {})
        parts.update({Slice.from_proto(stored.shape, proto): path for proto in meta.slice})

    def pieces(self, name: str) -> list[Piece]:
        parts = self._parts[name]
        for part, path in parts.items():
            with self._reading(path) as file:
                if math.prod(part.shape) > file.seek(0, os.SEEK_END):
                    raise Corrupt(f"it is too small to hold '{name}'")
        return [Piece(part, partial(self._read, name, part, path)) for part, path in parts.items()]

    def _read(self, name: str, part: Slice, path: str, array: np.ndarray | None) -> None:
        key = part.key(name)
        with self._reading(path) as file:
            if self._last_block[0] != path or key not in self._last_block[1]:
                self._last_block = path, self._tables[path].block_with(file, key)
            proto = _parsed(self._last_block[1], key).data.data
            values = tensors.listed_values(proto, self.tensors[name].type)
            if len(values) != math.prod(part.shape):
                raise Corrupt(f"the size of '{name}' does not match its shape")
        if array is not None:
            array[...] = values.reshape(part.shape)


def _parsed(block: dict[bytes, bytes], key: bytes) -> messages.Message:
    if key not in block:
        raise Corrupt(f"it lacks the entry {key!r}")
    return messages.parse(messages.SavedTensorSlices, block[key])


def write(prefix: str, items: Sequence[Item]) -> None:
    with atomic.replacing(prefix, follow_link=False) as file:
        table.write(file, _entries(items))
    atomic.sync_folder_of(prefix)


def _entries(items: Sequence[Item]) -> Iterator[table.Entry]:
    header = messages.SavedTensorSlices(meta={"versions": {"producer": _VERSION}})
    metas, slices = {}, {}
    for name, array, part in items:
        part = part or Slice.whole(array.shape)
        if part.key(name) in slices:
            raise ValueError(f"Two tensors cannot be saved under the name '{name}'")
        if array.nbytes > _MOST_MESSAGE_BYTES:
            raise ValueError(f"'{name}' is too large for a checkpoint of version 1")
        if name not in metas:
            shape = tensors.shape_proto(part.full_shape)
            number = tensors.type_number(array.dtype)
            metas[name] = header.meta.tensor.add(name=name, shape=shape, type=number)
        metas[name].slice.append(part.to_proto())
        slices[part.key(name)] = name, array, part
    yield b"", header.SerializeToString()
    for key, (name, array, part) in sorted(slices.items()):
        entry = messages.SavedTensorSlices(data={"name": name, "slice": part.to_proto()})
        tensors.list_values(entry.data.data, array)
        yield key, entry.SerializeToString()
