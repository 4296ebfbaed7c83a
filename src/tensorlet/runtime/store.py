"""What one session keeps between runs: its variables, and the resources of host ops."""

import math
import sys
import weakref
from collections.abc import Callable
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

import numpy as np

from tensorlet.backends import locks, memory
from tensorlet.graph import errors
from tensorlet.graph.operation import Operation
from tensorlet.ops import waiting

from .residence import Residence

Resource = TypeVar("Resource")
_ALIGNMENT = 64


class Reader(Protocol):
    def forget(self) -> None:
        """Drops whatever was made for an array that has been replaced."""


class Store:
    def __init__(self, session: Any = None, threads: int = 0) -> None:
        # The most threads that one run may use, or 0 for one on each core.
        self.threads = threads
        # Resources and runners refer to a store, so it would outlive a session that is dropped.
        self._session = session and weakref.proxy(session, self._lose_session)
        # Held while a program that writes is running, so that no thread's update is lost.
        self.write_lock = waiting.Lock(locks.UPDATING)
        # Set if programs may run on an accelerator.
        self.residence: Residence | None = None
        self._arrays: dict[Operation, np.ndarray] = {}
        self._readers: dict[Operation, WeakSet[Reader]] = {}
        self._resources: dict[object, Any] = {}
        self.is_closed = False
        self._lock = locks.brief()

    def _lose_session(self, _: object, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit, modules are being emptied, and daemon threads have stopped with their locks held.
        if not is_exiting():
            self.close()

    def check_running(self) -> None:
        """Raises if the run should end. Whatever may go on for ever calls this now and then."""
        self._check_open()
        waiting.check_deadline()

    def _check_open(self) -> None:
        if self.is_closed:
            raise errors.CancelledError(None, None, "The session was closed.")

    def array(self, variable: Operation, reader: Reader | None = None) -> np.ndarray | None:
        """The variable's own memory, or None. It stays valid until `reader` is told to forget.

        Without a reader, the contents are wanted now, and are fetched from the accelerator.
        """
        with self._lock:
            self._check_open()
            if reader is not None:
                self._readers.setdefault(variable, WeakSet()).add(reader)
            array = self._arrays.get(variable)
        if self.residence and reader is None and array is not None:
            self.residence.bring_home([array])
        return array

    def adopt(self, variable: Operation, array: np.ndarray) -> None:
        """Gives a variable its first value, or one of another shape, from `aligned_empty`."""
        with self._lock:
            old = self._arrays.get(variable)
            self._arrays[variable] = array
            readers = list(self._readers.pop(variable, ()))
        for reader in readers:
            reader.forget()
        if self.residence:
            self.residence.drop(old)

    def own_state(self, op: Any) -> np.ndarray:
        with self._lock:
            return self._arrays.setdefault(op, op.initial_state())

    def lookup(self, key: object, create: Callable[[], Resource]) -> Resource:
        if (resource := self._resources.get(key)) is not None:
            return resource
        with self._lock:
            # Nobody would ever close a queue that was made later, or wake its waiters.
            self._check_open()
            if key not in self._resources:
                self._resources[key] = create()
            return self._resources[key]

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        self.check_running()
        return self._session.run(fetches, feed_dict)

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            resources = list(self._resources.values())
            readers = [reader for some in self._readers.values() for reader in some]
            for contents in (self._arrays, self._readers, self._resources):
                contents.clear()
        # Plans are full of cycles, and the variables' memory should not wait for the collector.
        for reader in readers:
            reader.forget()
        if self.residence:
            self.residence.clear()
        for resource in resources:
            if hasattr(resource, "close"):
                resource.close()


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Vector loads that straddle cache lines take twice as long."""
    size = math.prod(shape) * dtype.itemsize
    memory.require(size)
    if dtype.kind == "O":
        return np.empty(shape, dtype)
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + size].view(dtype).reshape(shape)
