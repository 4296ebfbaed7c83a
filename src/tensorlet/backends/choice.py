"""Decides when a program is worth compiling.

Work is counted and never timed, so that a seeded program changes back end at the same step in every
run. The unit is roughly a microsecond.
"""

import math
import sys
from functools import cache
from types import ModuleType

import numpy as np

from tensorlet.ir import Program, dims
from tensorlet.ir.primitives import VIEWS

_INTERPRETING_INSTRUCTION = 4.0
_INTERPRETING_ELEMENT = 0.002
# A BLAS has every core for a large product, and blocks for the cache when an operand outgrows it.
_LOSS_PER_MULTIPLY_ADD = 0.00001
_LOSS_OUT_OF_CACHE = 0.00004
_CACHED_ELEMENTS = 2**18
# About half of the true cost, since a program that has come this far will most likely go on.
_COMPILING_PROGRAM = 12000.0
_COMPILING_INSTRUCTION = 500.0
# Asks for native code from the first run on, wherever that is the faster.
EAGER = "eager"


def is_compilable(dtype: np.dtype) -> bool:
    return dtype.kind in "biu" or dtype.char in "fd"


def runs_before_compiling(program: Program, forced: str | None) -> float:
    """How often to interpret `program` before its native code would have paid for itself."""
    values = (*program.arguments, *program.states, *program.instructions)
    if forced == "interpreter" or not all(is_compilable(value.dtype) for value in values):
        return math.inf
    if forced == "native":
        return 0
    gain = _INTERPRETING_INSTRUCTION * (1 + len(values))
    for instruction in program.instructions:
        elements = dims.example(instruction.size)
        if instruction.primitive == "matmul":
            depth, columns = dims.examples(instruction.operands[1].shape[-2:])
            fits = depth * columns <= _CACHED_ELEMENTS
            gain -= (_LOSS_PER_MULTIPLY_ADD if fits else _LOSS_OUT_OF_CACHE) * elements * depth
        elif instruction.primitive not in VIEWS:
            gain += _INTERPRETING_ELEMENT * elements
    if gain <= 0:
        return math.inf
    cost = _COMPILING_PROGRAM + _COMPILING_INSTRUCTION * len(program.instructions)
    return 0 if forced == EAGER else cost // gain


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
