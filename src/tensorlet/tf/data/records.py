"""Datasets of the records in files."""

import gzip
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from tensorlet import tf
from tensorlet.formats import records
from tensorlet.graph import errors
from tensorlet.ops import files, readers

from .datasets import Dataset
from .streams import Context, Element, Stream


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

        def generate(context: Context) -> Iterator[Element]:
            for (name,) in names.start(context).elements():
                with files.opened(name.item()) as file:
                    yield from ((np.array(record, object),) for record in read(file))

        super().__init__(
            tf.placeholder(tf.string, []), names.inputs, lambda context: Stream(generate(context))
        )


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

        def lines(file: Any) -> Iterator[bytes]:
            return (
                x.removesuffix(b"\n").removesuffix(b"\r")
                for x in (gzip.open(file) if compression_type else file)
            )

        super().__init__(filenames, lines, num_parallel_reads)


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
        super().__init__(
            filenames,
            lambda file: readers.fixed_length_records(
                file, record_bytes, header_bytes or 0, footer_bytes or 0
            ),
            num_parallel_reads,
        )
