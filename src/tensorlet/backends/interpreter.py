"""Runs a program one instruction at a time, on NumPy."""

import math
import sys
from collections import deque
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tensorlet.ir import CheckFailed, Dim, Instruction, Program, dims
from tensorlet.ir.primitives import compute, flushed


class Interpreter:
    def __init__(self, program: Program, states: Sequence[np.ndarray]) -> None:
        self._program = program
        self._states = dict(zip(program.states, states, strict=True))
        self._last_uses = _last_uses(program)

    def __call__(self, *arguments: np.ndarray) -> list[np.ndarray]:
        """The results, as arrays of the caller's own."""
        values = dict(self._states)
        writes: dict[Instruction, np.ndarray] = {}
        with np.errstate(all="ignore"):
            # Native arithmetic also takes a denormal operand for zero.
            values.update(zip(self._program.arguments, map(flushed, arguments), strict=True))
            for instruction in self._program.instructions:
                operands = [values[operand] for operand in instruction.operands]
                if instruction.primitive == "write":
                    # A copy, since the value may be a view of a state that is also written.
                    writes[instruction.operands[0]] = operands[1].copy()
                elif instruction.primitive != "check":
                    values[instruction] = _compute(instruction, operands, arguments)
                elif not operands[0]:
                    self._commit(writes)
                    raise CheckFailed(instruction, [int(detail) for detail in operands[1:]])
                for dead in self._last_uses.get(instruction, ()):
                    del values[dead]
        results = [values[result].copy() for result in self._program.results]
        self._commit(writes)
        return results

    def _commit(self, writes: dict[Instruction, np.ndarray]) -> None:
        # One loop in C, where Ctrl-C cannot come between two writes.
        targets = [self._states[state] for state in writes]
        deque(map(np.ndarray.__setitem__, targets, repeat(...), writes.values()), maxlen=0)


def _compute(
    instruction: Instruction, operands: list[np.ndarray], arguments: Sequence[np.ndarray]
) -> np.ndarray:
    attrs = instruction.attrs
    if attrs:
        attrs = {name: _resolve(attr, arguments) for name, attr in attrs.items()}
    try:
        return compute(instruction.primitive, operands, instruction.dtype, **attrs)
    except ValueError:
        # NumPy's answer to a size that it cannot even count.
        shape = _resolve(instruction.shape, arguments)
        if math.prod(shape) * instruction.dtype.itemsize > sys.maxsize:
            raise MemoryError(f"Unable to allocate a tensor of shape {shape}") from None
        raise


def _resolve(attr: Any, arguments: Sequence[np.ndarray]) -> Any:
    """An attribute with its run-time sizes filled in."""
    if isinstance(attr, tuple):
        return tuple([_resolve(item, arguments) for item in attr])
    if isinstance(attr, Dim):
        return dims.evaluate(attr, lambda symbol: symbol.read(arguments))
    return attr


def _last_uses(program: Program) -> dict[Instruction, list[Instruction]]:
    """For each instruction, the values that nothing needs after it."""
    last_user = {operand: user for user in program.instructions for operand in user.operands}
    for result in program.results:
        last_user.pop(result, None)
    dying: dict[Instruction, list[Instruction]] = {}
    for value, user in last_user.items():
        dying.setdefault(user, []).append(value)
    return dying
