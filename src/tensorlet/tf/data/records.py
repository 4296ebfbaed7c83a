"""Datasets of the records in files."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from tensorlet import tf
from tensorlet.formats import records
from tensorlet.formats.errors import Corrupt
from tensorlet.graph import errors
from tensorlet.ops import files, readers

from .datasets import Dataset
from .streams import Context, Element, Stream, Stuck, flattened


class _Records(Dataset):
    def __init__(
        self, filenames: Any, read: Callable[[BinaryIO], Iterator[bytes]], at_once: Any = None
    ) -> None:
        """`at_once` files take turns to give a record."""
        names = (
            filenames
            if isinstance(filenames, Dataset)
            else Dataset.from_tensor_slices(tf.reshape(filenames, [-1]))
        )
        if at_once is not None:
            mixed = names.interleave(lambda name: _Records(name, read), at_once)
            super().__init__(tf.placeholder(tf.string, []), mixed.inputs, mixed.start)
            return

        def records_in(name: Element) -> Iterator[bytes]:
            """The next file follows a damaged one, but not one that cannot be read."""
            try:
                with files.opened(name[0].item()) as file:
                    yield from read(file)
            except errors.DataLossError:
                raise
            except errors.OpError as error:
                raise Stuck from error

        def start(context: Context) -> Stream:
            found = flattened(map(records_in, names.start(context).elements()))
            return Stream(context.mapped(lambda record: (np.array(record, object),), found))

        super().__init__(tf.placeholder(tf.string, []), names.inputs, start)


def _lines(file: Any) -> Iterator[bytes]:
    for line in file:
        yield line.removesuffix(b"\n").replace(b"\r", b"")


def _unzipped_lines(file: BinaryIO) -> Iterator[bytes]:
    try:
        with gzip.open(file) as unzipped:
            yield from _lines(unzipped)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Corrupt(f"it is not valid GZIP data ({error})") from None


class TextLineDataset(_Records):
    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        errors.reject(
            "TextLineDataset", compression_type=compression_type not in (None, "", "GZIP")
        )
        read = _unzipped_lines if compression_type else _lines
        super().__init__(filenames, read, num_parallel_reads)


class TFRecordDataset(_Records):
    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        compression = readers.record_compression(compression_type)
        super().__init__(
            filenames, lambda file: records.read(file, compression), num_parallel_reads
        )


class FixedLengthRecordDataset(_Records):
    def __init__(
        self,
        filenames: Any,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        errors.reject("FixedLengthRecordDataset", compression_type=compression_type or None)
        header, footer = header_bytes or 0, footer_bytes or 0

        def read(file: BinaryIO) -> Iterator[bytes]:
            size = file.seek(0, os.SEEK_END) - header - footer
            if record_bytes < 1 or size % record_bytes:
                raise ValueError(
                    f"{file.name} has {size} bytes between its header and footer, "
                    f"which are no whole records of {record_bytes}."
                )
            return readers.fixed_length_records(file, record_bytes, header, footer)

        super().__init__(filenames, read, num_parallel_reads)
