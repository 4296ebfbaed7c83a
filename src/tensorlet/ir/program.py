"""Values and programs: what a back end is given."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import dims
from .dims import Guard, Shape, Size
from .primitives import EFFECTS, VIEWS


class Instruction:
    """One primitive applied to earlier instructions. It stands for its own result."""

    __slots__ = ("attrs", "dtype", "operands", "origin", "primitive", "shape")

    def __init__(
        self,
        primitive: str,
        operands: Sequence[Any],
        dtype: np.dtype,
        shape: Shape,
        attrs: dict[str, Any],
        origin: object,
    ) -> None:
        self.primitive = primitive
        self.operands = tuple(operands)
        self.dtype = dtype
        self.shape = shape
        self.attrs = attrs
        self.origin = origin  # what asked for this instruction; errors name it

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        return dims.product(self.shape)

    @property
    def bytes(self) -> Size:
        return self.size * self.dtype.itemsize


class CheckFailed(Exception):
    """A `check` stopped the program. The writes before it have happened."""

    def __init__(self, check: Instruction, details: Sequence[int]) -> None:
        super().__init__(check.attrs["explain"](*details))
        self.check = check
        self.origin = check.origin


@dataclass
class Program:
    """A straight line of instructions, valid for the arguments that it `accepts`."""

    arguments: list[Instruction]
    states: list[Instruction]
    instructions: list[Instruction]
    results: list[Instruction]
    guards: list[Guard]
    symbols: list[dims.Symbol]  # those that may vary

    @property
    def writes(self) -> bool:
        return bool(self.written)

    @property
    def written(self) -> set[Instruction]:
        """The states that it writes."""
        return {x.operands[0] for x in self.instructions if x.primitive == "write"}

    @property
    def checks(self) -> list[Instruction]:
        """Those of loops included. A back end reports a failed one by its position here."""
        return [x for x in self.everything() if x.primitive == "check"]

    def accepts(self, arrays: Sequence[np.ndarray]) -> bool:
        for argument, array in zip(self.arguments, arrays, strict=True):
            if argument.shape == array.shape:
                continue
            if argument.rank != array.ndim:
                return False
            if tuple(dims.value_for(size, arrays) for size in argument.shape) != array.shape:
                return False
        return all(
            dims.RELATIONS[relation](dims.value_for(dim, arrays), 0)
            for dim, relation in self.guards
        )

    def everything(self) -> list[Instruction]:
        """The instructions, with those of loops before each loop."""
        return [
            inner
            for x in self.instructions
            for inner in (*(x.attrs["loop"].body.everything() if x.primitive == "loop" else ()), x)
        ]

    def __str__(self) -> str:
        """Two programs that print alike compile alike, so this is also the key for their code."""
        return "\n".join(self._lines({}))

    def _lines(self, names: dict[Instruction, str]) -> list[str]:
        lines = []
        for instruction in (*self.arguments, *self.states, *self.instructions):
            if instruction.primitive == "loop":
                lines += instruction.attrs["loop"].lines(names)
            elif instruction not in names:
                names[instruction] = f"%{len(names)}"
                lines.append(_line(instruction, names))
        lines += [f"guard {dim} {relation} 0" for dim, relation in self.guards]
        return [*lines, "return " + ", ".join(names[result] for result in self.results)]


class Carried(NamedTuple):
    state: Instruction
    initial: Instruction
    next: Instruction
    last: Instruction


class Row(NamedTuple):
    """In each trip, `value` is the row of `stack` at the loop's index."""

    value: Instruction
    stack: Instruction


