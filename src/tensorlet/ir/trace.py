"""Collects instructions into a program, folding constants and sharing repeats on the way."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np

from . import dims
from .dims import Dim, Shape, Size, Symbol
from .primitives import EFFECTS, MEANINGS, compute
from .program import Instruction, Program, can_fail, live_instructions

# Larger results are computed when the program runs, so that plans hold little memory.
_MOST_FOLDED = 1024
# Long axes want other code than short ones, so a guard tells them apart.
_LONG, _TYPICAL_IF_LONG = 1024, 8192

_current: ContextVar[Trace] = ContextVar("trace")
current_trace = _current.get


class Trace:
    """A program in the making, specialised to example arguments.

    Sizes are constants, apart from the symbols in `varying`. `seen` holds every symbol that was
    looked at, from which the caller can tell what to let vary the next time.
    """

    def __init__(self, varying: Collection[Symbol] = ()) -> None:
        self.origin: object = None
        self.seen: dict[Symbol, int] = {}
        self.examples: list[np.ndarray] = []
        self.arguments: list[Instruction] = []
        self.states: list[Instruction] = []
        self.check_count = 0
        # Unless this value is true, what is being traced has no effect, and cannot fail.
        self.only_if: Any = None
        self._varying = varying
        self._instructions: list[Instruction] = []
        self._guards: dict[dims.Guard, None] = {}
        self._repeats: dict[tuple[Any, ...], Instruction] = {}
        self._lengths: dict[int, Dim] = {}

    @contextmanager
    def active(self) -> Iterator[Trace]:
        trace_token = _current.set(self)
        guards_token = dims.recorded_guards.set(self._guards)
        try:
            with np.errstate(all="ignore"):
                yield self
        finally:
            dims.recorded_guards.reset(guards_token)
            _current.reset(trace_token)

    def finish(self, results: Sequence[Instruction]) -> Program:
        instructions = live_instructions(self._instructions, results)
        symbols = [symbol for symbol in self.seen if symbol in self._varying]
        guards = list(self._guards)
        return Program(self.arguments, self.states, instructions, list(results), guards, symbols)

    def add_argument(self, kind: type[Instruction], example: np.ndarray) -> Any:
        index = len(self.arguments)
        self.examples.append(example)
        shape = tuple(self._length(Symbol(index, axis)) for axis in range(example.ndim))
        self.arguments.append(kind("argument", (), example.dtype, shape, {"index": index}, None))
        return self.arguments[index]

    def add_state(self, kind: type[Instruction], array: np.ndarray) -> Any:
        index = len(self.states)
        self.states.append(kind("state", (), array.dtype, array.shape, {"index": index}, None))
        return self.states[index]

    def element(self, argument: int, position: int, pin: bool) -> Size:
        """An element of an argument, to be used as a size."""
        symbol = Symbol(argument, position, is_element=True)
        value = self.seen[symbol] = symbol.read(self.examples)
        dim = Dim.of(symbol, value)
        return dim if symbol in self._varying and not pin else int(dim)

    @contextmanager
    def body(self, parameters: Sequence[Instruction]) -> Iterator[list[Instruction]]:
        """Gives a list that ends up with the block's effects, and what depends on `parameters`."""
        start, varying = len(self._instructions), set(parameters)
        inside: list[Instruction] = []
        yield inside
        added = self._instructions[start:]
        del self._instructions[start:]
        for instruction in added:
            is_fixed = instruction.primitive not in (*EFFECTS, "loop")
            if is_fixed and varying.isdisjoint(instruction.operands):
                self._instructions.append(instruction)
            else:
                varying.add(instruction)
                inside.append(instruction)

    def append(self, *instructions: Instruction) -> None:
        self._instructions += instructions

    def add(self, instruction: Instruction) -> Any:
        """Appends `instruction`, or returns a constant or an earlier one with the same result."""
        instruction.origin = self.origin
        if instruction.primitive in EFFECTS:
            self.check_count += can_fail(instruction)
            self._instructions.append(instruction)
            return instruction
        instruction = _folded(instruction)
        known = self._repeats.setdefault(_key(instruction), instruction)
        if known is instruction:
            self._instructions.append(instruction)
        return known

    def _length(self, symbol: Symbol) -> Size:
        length = self.seen[symbol] = symbol.read(self.examples)
        # Lengths of 0 and 1 broadcast and reduce differently, so they get programs of their own.
        if symbol not in self._varying or length < 2:
            return length
        # Equal lengths are taken for the same one, which lets their loops fuse.
        if length not in self._lengths:
            if Dim.of(symbol, length) >= _LONG:
                symbol = replace(symbol, typical=_TYPICAL_IF_LONG)
            self._lengths[length] = Dim.of(symbol, length)
        return self._lengths[length]


def _is_static(attr: Any) -> bool:
    return all(map(_is_static, attr)) if isinstance(attr, tuple) else not isinstance(attr, Dim)


def _is_constant(value: Instruction) -> bool:
    if value.primitive != "broadcast":
        return value.primitive == "constant"
    is_small = _is_static(value.shape) and value.size <= _MOST_FOLDED
    return is_small and _is_constant(value.operands[0])


def _array_of(value: Instruction) -> np.ndarray:
    if value.primitive == "constant":
        return value.attrs["array"]
    return np.broadcast_to(_array_of(value.operands[0]), dims.examples(value.shape)).copy()


def _folded(instruction: Instruction) -> Instruction:
    primitive, attrs = instruction.primitive, instruction.attrs
    shape: Shape = instruction.shape
    if (
        primitive not in MEANINGS
        or primitive in ("constant", "broadcast")
        or not all(map(_is_constant, instruction.operands))
        or not _is_static((shape, *attrs.values()))
        or math.prod(dims.examples(shape)) > _MOST_FOLDED
    ):
        return instruction
    operands = list(map(_array_of, instruction.operands))
    array = compute(primitive, operands, instruction.dtype, **attrs)
    return type(instruction)(
        "constant", (), instruction.dtype, shape, {"array": array}, instruction.origin
    )


def _key(instruction: Instruction) -> tuple[Any, ...]:
    if instruction.primitive != "constant":
        attrs = repr(instruction.attrs) if instruction.attrs else ""
        return (instruction.primitive, instruction.dtype, attrs, *instruction.operands)
    array = instruction.attrs["array"]
    contents = array.tobytes() if array.size <= _MOST_FOLDED else id(array)
    return (array.dtype, array.shape, contents)
