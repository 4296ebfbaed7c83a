"""Which of a session's variables are on its accelerator.

A variable keeps its NumPy memory, which is out of date after a write on the device. The variable is
known here by that memory's `id`. All changes are made under the session's write lock.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from tensorlet.backends import accelerator
from tensorlet.graph import errors


@dataclass
class Copy:
    memory: np.ndarray
    value: Any = None  # on the device, unless the host has written since
    is_newer: bool = False


class Watcher(Protocol):
    def notice(self, moved: Collection[int]) -> None:
        """These variables are going to the device for the first time."""


class Residence:
    def __init__(self, lock: Any, gpu: int | None, is_forced: bool) -> None:
        """If `is_forced`, every program goes to XLA, on JAX's CPU device where there is no GPU."""
        self.lock = lock
        self.is_forced = is_forced
        self._gpu = gpu
        self._copies: dict[int, Copy] = {}
        self._watchers: WeakSet[Watcher] = WeakSet()

    @property
    def device(self) -> Any:
        """None if the GPU turns out not to work, or belongs to the parent of this process."""
        return None if accelerator.is_inherited() else self._device

    @cached_property
    def _device(self) -> Any:
        if self._gpu is None or not (gpus := accelerator.gpus()):
            return accelerator.xla_backend().cpu() if self.is_forced else None
        if self._gpu >= len(gpus):
            message = f"visible_device_list names GPU {self._gpu}, but there are {len(gpus)}."
            raise errors.InvalidArgumentError(None, None, message)
        return gpus[self._gpu]

    def watch(self, watcher: Watcher) -> None:
        with self.lock:
            self._watchers.add(watcher)
            watcher.notice(list(self._copies))

    def bytes_away(self, arrays: Iterable[np.ndarray]) -> int:
        return sum(copy.memory.nbytes for copy in self._copies_of(arrays) if copy.is_newer)

    def send(self, arrays: Sequence[np.ndarray]) -> list[Copy]:
        """The caller holds the lock for as long as it uses the copies."""
        if new := {id(x) for x in arrays if id(x) not in self._copies}:
            for watcher in self._watchers:
                watcher.notice(new)
        copies = [self._copies.setdefault(id(x), Copy(x)) for x in arrays]
        for copy in copies:
            if copy.value is None:
                copy.value = accelerator.xla_backend().send(copy.memory, self.device)
        return copies

    def bring_home(self, arrays: Iterable[np.ndarray]) -> None:
        for copy in self._copies_of(arrays):
            if copy.is_newer:
                with self.lock:
                    self._fetch(copy)

    def give_to_host(self, arrays: Iterable[np.ndarray]) -> None:
        """The caller holds the lock until it has written to them."""
        for copy in self._copies_of(arrays):
            self._fetch(copy)
            copy.value = None

    def drop(self, array: np.ndarray | None) -> None:
        self._copies.pop(id(array), None)

    def clear(self) -> None:
        self._copies.clear()

    def _copies_of(self, arrays: Iterable[np.ndarray]) -> list[Copy]:
        return [copy for x in arrays if (copy := self._copies.get(id(x)))]

    def _fetch(self, copy: Copy) -> None:
        if copy.is_newer and accelerator.is_inherited():
            message = (
                "A variable is on the GPU, which a forked process cannot use. Fetch the variables "
                "before the fork, or start the process with the method 'spawn'."
            )
            raise errors.FailedPreconditionError(None, None, message)
        if copy.is_newer:
            copy.memory[...] = accelerator.xla_backend().fetch(copy.value)
            copy.is_newer = False
