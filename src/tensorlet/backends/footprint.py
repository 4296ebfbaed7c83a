"""Estimates the most memory that the interpreter holds at one time for a program."""

from collections.abc import Sequence

import numpy as np

from tensorlet.ir import Instruction, Program, dims
from tensorlet.ir.primitives import VIEWS

from . import memory

_HOLDING_NOTHING = (*VIEWS, "constant", "check", "loop", "write")


class Footprint:
    def __init__(self, program: Program) -> None:
        self._program = program
        # A bound that is quick to work out, and settles nearly all programs.
        self._bound = 2 * sum(x.bytes for x in (*program.everything(), *program.results))

    def of(self, arguments: Sequence[np.ndarray]) -> int:
        """In bytes. What is too small to matter counts as nothing."""
        is_large = dims.value_for(self._bound, arguments) > memory.LARGE
        return _peak(self._program, arguments) if is_large else 0


def _peak(program: Program, arguments: Sequence[np.ndarray]) -> int:
    """Goes backwards, so that a value is live from when it is first seen until it is made."""

    def held(x: Instruction) -> int:
        return 0 if x.primitive in _HOLDING_NOTHING else dims.value_for(x.bytes, arguments)

    made = set(program.instructions)
    written = [x.operands[1] for x in program.instructions if x.primitive == "write"]
    # Results and written values are copied.
    copies = sum(dims.value_for(x.bytes, arguments) for x in (*program.results, *written))
    live = made.intersection(program.results)
    total = sum(map(held, live))
    peak = total + copies
    for x in reversed(program.instructions):
        needed = made.intersection(x.operands) - live
        live |= needed
        total += sum(map(held, needed))
        if x.primitive == "loop":
            loop = x.attrs["loop"]
            outputs = [*(y.last for y in loop.carried), *(row.stack for row in loop.emitted)]
            working = sum(map(held, outputs)) + _peak(loop.body, arguments)
        else:
            # Flushing denormals takes an array of magnitudes.
            working = held(x) if x.dtype.kind == "f" else 0
        peak = max(peak, total + working)
        if x in live:
            total -= held(x)
    return peak
