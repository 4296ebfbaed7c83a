"""`Dataset.cache`: the elements of a whole epoch, kept for later ones."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tensorlet.ops import files

from .streams import FAILURES, Context, Element, Stream, Stuck, attempted, raising


class _OnDisk:
    """Like a list, in a nameless file beside `path`. Each reader has a place of its own."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._size = 0
        self._file: Any = self._reporting(self._open)
        weakref.finalize(self, _discard, self._file)

    def _open(self) -> Any:
        return tempfile.TemporaryFile(dir=os.path.dirname(self._path) or os.curdir)

    def append(self, element: Element) -> None:
        self._size += self._reporting(self._file.write, pickle.dumps(element))

    def __iter__(self) -> Iterator[Element]:
        place = 0
        while place < self._size:
            self._reporting(self._file.seek, place)
            element = self._reporting(pickle.load, self._file)
            place = self._file.tell()
            yield element

    def _reporting(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except OSError as error:
            raise Stuck from files.op_error(self._path, error)


def _discard(file: Any) -> None:
    # On a full disk, closing tries again to write what nobody will read.
    with suppress(OSError):
        file.close()


def cached(context: Context, start: Callable[[Context], Stream], path: str, key: object) -> Stream:
    """An empty `path` stands for memory. An epoch that is left unfinished is not kept."""

    def filling() -> Iterator[Any]:
        seen = _OnDisk(path) if path else list[Element]()
        for item in source:
            if not isinstance(item, FAILURES):
                seen.append(item)
            yield item
        context.kept[key] = seen

    if key in context.kept:
        return Stream(iter(context.kept[key]))
    source = attempted(start(context).elements())
    return Stream(raising(filling()))
