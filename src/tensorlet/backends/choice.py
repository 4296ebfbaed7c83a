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
# A BLAS has every core for a large product, and generated code has one.
_LOSS_PER_MULTIPLY_ADD = 0.00001
_COMPILING_PROGRAM = 8000.0
_COMPILING_INSTRUCTION = 200.0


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
            depth = dims.example(instruction.operands[0].shape[-1])
            gain -= _LOSS_PER_MULTIPLY_ADD * elements * depth
        elif instruction.primitive not in VIEWS:
            gain += _INTERPRETING_ELEMENT * elements
    cost = _COMPILING_PROGRAM + _COMPILING_INSTRUCTION * len(program.instructions)
    return cost // gain if gain > 0 else math.inf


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
