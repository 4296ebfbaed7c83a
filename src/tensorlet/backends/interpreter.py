"""Runs a program one instruction at a time, on NumPy."""

import math
import sys
from collections import deque
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tensorlet.ir import CheckFailed, Dim, Instruction, Loop, Program, dims
from tensorlet.ir.primitives import compute, flushed


class Interpreter:
    def __init__(
        self,
        program: Program,
        states: Sequence[np.ndarray],
        look: Callable[[], None] = lambda: None,
    ) -> None:
        """Loops call `look` at each trip, and it raises if they should end."""
        self._look = look
        self._program = program
        self._states = dict(zip(program.states, states, strict=True))
        self._last_uses = _last_uses(program)

    def __call__(self, *arguments: np.ndarray) -> list[np.ndarray]:
        """The results, as arrays of the caller's own."""
        with np.errstate(all="ignore"):
            # Native arithmetic also takes a denormal operand for zero.
            return self._run([*map(flushed, arguments)], arguments)

    def _run(self, given: list[np.ndarray], arguments: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Sizes refer to `arguments`, which for a loop's body are those of the whole program."""
        values = self._states | dict(zip(self._program.arguments, given, strict=True))
        writes: dict[Instruction, np.ndarray] = {}
        for instruction in self._program.instructions:
            if instruction.primitive == "output":
                continue
            operands = [values[operand] for operand in instruction.operands]
            if instruction.primitive == "write":
                # A copy, since the value may be a view of a state that is also written.
                writes[instruction.operands[0]] = operands[1].copy()
            elif instruction.primitive not in ("check", "loop"):
                values[instruction] = _compute(instruction, operands, arguments)
            else:
                try:
                    _control(instruction, values, arguments, self._look)
                except CheckFailed:
                    self._commit(writes)
                    raise
            for dead in self._last_uses.get(instruction, ()):
                del values[dead]
        results = [values[result].copy() for result in self._program.results]
        self._commit(writes)
        return results

    def _commit(self, writes: dict[Instruction, np.ndarray]) -> None:
        # One loop in C, where Ctrl-C cannot come between two writes.
        targets = [self._states[state] for state in writes]
        deque(map(np.ndarray.__setitem__, targets, repeat(...), writes.values()), maxlen=0)


def _control(
    instruction: Instruction,
    values: dict[Instruction, np.ndarray],
    arguments: Sequence[np.ndarray],
    look: Callable[[], None],
) -> None:
    if instruction.primitive == "loop":
        _repeat(instruction.attrs["loop"], values, arguments, look)
    elif not values[instruction.operands[0]]:
        raise CheckFailed(instruction, [int(values[x]) for x in instruction.operands[1:]])


def _repeat(
    loop: Loop,
    values: dict[Instruction, np.ndarray],
    arguments: Sequence[np.ndarray],
    look: Callable[[], None],
) -> None:
    values.update({x.last: values[x.initial].copy() for x in loop.carried})
    values.update({x: np.empty(_resolve(x.shape, arguments), x.dtype) for _, x in loop.emitted})
    body = Interpreter(loop.body, [values[x.last] for x in loop.carried], look)
    outside = [values[x] for x in loop.outside]
    trips = range(sys.maxsize if loop.trips is None else _resolve(loop.trips, arguments))
    for index in reversed(trips) if loop.reverse else trips:
        look()
        rows = [values[row.stack][index, ...] for row in loop.rows]
        try:
            results = body._run([np.array(index, np.int64), *rows, *outside], arguments)
        except CheckFailed as failure:
            if failure.check is loop.exit:
                break
            raise
        for row, result in zip(loop.emitted, results, strict=True):
            values[row.stack][index] = result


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
        return dims.value_for(attr, arguments)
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
