"""Writing a file so that it is either whole or as it was before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str], follow_link: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, safely on disk, if the block ends without an error.

    The files of a checkpoint must not follow links, or another checkpoint would get some of them.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe, such as /dev/stdout, must not be replaced.
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path) if follow_link else os.fspath(path)
    draft = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.remove(draft)
        if isinstance(error, OSError) and error.filename == draft:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def sync_folder_of(path: str) -> None:
    """Makes the renames beside `path` outlast a power cut, on systems that can be asked to."""
    with suppress(OSError):
        folder = os.open(os.path.dirname(path) or os.curdir, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
