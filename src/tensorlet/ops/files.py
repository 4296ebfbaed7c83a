"""Ops that read the file system, and its failures as TensorFlow's errors."""

import errno
import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from tensorlet.formats.errors import Corrupt
from tensorlet.graph import errors, shapes
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

__all__ = ["matching_files", "read_file"]

_ERRORS: dict[int | None, type[errors.OpError]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.EISDIR: errors.FailedPreconditionError,
    errno.ENOTDIR: errors.FailedPreconditionError,
    errno.ENOTEMPTY: errors.FailedPreconditionError,
    errno.ENOSPC: errors.ResourceExhaustedError,
}


def local_path(path: Any) -> str:
    """Takes text, bytes or a Path, and refuses the address of another file system."""
    name = os.fsdecode(path).removeprefix("file://")
    if re.match(r"[A-Za-z][A-Za-z0-9.]+://", name):
        raise errors.UnimplementedError(None, None, f"{name}; Tensorlet has only local files")
    return name


def op_error(path: Any, error: OSError) -> errors.OpError:
    kind = _ERRORS.get(error.errno, errors.UnknownError)
    return kind(None, None, f"{os.fsdecode(path)}; {error.strerror or error}")


@contextmanager
def reporting(path: Any) -> Iterator[None]:
    """Turns the failures of work on a file into TensorFlow's errors, which name it."""
    try:
        yield
    except OSError as error:
        raise op_error(path, error) from None
    except Corrupt as error:
        raise errors.DataLossError(None, None, f"{os.fsdecode(path)}; {error}") from None


@contextmanager
def opened(path: Any) -> Iterator[BinaryIO]:
    """A file to read, whose failures are TensorFlow's errors."""
    with reporting(path), open(local_path(path), "rb") as file:
        yield file


def matching(pattern: Any) -> list[str]:
    folder, name = os.path.split(local_path(pattern))
    # TensorFlow writes a bare name as ./name.
    return sorted(glob.glob(os.path.join(folder or os.curdir, name), include_hidden=True))


class ReadFile(HostOp):
    signature = "filename: string -> string"

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.inputs[0].static_shape, 0)

    def compute(self, resources: Resources, name: np.ndarray) -> list[bytes]:
        shapes.with_rank(name.shape, 0)
        with opened(name.item()) as file:
            return [file.read()]


def read_file(filename: Any, name: str | None = None) -> Tensor:
    return ReadFile.apply(filename, name=name)


class MatchingFiles(HostOp):
    signature = "pattern: string -> string"

    def infer(self) -> StaticShape:
        self.inputs[0].shape.with_rank_at_most(1)
        return (None,)

    def compute(self, resources: Resources, patterns: np.ndarray) -> list[list[bytes]]:
        return [sorted(os.fsencode(name) for x in patterns.flat for name in matching(x))]


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    return MatchingFiles.apply(pattern, name=name)
