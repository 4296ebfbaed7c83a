"""Decides which values exist in memory. Every other one is computed where it is used."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tensorlet.ir import Instruction, Program, Shape, Size, dims, product
from tensorlet.ir.primitives import ELEMENTWISE, SOURCES, VIEWS
from tensorlet.ir.values import identical, is_one, without_ones

from .machine import CACHED_BYTES

REDUCTIONS = ("reduce", "matmul")
# These are built from several pieces, one task each. A check's pieces are its report.
ASSEMBLED = ("concat", "update", "scatter", "check")

# Bounds the recursion in later stages.
_DEEPEST_EXPRESSION = 100
# A transposed right operand is copied first, if the product has this many rows and columns.
# One that outgrows the cache is copied strip by strip instead, in `products`.
_WORTH_PACKING = 8
_SLOW = ("exp", "expm1", "log", "log1p", "tanh", "sin", "cos", "pow", "rem", "gather", "sqrt")


@dataclass(eq=False)
class Task:
    """Computes all of `target`, or the piece that is its operand number `piece`."""

    target: Instruction
    piece: int | None = None
    # The stored values that it reads, and whether only at the index that it is computing.
    reads: dict[Instruction, bool] = field(default_factory=dict)
    work: int = 0  # instructions per element

    @property
    def value(self) -> Instruction:
        return self.target if self.piece is None else self.target.operands[self.piece]

    @property
    def shape(self) -> Shape:
        return without_ones(self.value.shape)


class _Use(NamedTuple):
    task: Task
    path: tuple[Instruction, ...] = ()  # what changed the index on the way from the task
    is_repeated: bool = False  # whether an element is needed more than once

    def through(self, instruction: Instruction, is_repeated: bool = False) -> "_Use":
        return _Use(self.task, (*self.path, instruction), self.is_repeated or is_repeated)


def is_source(value: Instruction) -> bool:
    """Whether the value is in memory before the program starts."""
    return value.primitive in SOURCES or (value.primitive == "constant" and value.rank > 0)


def split_axes(source: Shape, result: Shape) -> list[range] | None:
    """The axes of `result` that each axis of `source` was split into; None if any were joined."""
    groups, end = [], 0
    for size in source:
        start = end
        covered: Size = 1
        while not identical([covered], [size]):
            if end == len(result):
                return None
            covered, end = covered * result[end], end + 1
        groups.append(range(start, end))
    return groups if all(map(is_one, result[end:])) else None


class Tasks:
    """A program's stored values, each with the tasks that compute it."""

    def __init__(self, program: Program) -> None:
        self.instructions: list[Instruction] = []
        self.of: dict[Instruction, list[Task]] = {}
        self._stored: set[Instruction] = set()
        self._arguments = set(program.arguments)
        for instruction in program.instructions:
            if instruction.primitive == "write":
                state, value = instruction.operands
                operands = [state, self._own_memory(value)]
                instruction = Instruction("write", operands, state.dtype, (), {}, None)
            elif instruction.primitive == "loop":
                instruction = self._with_operands_stored(instruction)
            self.instructions.append(instruction)
        self.results = [self._own_memory(result) for result in program.results]
        # The stored values whose layout is not ours to choose.
        self.row_major = set(self._stored)
        self._find_tasks()

    def _own_memory(self, value: Instruction) -> Instruction:
        """`value`, or a copy if it has no memory that could be handed over."""
        if self._is_given(value) or value in self._stored:
            return self._copy(value)
        self._stored.add(value)
        return value

    def _is_given(self, value: Instruction) -> bool:
        return is_source(value) or value.primitive == "output" or value in self._arguments

    def _copy(self, value: Instruction) -> Instruction:
        copy = Instruction("copy", [value], value.dtype, value.shape, {}, None)
        self.instructions.append(copy)
        self._stored.add(copy)
        return copy

    def _with_operands_stored(self, instruction: Instruction) -> Instruction:
        """A loop changes its carried values in place, so it starts from copies."""
        loop = instruction.attrs["loop"]
        others = instruction.operands[len(loop.carried) :]
        self._stored.update(x for x in others if not self._is_given(x))
        operands = [*(self._copy(x.initial) for x in loop.carried), *others]
        result = Instruction("loop", operands, instruction.dtype, (), instruction.attrs, None)
        tasks = self.of[result] = [Task(result, reads=dict.fromkeys(operands, False))]
        self.of |= {x.last: tasks for x in loop.carried} | {x.stack: tasks for x in loop.emitted}
        return result

    def _find_tasks(self) -> None:
        uses: dict[Instruction, set[_Use]] = defaultdict(set)
        depths: dict[Instruction, int] = defaultdict(int)
        for value in reversed(self.instructions):
            if value.primitive in ("write", "loop") or self._is_given(value):
                continue
            if self._needs_memory(value, uses[value], depths[value]):
                self.of[value] = self._new_tasks(value)
                passed = list(self._stored_uses(value))
                depths[value] = 0
            else:
                passed = self._operand_uses(value, uses.pop(value))
            for operand, use in passed:
                uses[operand].add(use)
                depths[operand] = max(depths[operand], depths[value] + 1)
        for value, found in uses.items():
            for task, path, _ in found:
                task.reads[value] = task.reads.get(value, True) and not path

    def _needs_memory(self, value: Instruction, uses: set[_Use], depth: int) -> bool:
        if value in self._stored or value.primitive in (*REDUCTIONS, *ASSEMBLED):
            return True
        if not value.operands:
            return False
        if depth > _DEEPEST_EXPRESSION:
            return True
        return value.primitive not in VIEWS and (len(uses) > 1 or any(u.is_repeated for u in uses))

    def _new_tasks(self, value: Instruction) -> list[Task]:
        if value.primitive not in ASSEMBLED:
            return [Task(value)]
        self.row_major.add(value)
        if value.primitive == "scatter":
            # Rows are often made from the base, which can be changed in place once they are stored.
            if value.operands[0].primitive != "broadcast":
                self._stored.add(value.operands[2])
            return [Task(value, 0), Task(value, 2)]
        return [Task(value, piece) for piece in range(len(value.operands))]

    def _stored_uses(self, value: Instruction) -> Iterator[tuple[Instruction, _Use]]:
        tasks = self.of[value]
        if value.primitive not in ASSEMBLED:
            yield from self._operand_uses(value, {_Use(tasks[0])})
            return
        for task in tasks:
            yield task.value, _Use(task)
        if value.primitive == "scatter":
            yield value.operands[1], _Use(tasks[1]).through(value)

    def _operand_uses(self, value: Instruction, uses: set[_Use]) -> list[tuple[Instruction, _Use]]:
        primitive, operands = value.primitive, value.operands
        if primitive in ELEMENTWISE or primitive == "gather":
            for use in uses:
                use.task.work += 10 if primitive in _SLOW else 1
        if primitive == "reshape" and split_axes(operands[0].shape, value.shape) is None:
            self._store_row_major(operands[0])
        if primitive == "matmul" and _is_worth_packing(value):
            self._store_row_major(operands[1])
        passed = []
        for position, operand in enumerate(operands):
            same_size = identical(without_ones(operand.shape), without_ones(value.shape))
            if primitive in (*ELEMENTWISE, "copy", "reshape") and same_size:
                passed += [(operand, use) for use in uses]
            else:
                repeats = primitive not in ("reshape", "transpose", "slice", "reduce")
                repeats &= not (primitive == "gather" and position == 1 and same_size)
                passed += [(operand, use.through(value, repeats)) for use in uses]
        return passed

    def _store_row_major(self, value: Instruction) -> None:
        self._stored.add(value)
        self.row_major.add(value)


def _is_worth_packing(matmul: Instruction) -> bool:
    a, b = matmul.operands
    batch = matmul.attrs["batch"]
    split = a.rank - matmul.attrs["depth"]
    sizes = product(matmul.shape[batch:split]), product(matmul.shape[split:])
    is_cached = dims.typical(product(b.shape[batch:])) * b.dtype.itemsize <= CACHED_BYTES
    is_wide = min(map(dims.typical, sizes)) >= _WORTH_PACKING
    return b.primitive == "transpose" and is_cached and is_wide
