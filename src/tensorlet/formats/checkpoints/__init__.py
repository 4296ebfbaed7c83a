"""TensorFlow's checkpoints. One is named by the prefix that its files share."""

import glob
import os
import re
from contextlib import suppress

from ..errors import Corrupt
from .bundle import Bundle, index_path
from .slice_files import SliceFiles
from .stored import Checkpoint

V1, V2 = 1, 2
_DATA = ".data-?????-of-?????"
_PART = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
_DRAFT = ".????????.tmp"  # what `atomic.replacing` leaves when it is killed


def main_files(prefix: str) -> list[str]:
    """The index of version 2, or else the files of version 1."""
    return [index_path(prefix)] if os.path.isfile(index_path(prefix)) else _slice_files(prefix)


def _slice_files(prefix: str) -> list[str]:
    """A sharded checkpoint's prefix is a pattern."""
    return [prefix] if os.path.isfile(prefix) else sorted(filter(os.path.isfile, glob.glob(prefix)))


def load(prefix: str) -> Checkpoint:
    """Reads the list of tensors. Raises `errors.Corrupt` or OSError."""
    paths = main_files(prefix)
    if paths in ([], [index_path(prefix)]):
        return Bundle(prefix)
    stem = _PART.sub("", prefix)
    if stem != prefix and os.path.isfile(index_path(stem)):
        raise Corrupt(f"{prefix} is only one file of a checkpoint. Pass their prefix, {stem}")
    return SliceFiles(prefix, paths)


def remove(prefix: str, version: int) -> None:
    """The index goes first, so that what is left at any moment is not taken for a checkpoint."""
    if version == V2:
        endings = [index_path(""), _DATA, index_path("") + _DRAFT, _DATA + _DRAFT]
        paths = [path for ending in endings for path in glob.glob(glob.escape(prefix) + ending)]
    else:
        paths = _slice_files(prefix)
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)
