"""Values and programs: what a back end is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import dims
from .dims import Guard, Shape, Size
from .primitives import EFFECTS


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


class CheckFailed(Exception):
    """A `check` stopped the program. The writes before it have happened."""

    def __init__(self, check: Instruction, details: Sequence[int]) -> None:
        super().__init__(check.attrs["explain"](*details))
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
        return any(instruction.primitive == "write" for instruction in self.instructions)

    def accepts(self, arrays: Sequence[np.ndarray]) -> bool:
        def read(symbol: dims.Symbol) -> int:
            return symbol.read(arrays)

        for argument, array in zip(self.arguments, arrays, strict=True):
            if argument.shape == array.shape:
                continue
            if argument.rank != array.ndim:
                return False
            if tuple(dims.evaluate(size, read) for size in argument.shape) != array.shape:
                return False
        return all(
            dims.RELATIONS[relation](dims.evaluate(dim, read), 0) for dim, relation in self.guards
        )

    def __str__(self) -> str:
        """Two programs that print alike compile alike, so this is also the key for their code."""
        names: dict[Instruction, str] = {}
        lines = []
        for instruction in (*self.arguments, *self.states, *self.instructions):
            names[instruction] = f"%{len(names)}"
            parts = [names[operand] for operand in instruction.operands]
            parts += _format_attrs(instruction.attrs)
            line = f"{instruction.primitive}({', '.join(parts)})"
            if instruction.primitive not in EFFECTS:
                line = (
                    f"{names[instruction]}: {instruction.dtype}{list(instruction.shape)} = {line}"
                )
            lines.append(line)
        lines += [f"guard {dim} {relation} 0" for dim, relation in self.guards]
        lines.append("return " + ", ".join(names[result] for result in self.results))
        return "\n".join(lines)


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
        if instruction in live or instruction.primitive in EFFECTS:
            live.add(instruction)
            live.update(instruction.operands)
    return [instruction for instruction in instructions if instruction in live]