@dataclass(eq=False)
class Loop:
    """Ends after `trips`, or where its `exit` check fails."""

    trips: Size | None
    reverse: bool
    index: Instruction
    carried: list[Carried]
    rows: list[Row]
    emitted: list[Row]
    instructions: list[Instruction]

    @cached_property
    def exit(self) -> Instruction | None:
        return next((x for x in self.instructions if "exits" in x.attrs), None)

    @cached_property
    def body(self) -> Program:
        """Its arguments are the index, the rows, and then the values from outside."""
        states = [x.state for x in self.carried]
        arguments = [self.index, *(row.value for row in self.rows)]
        instructions: list[Any] = []
        known = {*arguments, *states, *self.instructions}

        def take(value: Instruction) -> None:
            if value not in known:
                known.add(value)
                is_free = _costs_nothing(value)
                for operand in value.operands if is_free else ():
                    take(operand)
                (instructions if is_free else arguments).append(value)

        results = [row.value for row in self.emitted]
        for instruction in self.instructions + self._writes():
            for operand in instruction.operands:
                take(operand)
            instructions.append(instruction)
        for result in results:
            take(result)
        return Program(arguments, states, instructions, results, [], [])

    def _writes(self) -> list[Instruction]:
        changing = [x for x in self.carried if x.next is not x.state]
        return [
            Instruction("write", [x.state, x.next], x.state.dtype, (), {}, None) for x in changing
        ]

    @property
    def outside(self) -> list[Instruction]:
        return self.body.arguments[1 + len(self.rows) :]

    @property
    def operands(self) -> tuple[Instruction, ...]:
        return (
            *(x.initial for x in self.carried),
            *(row.stack for row in self.rows),
            *self.outside,
        )

    def pruned(self, live: Container[Instruction]) -> Loop:
        """Without what the outputs in `live` do not need."""
        emitted = [row for row in self.emitted if row.stack in live]
        carried = [x for x in self.carried if x.last in live]
        while True:
            results = [*(row.value for row in emitted), *(x.next for x in carried)]
            instructions = live_instructions(self.instructions, results)
            used = {*results, *(x for user in instructions for x in user.operands)}
            needed = [x for x in self.carried if x.state in used or x.last in live]
            if len(needed) == len(carried):
                rows = [row for row in self.rows if row.value in used]
                return Loop(
                    self.trips, self.reverse, self.index, carried, rows, emitted, instructions
                )
            carried = needed

    def lines(self, names: dict[Instruction, str]) -> list[str]:
        operands = ", ".join(names[x] for x in self.operands)
        inner = ["    " + line for line in self.body._lines(dict(names))]
        outputs = [*(x.last for x in self.carried), *(row.stack for row in self.emitted)]
        names.update({x: f"%{i}" for i, x in enumerate(outputs, len(names))})
        listed = ", ".join(names[x] for x in outputs)
        return [f"{listed} = loop({operands}, trips={self.trips}, reverse={self.reverse})", *inner]


def _costs_nothing(value: Instruction) -> bool:
    """A transpose is left outside a loop, since its copy is quicker to multiply by."""
    if value.primitive == "constant":
        return value.rank == 0
    return value.primitive in ("size", "iota", *VIEWS) and value.primitive != "transpose"


def can_fail(instruction: Instruction) -> bool:
    if instruction.primitive == "loop":
        return any(map(can_fail, instruction.attrs["traced"].instructions))
    return instruction.primitive == "check" and "exits" not in instruction.attrs


def _line(instruction: Instruction, names: dict[Instruction, str]) -> str:
    parts = [names[operand] for operand in instruction.operands]
    line = f"{instruction.primitive}({', '.join(parts + _format_attrs(instruction.attrs))})"
    if instruction.primitive in EFFECTS:
        return line
    return f"{names[instruction]}: {instruction.dtype}{list(instruction.shape)} = {line}"


def _format_attrs(attrs: dict[str, Any]) -> list[str]:
    if "array" in attrs:
        array = attrs["array"]
        return ["..." if array.ndim else repr(array.item())]
    return [f"{key}={value}" for key, value in attrs.items() if key not in ("shape", "explain")]


def live_instructions(
    instructions: Sequence[Instruction], results: Sequence[Instruction]
) -> list[Instruction]:
    """Drops what neither a result nor an effect needs."""
    live = set(results)
    for instruction in reversed(instructions):
        if instruction in live or instruction.primitive in EFFECTS or can_fail(instruction):
            if instruction.primitive == "loop":
                loop = instruction.attrs["loop"] = instruction.attrs["traced"].pruned(live)
                instruction.operands = loop.operands
            live.add(instruction)
            live.update(instruction.operands)
    return [instruction for instruction in instructions if instruction in live]
