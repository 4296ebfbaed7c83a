"""Host ops that move whole variables, and so must do without the copies that others work on."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from .operation import HostOp, Resources


class BorrowingOp(HostOp):
    """Gets the variables' own memory, which nothing changes meanwhile. It keeps none of it."""


class Source(Protocol):
    """A value that has been found, but not yet read."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def verify(self) -> None:
        """Raises what `read_into` would."""

    def read_into(self, array: np.ndarray) -> None: ...


class LoadingOp(HostOp):
    """An op whose outputs, where they are assigned to variables, are read straight into those."""

    def locate(self, opened: Resources, *inputs: Any, **unused: Any) -> Sequence[Source]:
        """One source for each output. What is put in `opened` is closed once they are read."""
        raise NotImplementedError
