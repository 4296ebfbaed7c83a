"""Decides when a program is worth moving to an accelerator.

As in `choice`, work is counted and never timed. The unit is a picosecond, and the rates are round
figures for a few cores beside a GPU on PCIe. They have not been measured.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from tensorlet.ir import Instruction, Program, Size, dims
from tensorlet.ir.primitives import EFFECTS, SOURCES, VIEWS

# What the accelerator saves.
_MULTIPLY_ADD = 10
_ELEMENT = 200
# What it costs.
_CALL = 200_000_000
_INSTRUCTION = 1_000_000
_MOVED_BYTE = 200
_COMPILING_PROGRAM = 500_000_000_000
_COMPILING_INSTRUCTION = 2_000_000_000

_FREE = {*VIEWS, *SOURCES, *EFFECTS, "constant", "size", "output"}
_MOST_SIZES = 128
# A program that asks for the accelerator gets this many compilations without paying for them.
_MOST_UNPAID = 16


class OffloadMeter:
    """Adds up what the accelerator would have saved on one program, for each set of sizes.

    XLA compiles for fixed sizes, so those that never come again never pay.
    """

    def __init__(
        self, program: Program, is_asked_for: bool, is_kept_off: Callable[[Instruction], bool]
    ) -> None:
        self.could_gain = False
        self._symbols = program.symbols
        self._unpaid_left = _MOST_UNPAID if is_asked_for else 0
        self._cost = _COMPILING_PROGRAM + _COMPILING_INSTRUCTION * len(program.everything())
        moved = sum(x.bytes for x in (*program.arguments, *program.results))
        self._gain = _saving(program, is_kept_off) - _CALL - _MOVED_BYTE * moved
        self._unpaid: OrderedDict[tuple[int, ...], int] = OrderedDict()

    def has_paid_off(self, arguments: Sequence[np.ndarray], bytes_away: int) -> bool:
        """Counts one more run, for which the host would first fetch `bytes_away` of variables."""
        sizes = tuple(symbol.read(arguments) for symbol in self._symbols)
        unpaid = self._unpaid.pop(sizes, self._cost)
        if unpaid > 0 and self._unpaid_left > 0:
            self._unpaid_left -= 1
            unpaid = 0
        elif unpaid > 0:
            gain = dims.value_for(self._gain, arguments)
            unpaid -= max(0, gain + _MOVED_BYTE * bytes_away)
        if unpaid < self._cost:
            self.could_gain = True
            self._unpaid[sizes] = unpaid
            if len(self._unpaid) > _MOST_SIZES:
                self._unpaid.popitem(last=False)
        return unpaid <= 0


def written_states(program: Program) -> list[int]:
    """Their positions among the program's states."""
    written = program.written
    return [position for position, state in enumerate(program.states) if state in written]


def _saving(program: Program, is_kept_off: Callable[[Instruction], bool]) -> Size:
    saving: Size = 0
    for x in program.instructions:
        if x.primitive == "loop":
            loop = x.attrs["loop"]
            # A loop that can end early is only sure of one trip.
            is_counted = loop.exit is None and loop.trips is not None
            saving += _saving(loop.body, is_kept_off) * (loop.trips if is_counted else 1)
        elif x.primitive not in _FREE:
            saving += (0 if is_kept_off(x) else _work(x)) - _INSTRUCTION
    return saving


def _work(x: Instruction) -> Size:
    if x.primitive == "matmul":
        batch = x.attrs["batch"]
        summed = x.operands[1].shape[batch : batch + x.attrs["depth"]]
        return _MULTIPLY_ADD * x.size * dims.product(summed)
    # These two change a part of their first operand, in place.
    touched = x.operands[-1] if x.primitive in ("reduce", "scatter", "update") else x
    return _ELEMENT * touched.size
