"""Gives each stored value its buffer and each nest its schedule."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from tensorlet.ir import Instruction, Loop, Program, Size, product
from tensorlet.ir.values import INT64

from .fusion import Fusion, Kernel
from .indexing import NestBuilder
from .loops import Buffer, Nest
from .machine import Machine
from .regions import Region, find_regions
from .schedule import Schedule, best_schedule, effort
from .slots import Slots
from .tasks import Task, Tasks, is_source
from .tiling import Tiling

# Later kernels are likelier to suit a row-major buffer, so another layout must be clearly better.
_TRANSPOSING_PENALTY = 1.2
_WORK_PER_TRIP = 100
_OPEN_TRIPS = 100_000  # what a loop without a limit counts as


class Scheduled(NamedTuple):
    nest: Nest
    schedule: Schedule

    @property
    def buffers(self) -> list[Buffer]:
        return self.nest.buffers


@dataclass
class Tiled:
    """A region. Each part runs `starts`, and then `steps` on each of its tiles."""

    tiling: Tiling
    starts: list[Scheduled]
    steps: list[Scheduled]
    slots: Slots  # of the buffers that hold one tile, which each thread has to itself
    buffers: list[Buffer]  # the others


@dataclass
class Report:
    """A check's outcome and details. The program stops here if the first is zero."""

    check: Instruction
    buffer: Buffer

    @property
    def buffers(self) -> list[Buffer]:
        return [self.buffer]


@dataclass
class Repeat:
    """A loop, with the buffers that stand for its body's states, arguments and results."""

    loop: Loop
    body: "Layout"
    carried: list[Buffer]
    stacks: list[Buffer]
    outside: list[Buffer]
    emitted: list[Buffer]

    @property
    def trips(self) -> Size:
        return _OPEN_TRIPS if self.loop.trips is None else self.loop.trips

    @property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys([*self.carried, *self.stacks, *self.outside, *self.emitted]))


Step = Scheduled | Tiled | Report | Repeat


def constants(program: Program) -> list[Instruction]:
    """The constants that code is given, as opposed to those that are part of it."""
    return [x for x in program.instructions if is_source(x)]


