"""`tf.python_io`: TFRecord files, outside any graph."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

from tensorlet.formats import records
from tensorlet.graph import errors
from tensorlet.ops import files
from tensorlet.ops.readers import record_compression

from ._namespace import missing_names as _missing_names

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]


class TFRecordCompressionType:
    NONE, ZLIB, GZIP = range(3)


class TFRecordOptions:
    """The arguments that are not kept only tune zlib, and change no record."""

    get_compression_type_string = staticmethod(record_compression)

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        errors.reject("TFRecordOptions", window_bits=window_bits)
        record_compression(compression_type)
        if compression_level not in (None, *range(-1, 10)):
            raise ValueError(f"compression_level must be from -1 to 9, not {compression_level!r}.")
        self.compression_type = compression_type
        self.compression_level = compression_level


class TFRecordWriter:
    def __init__(self, path: Any, options: Any = None) -> None:
        compression = record_compression(options)
        level = getattr(options, "compression_level", None)
        self._path = path
        with files.reporting(path):
            file = open(files.local_path(path), "wb")  # noqa: SIM115
        self._writer = records.Writer(file, compression, -1 if level is None else level)

    def write(self, record: bytes) -> None:
        if not isinstance(record, bytes):
            raise TypeError(f"A record must be bytes, not {type(record).__name__}.")
        with self._writing():
            self._writer.write(record)

    def flush(self) -> None:
        with self._writing():
            self._writer.flush()

    def _writing(self) -> AbstractContextManager[None]:
        if self._writer.closed:
            raise errors.FailedPreconditionError(None, None, "The TFRecordWriter is closed.")
        return files.reporting(self._path)

    def close(self) -> None:
        with files.reporting(self._path):
            self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    with files.opened(path) as file:
        yield from records.read(file, record_compression(options))


__getattr__ = _missing_names(__name__)
