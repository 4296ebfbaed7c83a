"""Runs one program on the accelerator or on the host, and has its variables follow."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any
from weakref import WeakSet

import numpy as np

from tensorlet.backends import accelerator, choice
from tensorlet.backends.interrupts import ctrl_c_deferred
from tensorlet.backends.offloading import OffloadMeter, written_states
from tensorlet.ir import Instruction

from .lowering import Lowered
from .residence import Copy, Residence

Call = Callable[[Sequence[np.ndarray]], list[Any]]
# A segment with more programs than this makes them for values that keep changing.
_MOST_VARIANTS_ASKED_FOR = 16


class Placement:
    def __init__(
        self, lowered: Lowered, residence: Residence, withdraw: Callable[[], None], number: int
    ) -> None:
        """`withdraw` makes every run of the segment come here. This is its program `number`."""
        program = self._program = lowered.program
        self._residence = residence
        self._withdraw = withdraw
        self._states = lowered.states
        self._positions = written_states(program)
        self._written = [lowered.states[i] for i in self._positions]
        self._runner: Any = None
        self._proven: WeakSet[Any] = WeakSet()

        instructions = program.everything()
        values = (*program.arguments, *program.states, *instructions)
        # A program that gives a variable new memory runs only once.
        is_worthwhile = residence.is_forced or not lowered.replaced
        self._can_move = is_worthwhile and all(choice.is_compilable(x.dtype) for x in values)
        is_asked_for = any(_is_labelled(x, "GPU") for x in instructions)
        self._meter = OffloadMeter(
            program,
            is_asked_for and number < _MOST_VARIANTS_ASKED_FOR,
            lambda x: _is_labelled(x, "CPU"),
        )

        # A call of native code can be under way, waiting for the lock, as its variables leave.
        # So it looks in `_gate` once it has the lock. While the key is there, no Python runs.
        self._gate = _Gate(self._fetch_for_native)
        taken = iter(residence.lock.acquire, None)
        self.native_lock = SimpleNamespace(
            acquire=map(self._gate.__getitem__, taken).__next__, release=residence.lock.release
        )
        residence.watch(self)

    def notice(self, moved: Collection[int]) -> None:
        if not set(map(id, self._states)).isdisjoint(moved):
            self._withdraw()
            self._gate.clear()

    def prepare(self, arrays: Sequence[np.ndarray]) -> Call | None:
        """Compiles for the device and returns the call, unless this run is for the host."""
        if not (self._can_move and self._is_due(arrays) and self._residence.device is not None):
            return None
        if self._runner is None:
            self._runner = accelerator.xla_backend().Runner(self._program, self._residence.device)
        return partial(self._run_on_device, self._runner.code_for(arrays))

    def _is_due(self, arrays: Sequence[np.ndarray]) -> bool:
        if self._residence.is_forced:
            return True
        is_due = self._meter.has_paid_off(arrays, self._residence.bytes_away(self._states))
        if self._meter.could_gain:
            self._withdraw()
        return is_due

    def fetch_for_host(self) -> None:
        """If the program writes, the caller holds the lock."""
        self._residence.bring_home(self._states)
        self._residence.give_to_host(self._written)

    def _fetch_for_native(self) -> None:
        try:
            self.fetch_for_host()
        except BaseException:
            self._residence.lock.release()
            raise

    def _run_on_device(self, code: Any, arrays: Sequence[np.ndarray]) -> list[Any]:
        residence = self._residence
        # Readers take the lock too, since a write uses up the arrays that they would read.
        with residence.lock:
            if code not in self._proven:
                # A first run is the one most likely to exhaust the device's memory.
                residence.bring_home(self._written)
            copies = residence.send(self._states)
            written = [copies[i] for i in self._positions]
            # Between using up a variable's array and storing its successor, it exists nowhere.
            with ctrl_c_deferred():
                try:
                    outcome = self._runner.run(code, [x.value for x in copies], arrays)
                except Exception as error:
                    _fall_back(written, error)
                    raise
                for copy, value in zip(written, outcome.written, strict=True):
                    copy.value, copy.is_newer = value, True
            self._proven.add(code)
        if outcome.failure:
            raise outcome.failure
        return outcome.results


class _Gate(dict[bool, None]):
    """Looking up True does nothing until the gate is cleared, and from then on calls `action`."""

    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__({True: None})
        self._action = action

    def __missing__(self, key: bool) -> None:
        self._action()


def _is_labelled(x: Instruction, kind: str) -> bool:
    """A constant is shared by its users, and has the label of any one of them."""
    return x.primitive != "constant" and kind in getattr(x.origin, "device", "").upper()


def _fall_back(written: Sequence[Copy], error: Exception) -> None:
    """After the device has failed, the variables that it used up have only their host memory."""
    used_up = [copy for copy in written if copy.value.is_deleted()]
    if any(copy.is_newer for copy in used_up):
        lost = "The variables that this run writes are back at the values last seen by the host."
        error.args = (f"{error}\n{lost}",)
    for copy in used_up:
        copy.value, copy.is_newer = None, False
