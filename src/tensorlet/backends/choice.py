"""Decides when a program is worth compiling.

Work is counted and never timed, so that a seeded program changes back end at the same step in every
run. The unit is roughly ten picoseconds.
"""

import sys
from collections.abc import Sequence
from functools import cache
from types import ModuleType

import numpy as np

from tensorlet.ir import Program, Size, dims
from tensorlet.ir.primitives import VIEWS

_INTERPRETING_INSTRUCTION = 400_000
_INTERPRETING_ELEMENT = 200
_COPYING_ELEMENT = 30
# About half of the true cost, since a program that has come this far will most likely go on.
_COMPILING_PROGRAM = 3000 * _INTERPRETING_INSTRUCTION
_COMPILING_INSTRUCTION = 125 * _INTERPRETING_INSTRUCTION
# A loop without a limit may run for any time, so it counts as long enough to be compiled at once.
_OPEN_TRIPS = 10_000

# Asks for native code from the first run on.
EAGER = "eager"


def is_compilable(dtype: np.dtype) -> bool:
    return dtype.kind in "biu" or dtype.char in "fd"


class WorkMeter:
    """Adds up what native code would have saved on one program."""

    def __init__(self, program: Program, backend: str | None) -> None:
        instructions = program.everything()
        values = (*program.arguments, *program.states, *instructions)
        cost = _COMPILING_PROGRAM + _COMPILING_INSTRUCTION * len(instructions)
        self._unpaid = 0 if backend else cost
        self._gain: Size = 1 if backend == "native" else _gain(program)
        if backend == "interpreter" or not all(is_compilable(value.dtype) for value in values):
            self._gain = 0

    def has_paid_off(self, arguments: Sequence[np.ndarray]) -> bool:
        """Counts one more run."""
        self._unpaid -= dims.value_for(self._gain, arguments)
        return self._unpaid < 0


def _gain(program: Program) -> Size:
    count = 1 + len(program.arguments) + len(program.states) + len(program.instructions)
    gain: Size = _INTERPRETING_INSTRUCTION * count
    gain += _COPYING_ELEMENT * sum(x.size for x in (*program.arguments, *program.results))
    for instruction in program.instructions:
        if instruction.primitive == "matmul":
            # A BLAS is as fast, but can only take a convolution's windows once they are copied.
            is_windowed = instruction.attrs["depth"] > 1
            gain += _COPYING_ELEMENT * instruction.operands[0].size * is_windowed
            gain += _INTERPRETING_ELEMENT * instruction.size
        elif instruction.primitive == "loop":
            loop = instruction.attrs["loop"]
            gain += _gain(loop.body) * (_OPEN_TRIPS if loop.trips is None else loop.trips)
        elif instruction.primitive not in VIEWS:
            gain += _INTERPRETING_ELEMENT * instruction.size
    return gain


@cache
def native_backend() -> ModuleType | None:
    """The native back end. It loads at first use, since LLVM takes longer than most programs."""
    try:
        from . import native

        native.check_machine()
    except (ImportError, OSError) as error:
        print(
            f"tensorlet: native code is not available ({error}); using the slower interpreter.",
            file=sys.stderr,
        )
        return None
    return native
