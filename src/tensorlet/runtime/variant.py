"""One program of a segment, and the back end that runs it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorlet.backends import choice, locks, memory
from tensorlet.backends.footprint import Footprint
from tensorlet.backends.interpreter import Interpreter
from tensorlet.ops import waiting

from .lowering import Lowered
from .placement import Call, Placement
from .store import Store


def no_code(*arguments: Any) -> Any:
    """Answers as native code does when the arguments are not the kind that it was made for."""
    return NotImplemented


class Variant:
    """One program. It is interpreted until it has done enough work to pay for compiling."""

    def __init__(
        self,
        lowered: Lowered,
        store: Store,
        backend: str | None,
        placement: Placement | None,
        is_current: np.ndarray,
    ) -> None:
        self.lowered = lowered
        self.native: Callable[..., Any] = no_code
        program = lowered.program
        self.lock = store.write_lock if program.writes else None
        self._is_current = is_current
        self._placement = placement
        self._store = store
        self._interpreter = Interpreter(program, lowered.states, store.check_running)
        self._footprint = Footprint(program)
        # The system does not count new memory as used until it is written.
        self._unwritten = sum(array.nbytes for array in lowered.replaced.values())
        # A program that gives a variable new memory runs only once, and must pay off in that run.
        is_single_use = lowered.replaced and backend == choice.EAGER
        self._meter = choice.WorkMeter(program, None if is_single_use else backend)

    def prepare(self, arrays: Sequence[np.ndarray]) -> Call:
        """Does any compiling that is due, which must not keep other threads from writing.

        The caller then takes `lock`, if there is one, and makes the call.
        """
        if self._placement and (on_device := self._placement.prepare(arrays)):
            return on_device
        memory.require(self._unwritten)
        if self.native is no_code and self._meter.has_paid_off(arrays):
            self._compile()
        return self._run_on_host

    def _run_on_host(self, arrays: Sequence[np.ndarray]) -> list[Any]:
        if self._placement:
            self._placement.fetch_for_host()
        results = self.native(*arrays)
        if results is NotImplemented:
            memory.require(self._unwritten + self._footprint.of(arrays))
            results = self._interpreter(*arrays)
        return results

    def _compile(self) -> None:
        program = self.lowered.program
        states = self.lowered.states
        store = self._store
        lock = self._placement.native_lock if self._placement and self.lock else self.lock
        require = partial(_require_beside, self._unwritten)
        with waiting.off_the_clock(), locks.preparing:
            if self.native is no_code and (native := choice.native_backend()):
                self.native = native.bind(
                    program,
                    states,
                    lock,
                    store.threads,
                    store.check_running,
                    require,
                    self._is_current,
                )


def _require_beside(unwritten: int, size: int) -> None:
    memory.require(unwritten + size)