class Layout:
    def __init__(self, program: Program, machine: Machine) -> None:
        self._machine = machine
        self._schedules: dict[str, Schedule] = {}
        self._tasks = tasks = Tasks(program)
        fusion = Fusion(tasks)
        self._buffers: dict[Instruction, Buffer] = {}
        self.arguments = [self._new_buffer(x) for x in program.arguments]
        self.bound = [self._new_buffer(x) for x in (*program.states, *constants(program))]
        self.results = [self._new_buffer(x) for x in tasks.results]
        self._buffers.update({x: self._buffers[state] for x, state in fusion.homes.items()})
        steps: list[Nest | Report | Repeat] = []
        for state in fusion.moved_aside:
            steps += self._move_aside(state)
        self._add_scratch([step for step in fusion.steps if isinstance(step, Kernel)])
        for step in fusion.steps:
            if isinstance(step, Kernel):
                steps += self._nests(step)
            elif step.instruction.primitive == "check":
                steps.append(Report(step.instruction, self._buffers[step.instruction]))
            else:
                steps.append(self._repeat(step.instruction))
        # In multiply-adds: all of it, and what is in regions.
        self.work = sum(map(_work_of, steps))
        self.tiled_work: Size = 0
        for loop in (step for step in steps if isinstance(step, Repeat)):
            self.tiled_work += loop.body.tiled_work * loop.trips
        outside = {*self.arguments, *self.bound, *self.results}
        self.steps = self._scheduled(steps, outside)
        self.slots = Slots([step.buffers for step in self.steps], outside)

    def with_inner(self) -> list["Layout"]:
        bodies = [step.body for step in self.steps if isinstance(step, Repeat)]
        return [self, *(inner for body in bodies for inner in body.with_inner())]

    def regions(self) -> list[Tiled]:
        return [x for layout in self.with_inner() for x in layout.steps if isinstance(x, Tiled)]

    def _repeat(self, instruction: Instruction) -> Repeat:
        loop = instruction.attrs["loop"]
        buffers = [self._buffers[x] for x in instruction.operands]
        first = len(loop.carried)
        second = len(loop.carried) + len(loop.rows)
        self._buffers.update(zip((x.last for x in loop.carried), buffers, strict=False))
        emitted = [self._new_buffer(row.stack) for row in loop.emitted]
        body = Layout(loop.body, self._machine)
        return Repeat(loop, body, buffers[:first], buffers[first:second], buffers[second:], emitted)

    def _new_buffer(self, value: Instruction, is_row_major: bool = True) -> Buffer:
        if value.primitive == "check":
            buffer = Buffer(INT64, (len(value.operands),))
        else:
            buffer = Buffer(value.dtype, value.shape)
        self._buffers[value] = buffer.lay_out() if is_row_major else buffer
        return buffer

    def _move_aside(self, state: Instruction) -> list[Nest]:
        copy = Instruction("copy", [state], state.dtype, state.shape, {}, None)
        buffer, task = self._new_buffer(copy), Task(copy)
        nests = self._nests(Kernel(task.shape, [task]))
        self._buffers[state] = buffer
        return nests

    def _add_scratch(self, kernels: list[Kernel]) -> None:
        """A value that is read only in the kernel that makes it stays in registers."""
        home = {task.target: kernel for kernel in kernels for task in kernel.tasks}
        shared = {
            x for k in kernels for task in k.tasks for x in task.reads if home.get(x) is not k
        }
        for value in home:
            is_row_major = value in self._tasks.row_major
            if value not in self._buffers and (value in shared or is_row_major):
                self._new_buffer(value, is_row_major)

    def _nests(self, kernel: Kernel) -> list[Nest]:
        """The kernel's nest, unless it stores nothing."""
        made = [self._buffers[x.target] for x in kernel.tasks if x.target in self._buffers]
        if 0 in kernel.shape:
            for buffer in made:
                buffer.lay_out()
        if not made or 0 in kernel.shape:
            return []
        nest = NestBuilder(kernel, self._buffers).nest()
        return [nest] if nest.stores else []

    def _scheduled(self, steps: list[Nest | Report | Repeat], outside: set[Buffer]) -> list[Step]:
        grouped: list[Nest | Region | Report | Repeat] = []
        for are_nests, run in groupby(steps, lambda step: isinstance(step, Nest)):
            members: list[Any] = list(run)
            grouped += find_regions(members) if are_nests else members
        users = Counter(buffer for step in grouped for buffer in step.buffers)
        users.update(outside)
        result: list[Step] = []
        for step in grouped:
            if isinstance(step, Region):
                self.tiled_work += sum(_work_of(nest) for nest, _ in step.members)
                tiling = Tiling(step, {x for x in step.buffers if users[x] == 1})
                result += [self._tiled(tiling), *map(self._schedule, tiling.after)]
            else:
                result.append(self._schedule(step) if isinstance(step, Nest) else step)
        return result

    def _tiled(self, tiling: Tiling) -> Tiled:
        steps = list(map(self._schedule, tiling.nests))
        used = [step.buffers for step in steps]
        shared = list(dict.fromkeys(x for xs in used for x in xs if x not in tiling.local))
        return Tiled(
            tiling,
            list(map(self._schedule, tiling.starts)),
            steps,
            Slots(used, set(shared)),
            shared,
        )

    def _schedule(self, nest: Nest) -> Scheduled:
        """Tries each loop as the innermost one of the buffers whose layout is open."""
        free = [store.place for store in nest.stores if not store.place.detail.strides]

        def attempt(loop: int | None) -> Scheduled:
            for place in free:
                axes = (axis for axis, form in enumerate(place.index) if loop in form)
                place.detail.lay_out(-1 if loop is None else next(axes))
            addressed = nest.addressed()
            if addressed.signature not in self._schedules:
                self._schedules[addressed.signature] = best_schedule(addressed, self._machine)
            return Scheduled(addressed, self._schedules[addressed.signature])

        others = nest.parallel[:-1] if free else []
        costs = {loop: attempt(loop).schedule.cost * _TRANSPOSING_PENALTY for loop in others}
        best = attempt(None)
        if costs and min(costs.values()) < best.schedule.cost:
            best = attempt(min(costs, key=costs.__getitem__))
        return best


def _work_of(step: Nest | Report | Repeat) -> Size:
    if isinstance(step, Repeat):
        return (step.body.work + _WORK_PER_TRIP) * step.trips
    if isinstance(step, Report):
        return 0
    return product(list(step.sizes.values())) * max(1, effort(step) // step.count(step.sizes))
