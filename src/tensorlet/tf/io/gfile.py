"""`tf.io.gfile`: local files, with TensorFlow's errors."""

import errno
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from stat import S_ISDIR
from typing import Any, NamedTuple, Self

from tensorlet.formats.atomic import replacing
from tensorlet.graph import errors
from tensorlet.graph.convert import as_bytes
from tensorlet.ops import files

from .._namespace import missing_names as _missing_names


class GFile:
    """Opens its file at first use, and again after `close`.

    Text is UTF-8, and sizes and positions count bytes.
    """

    def __init__(self, name: Any, mode: str = "r") -> None:
        self.name = name
        self.mode = mode
        self._access = mode.replace("b", "")
        if self._access not in ("r", "w", "a", "r+", "w+", "a+"):
            message = f"mode must be 'r', 'w' or 'a', with any of '+' and 'b', not {mode!r}"
            raise errors.InvalidArgumentError(None, None, message)
        self._file: Any = None

    @contextmanager
    def _opened(self, purpose: str | None = None) -> Iterator[Any]:
        allowed = "reading" if self._access == "r" else "writing"
        if purpose not in (allowed, None) and "+" not in self._access:
            raise errors.PermissionDeniedError(None, None, f"{self.name} isn't open for {purpose}")
        with _using(self.name) as path:
            if self._file is None:
                self._file = open(path, self._access + "b")  # noqa: SIM115
                # Programs seldom close what they read.
                self._close = weakref.finalize(self, self._file.close)
            yield self._file

    def _shown(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode()

    def read(self, n: int = -1) -> Any:
        with self._opened("reading") as file:
            return self._shown(file.read(n))

    def readline(self) -> Any:
        """Carriage returns are dropped, in binary mode too."""
        with self._opened("reading") as file:
            return self._shown(file.readline().replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        return list(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__

    def write(self, file_content: str | bytes) -> None:
        with self._opened("writing") as file:
            file.write(as_bytes(file_content))

    def seek(self, offset: Any = None, whence: int = 0, position: int | None = None) -> None:
        with self._opened() as file:
            file.seek(position if offset is None else offset, whence)

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        with self._opened() as file:
            return file.tell()

    def size(self) -> int:
        self.flush()
        return stat(self.name).length

    def flush(self) -> None:
        if self._file is not None:
            with self._opened() as file:
                file.flush()

    def close(self) -> None:
        if self._file is not None:
            with self._opened():
                self._file = None
                self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


@contextmanager
def _using(path: Any) -> Iterator[str]:
    with files.reporting(path):
        yield files.local_path(path)


def exists(path: Any) -> bool:
    return os.path.exists(files.local_path(path))


def isdir(path: Any) -> bool:
    return os.path.isdir(files.local_path(path))


def stat(path: Any) -> FileStatistics:
    with _using(path) as local:
        found = os.stat(local)
    return FileStatistics(found.st_size, found.st_mtime_ns, S_ISDIR(found.st_mode))


def listdir(path: Any) -> list[str]:
    if not isdir(path):
        raise errors.NotFoundError(None, None, f"Could not find directory {os.fsdecode(path)}")
    with _using(path) as local:
        return os.listdir(local)


def glob(pattern: Any) -> list[str]:
    """Takes a pattern, or a list of them."""
    patterns = [pattern] if isinstance(pattern, str | bytes | os.PathLike) else pattern
    return [name for each in patterns for name in files.matching(each)]


def walk(
    top: Any, topdown: bool = True, onerror: Callable[[Exception], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    def report(error: OSError) -> None:
        if onerror:
            onerror(files.op_error(error.filename, error))

    return os.walk(files.local_path(top), topdown, report, followlinks=True)


def mkdir(path: Any) -> None:
    with _using(path) as local:
        if not os.path.isdir(local):
            os.mkdir(local)


def makedirs(path: Any) -> None:
    with _using(path) as local:
        os.makedirs(local or os.curdir, exist_ok=True)


def remove(path: Any) -> None:
    with _using(path) as local:
        os.remove(local)


def rmtree(path: Any) -> None:
    with _using(path) as local:
        shutil.rmtree(local)


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    with files.opened(src) as source, _target(dst, overwrite) as path, replacing(path) as target:
        shutil.copyfileobj(source, target)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    stat(src)  # a missing source is reported under its own name
    with _target(dst, overwrite) as path:
        os.replace(files.local_path(src), path)


@contextmanager
def _target(path: Any, overwrite: bool) -> Iterator[str]:
    with _using(path) as local:
        if os.path.exists(local) and not overwrite:
            raise FileExistsError(errno.EEXIST, "file already exists")
        yield local


__getattr__ = _missing_names(__name__)
