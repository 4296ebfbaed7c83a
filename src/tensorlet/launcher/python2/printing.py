"""Python 2's print statement, and files that take text and bytes alike."""

import atexit
import contextlib
import io
import sys
from typing import Any, Self


class PrintStatement:
    """Writes each item before the next is evaluated, as the statement did."""

    def __init__(self, stream: Any = None) -> None:
        self._stream = sys.stdout if stream is None else stream

    def item(self, value: Any) -> Self:
        if swap_soft_space(self._stream, False):
            write(self._stream, " ")
        text = _to_text(value)
        write(self._stream, text)
        ends_line = isinstance(value, str | bytes) and text.endswith(tuple("\t\n\v\f\r"))
        swap_soft_space(self._stream, not ends_line)
        return self

    def newline(self) -> None:
        write(self._stream, "\n")
        swap_soft_space(self._stream, False)


def _to_text(value: Any) -> str:
    if type(value) is float:
        return format(value, ".12")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def swap_soft_space(stream: Any, owed: bool) -> bool:
    """Records whether the next item needs a space before it, and returns the previous answer."""
    previous = getattr(stream, "softspace", False)
    if previous != owed:
        # Python 2 also let objects go without the attribute.
        with contextlib.suppress(AttributeError):
            stream.softspace = owed
    return previous


def write(stream: Any, data: Any) -> Any:
    if isinstance(stream, io.IOBase):
        swap_soft_space(stream, False)
    if isinstance(data, str) and is_binary(stream):
        return stream.write(data.encode())
    if isinstance(data, bytes):
        return bytes_of(stream).write(data)
    return stream.write(data)


def is_binary(stream: Any) -> bool:
    return isinstance(stream, io.BufferedIOBase | io.RawIOBase)


def bytes_of(stream: Any) -> Any:
    """Returns the binary file under a text file, and anything else as it is."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.flush()
    return stream.buffer


@atexit.register
def _finish_line() -> None:
    if swap_soft_space(sys.stdout, False):
        # The program may have closed its output.
        with contextlib.suppress(ValueError):
            write(sys.stdout, "\n")
