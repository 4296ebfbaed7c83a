"""Readers, which turn a queue of file names into a stream of records.

A new format is a `ReaderOp` with a `records` method, and a `ReaderBase` that builds it.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO, ClassVar, NamedTuple

import numpy as np

from tensorlet.formats import records as tfrecord
from tensorlet.graph import errors, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.operation import HandleOp, HostOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import files, queue_ops, waiting
from .buffers import Buffer

__all__ = [
    "FixedLengthRecordReader",
    "ReaderBase",
    "TFRecordReader",
    "TextLineReader",
    "WholeFileReader",
]

Record = tuple[bytes, bytes]  # a key and a value

_MOST_RECENT_FILES = 8


class ReaderReadResult(NamedTuple):
    key: Tensor
    value: Tensor


class ReaderReadUpToResult(NamedTuple):
    keys: Tensor
    values: Tensor


class ReaderOp(HandleOp, own=True):
    # Whether a file counts as finished with its first record.
    has_one_record: ClassVar[bool] = False

    def records(self, file: BinaryIO, name: bytes) -> Iterator[Record]:
        raise NotImplementedError

    def records_in(self, name: bytes) -> Iterator[Record]:
        with files.opened(name) as file:
            yield from self.records(file, name)

    def create(self, resources: Resources) -> "Cursor":
        return Cursor(self, _recent_files(resources))


class Cursor:
    """How far one session has got with a reader."""

    def __init__(self, op: ReaderOp, recent_files: deque[tuple[ReaderOp, bytes]]) -> None:
        self._op = op
        self._recent_files = recent_files
        self._lock = waiting.Lock()
        self._records: Iterator[Record] | None = None
        self.records_produced = self.files_completed = 0

    def read(self, names: Buffer, most: int) -> list[Record]:
        """At least one record, and all from the same file."""
        with self._lock:
            while True:
                # The file is left behind if it fails.
                records = self._records or self._open_next(names)
                self._records = None
                found = list(islice(records, most))
                if len(found) < most or self._op.has_one_record:
                    self.files_completed += 1
                else:
                    self._records = records
                if found:
                    self.records_produced += len(found)
                    return found

    def take_ready(self, most: int) -> list[Record]:
        """What is left of the open file, if any."""
        with self._lock:
            found = list(islice(self._records or (), most))
            self.records_produced += len(found)
            return found

    def put_back(self, records: list[Record]) -> None:
        if records:
            with self._lock:
                self._records = chain(records, self._records or ())
                self.records_produced -= len(records)

    def reset(self) -> None:
        with self._lock:
            self.close()
            self.records_produced = self.files_completed = 0

    def close(self) -> None:
        # Dropping the generator closes its file. A waiting thread may be holding the lock.
        self._records = None

    def _open_next(self, names: Buffer) -> Iterator[Record]:
        element = names.take(1)[0]
        name = np.asarray(element[0], object)
        if len(element) != 1 or name.size != 1 or not isinstance(name.item(), bytes):
            raise ValueError(f"A reader needs {names.label} to hold one file name per element")
        self._recent_files.appendleft((self._op, name.item()))
        return self._op.records_in(name.item())


def _recent_files(resources: Resources) -> deque[tuple[ReaderOp, bytes]]:
    return resources.lookup(_recent_files, lambda: deque(maxlen=_MOST_RECENT_FILES))


def place_of_line(resources: Resources, line: bytes) -> str | None:
    """The file and line number of a bad record, found again so that good ones carry no label."""
    for op, name in dict.fromkeys(_recent_files(resources).copy()):
        # A pipe cannot be read twice.
        if isinstance(op, TextLineReaderV2) and os.path.isfile(name):
            with suppress(errors.OpError):
                for key, value in op.records_in(name):
                    if value == line:
                        return os.fsdecode(key)
    return None


class ReaderReadV2(HostOp):
    signature = "reader_handle: resource, queue_handle: resource -> string, string"

    def infer(self) -> list[StaticShape]:
        return [(), ()]

    def compute(self, resources: Resources, reader: Any, queue: Any) -> Record:
        return reader.item().read(queue.item(), 1)[0]


class ReaderReadUpToV2(HostOp):
    signature = (
        "reader_handle: resource, queue_handle: resource, num_records: int64 -> string, string"
    )

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[2].static_shape, 0)
        return [(None,), (None,)]

    def compute(self, resources: Resources, reader: Any, queue: Any, most: np.ndarray) -> Any:
        if most == 0:
            return [(), ()]
        return list(zip(*reader.item().read(queue.item(), most.item()), strict=True))


class _ReaderCount(HostOp):
    signature = "reader_handle: resource -> int64"

    def infer(self) -> StaticShape:
        return ()


class ReaderNumRecordsProducedV2(_ReaderCount):
    def compute(self, resources: Resources, reader: Any) -> list[int]:
        return [reader.item().records_produced]


class ReaderNumWorkUnitsCompletedV2(_ReaderCount):
    def compute(self, resources: Resources, reader: Any) -> list[int]:
        return [reader.item().files_completed]


class ReaderResetV2(HostOp):
    signature = "reader_handle: resource ->"

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, reader: Any) -> list[Any]:
        reader.item().reset()
        return []


class ReaderBase:
    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        errors.reject("ReaderBase", supports_serialize=supports_serialize)
        self.reader_ref = reader_ref
        self.supports_serialize = False

    def read(self, queue: Any, name: str | None = None) -> ReaderReadResult:
        handles = self.reader_ref, getattr(queue, "queue_ref", queue)
        return ReaderReadResult(*ReaderReadV2.build(*handles, name=name).outputs)

    def read_up_to(
        self, queue: Any, num_records: Any, name: str | None = None
    ) -> ReaderReadUpToResult:
        inputs = self.reader_ref, getattr(queue, "queue_ref", queue), num_records
        return ReaderReadUpToResult(*ReaderReadUpToV2.build(*inputs, name=name).outputs)

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return ReaderNumRecordsProducedV2.apply(self.reader_ref, name=name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return ReaderNumWorkUnitsCompletedV2.apply(self.reader_ref, name=name)

    def reset(self, name: str | None = None) -> Operation:
        return ReaderResetV2.build(self.reader_ref, name=name)


class WholeFileReaderV2(ReaderOp):
    has_one_record = True

    def records(self, file: BinaryIO, name: bytes) -> Iterator[Record]:
        yield name, file.read()


class WholeFileReader(ReaderBase):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(WholeFileReaderV2.apply(name=name))


class TFRecordReaderV2(ReaderOp):
    attributes = {"compression_type": OneOf(*tfrecord.COMPRESSIONS), **ReaderOp.attributes}

    def records(self, file: BinaryIO, name: bytes) -> Iterator[Record]:
        offset = 0
        for record in tfrecord.read(file, self.attrs["compression_type"]):
            yield b"%s:%d" % (name, offset), record
            offset += len(record) + tfrecord.FRAME_BYTES


class TFRecordReader(ReaderBase):
    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compression = record_compression(options)
        super().__init__(TFRecordReaderV2.apply(name=name, compression_type=compression))


def fixed_length_records(
    file: BinaryIO, length: int, header: int, footer: int, hop: int = 0
) -> Iterator[bytes]:
    for start in range(header, file.seek(0, os.SEEK_END) - footer - length + 1, hop or length):
        file.seek(start)
        yield file.read(length)


class FixedLengthRecordReaderV2(ReaderOp):
    attributes = {
        "record_bytes": int,
        "header_bytes": 0,
        "footer_bytes": 0,
        "hop_bytes": 0,
        "encoding": OneOf(""),
        **ReaderOp.attributes,
    }

    def records(self, file: BinaryIO, name: bytes) -> Iterator[Record]:
        sizes = [self.attrs[f"{part}_bytes"] for part in ("record", "header", "footer", "hop")]
        for number, record in enumerate(fixed_length_records(file, *sizes)):
            yield b"%s:%d" % (name, number), record


class FixedLengthRecordReader(ReaderBase):
    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        errors.reject("FixedLengthRecordReader", encoding=encoding or None)
        given = {
            "record": record_bytes,
            "header": header_bytes,
            "footer": footer_bytes,
            "hop": hop_bytes,
        }
        sizes = {f"{part}_bytes": int(size or 0) for part, size in given.items()}
        super().__init__(FixedLengthRecordReaderV2.build(name=name, **sizes).outputs[0])


def record_compression(options: Any) -> str:
    """Takes TFRecordOptions, a TFRecordCompressionType, or the name of one."""
    kind = getattr(options, "compression_type", options) or ""
    name = dict(enumerate(tfrecord.COMPRESSIONS)).get(kind, kind)  # type: ignore[arg-type]
    if name not in tfrecord.COMPRESSIONS:
        raise ValueError(f"The compression_type must be 'GZIP', 'ZLIB' or '', not {kind!r}.")
    return name


class TextLineReaderV2(ReaderOp):
    attributes = {"skip_header_lines": 0, **ReaderOp.attributes}

    def records(self, file: BinaryIO, name: bytes) -> Iterator[Record]:
        skipped = self.attrs["skip_header_lines"]
        for number, raw in enumerate(islice(file, skipped, None), skipped + 1):
            line = raw.removesuffix(b"\n").removesuffix(b"\r")
            if line.strip() or not self._is_unwanted(line):
                yield b"%s:%d" % (name, number), line

    def _is_unwanted(self, blank: bytes) -> bool:
        """A blank line is dropped only where it is bound for a decode_csv that would fail on it."""
        reads = [op for op in self.outputs[0].consumers() if len(op.outputs) == 2]
        decoders = _csv_decoders([op.outputs[1] for op in reads])
        return any(decoder.finds_blank(blank) for decoder in decoders)


class TextLineReader(ReaderBase):
    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        skipped = int(skip_header_lines or 0)
        super().__init__(TextLineReaderV2.apply(name=name, skip_header_lines=skipped))


def _csv_decoders(lines: list[Tensor]) -> Iterator[Any]:
    """The ops that get these strings as records, perhaps rearranged or by way of queues."""
    pending, seen = list(lines), set(lines)
    while pending:
        tensor = pending.pop()
        for op in tensor.consumers():
            if op.type == "DecodeCSV" and op.inputs[0] is tensor:
                yield op
            later = set(_passed_on(op, tensor)) - seen
            seen |= later
            pending += later


def _passed_on(op: Operation, tensor: Tensor) -> list[Tensor]:
    if isinstance(op, queue_ops.Enqueue):
        component = op.inputs.index(tensor) - 1
        users = op.inputs[0].consumers()
        return [x.outputs[component] for x in users if isinstance(x, queue_ops.Dequeue)]
    # Ops that are not host ops can only move strings about.
    return [] if isinstance(op, HostOp) else [x for x in op.outputs if x.dtype is tensor.dtype]
