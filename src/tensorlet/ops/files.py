"""Ops that read the file system."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from tensorlet.graph import errors, shapes
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

__all__ = ["matching_files", "read_file"]

_ERRORS: dict[type[OSError], type[errors.OpError]] = {
    FileNotFoundError: errors.NotFoundError,
    PermissionError: errors.PermissionDeniedError,
    IsADirectoryError: errors.FailedPreconditionError,
    NotADirectoryError: errors.FailedPreconditionError,
}


@contextmanager
def opened(name: bytes) -> Iterator[BinaryIO]:
    """A file to read, whose failures are TensorFlow's errors."""
    try:
        with open(name, "rb") as file:
            yield file
    except OSError as error:
        kind = _ERRORS.get(type(error), errors.UnknownError)
        raise kind(None, None, f"{os.fsdecode(name)}; {error.strerror}") from None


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
        # TensorFlow writes a bare name as ./name.
        paths = [
            os.path.join(os.path.dirname(x) or b".", os.path.basename(x)) for x in patterns.flat
        ]
        return [sorted(name for path in paths for name in glob.glob(path, include_hidden=True))]


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    return MatchingFiles.apply(pattern, name=name)
