"""Gives each stored value its buffer and each kernel its schedule, and plans scratch memory."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tensorlet.ir import Instruction, Loop, Program, Size, product
from tensorlet.ir.values import INT64, is_one

from .fusion import Fusion, Kernel
from .indexing import NestBuilder
from .loops import Buffer, Nest
from .machine import Machine
from .schedule import Schedule, best_schedule
from .tasks import Task, Tasks, is_source

# Later kernels are likelier to suit a row-major buffer, so another layout must be clearly better.
_TRANSPOSING_PENALTY = 1.2
_WORK_PER_TRIP = 100
_OPEN_TRIPS = 100_000  # what a loop without a limit counts as


class Scheduled(NamedTuple):
    nest: Nest
    schedule: Schedule


@dataclass
class Report:
    """A check's outcome and details. The program stops here if the first is zero."""

    check: Instruction
    buffer: Buffer


@dataclass
class Repeat:
    """A loop, with the buffers that stand for its body's states, arguments and results."""

    loop: Loop
    body: "Layout"
    carried: list[Buffer]
    stacks: list[Buffer]
    outside: list[Buffer]
    emitted: list[Buffer]


def constants(program: Program) -> list[Instruction]:
    """The constants that code is given, as opposed to those that are part of it."""
    return [x for x in program.instructions if is_source(x)]


def checks(program: Program) -> list[Instruction]:
    return [x for x in program.everything() if x.primitive == "check"]


class Layout:
    def __init__(self, program: Program, machine: Machine) -> None:
        self._machine = machine
        self._tasks = tasks = Tasks(program)
        fusion = Fusion(tasks)
        self._buffers: dict[Instruction, Buffer] = {}
        self.arguments = [self._new_buffer(x) for x in program.arguments]
        self.bound = [self._new_buffer(x) for x in (*program.states, *constants(program))]
        self.results = [self._new_buffer(x) for x in tasks.results]
        self._buffers.update({x: self._buffers[state] for x, state in fusion.homes.items()})
        self.steps: list[Scheduled | Report | Repeat] = []
        for state in fusion.moved_aside:
            self._move_aside(state)
        self._add_scratch([step for step in fusion.steps if isinstance(step, Kernel)])
        for step in fusion.steps:
            if isinstance(step, Kernel):
                self._schedule(step)
            elif step.instruction.primitive == "check":
                self.steps.append(Report(step.instruction, self._buffers[step.instruction]))
            else:
                self.steps.append(self._repeat(step.instruction))
        # The size in bytes of each part of the scratch memory, and the part that each buffer is in.
        self.slot_sizes: list[Size] = []
        self.slots: dict[Buffer, int] = {}
        self._assign_slots()

    def with_inner(self) -> list["Layout"]:
        bodies = [step.body for step in self.steps if isinstance(step, Repeat)]
        return [self, *(inner for body in bodies for inner in body.with_inner())]

    def work(self) -> Size:
        """The steps of all loop nests."""
        total: Size = 0
        for step in self.steps:
            if isinstance(step, Scheduled):
                total += product(list(step.nest.sizes.values()))
            elif isinstance(step, Repeat):
                trips = _OPEN_TRIPS if step.loop.trips is None else step.loop.trips
                total += (step.body.work() + _WORK_PER_TRIP) * trips
        return total

    def _repeat(self, instruction: Instruction) -> Repeat:
        loop, buffers = instruction.attrs["loop"], [self._buffers[x] for x in instruction.operands]
        first, second = len(loop.carried), len(loop.carried) + len(loop.rows)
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

    def _move_aside(self, state: Instruction) -> None:
        copy = Instruction("copy", [state], state.dtype, state.shape, {}, None)
        buffer, task = self._new_buffer(copy), Task(copy)
        self._schedule(Kernel(task.shape, [task]))
        self._buffers[state] = buffer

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

    def _schedule(self, kernel: Kernel) -> None:
        """Tries each axis as the innermost one of the buffers whose layout is open."""
        made = [self._buffers[x.target] for x in kernel.tasks if x.target in self._buffers]
        free = [buffer for buffer in made if not buffer.strides]
        for buffer in free:
            buffer.lay_out()
        if not made or 0 in kernel.shape:
            return
        builder = NestBuilder(kernel, self._buffers)

        def attempt(loop: int) -> Scheduled:
            for buffer in free:
                axes = [axis for axis, size in enumerate(buffer.shape) if not is_one(size)]
                buffer.lay_out(axes[loop] if axes else -1)
            nest = builder.nest()
            return Scheduled(nest, best_schedule(nest, self._machine))

        others = range(len(kernel.shape) - 1 if free else 0)
        costs = {loop: attempt(loop).schedule.cost * _TRANSPOSING_PENALTY for loop in others}
        best = attempt(-1)
        if costs and min(costs.values()) < best.schedule.cost:
            best = attempt(min(costs, key=costs.__getitem__))
        if best.nest.stores:
            self.steps.append(best)

    def _assign_slots(self) -> None:
        """A buffer takes the place of a dead one of its size."""
        used = [_buffers_of(step) for step in self.steps]
        last_use = {buffer: i for i, buffers in enumerate(used) for buffer in buffers}
        outside = {*self.arguments, *self.bound, *self.results}
        vacant: dict[Size, list[int]] = defaultdict(list)
        for i, buffers in enumerate(used):
            scratch = [buffer for buffer in buffers if buffer not in outside]
            for buffer in scratch:
                size = product(buffer.shape) * buffer.dtype.itemsize
                if buffer not in self.slots and vacant[size]:
                    self.slots[buffer] = vacant[size].pop()
                elif buffer not in self.slots:
                    self.slots[buffer] = len(self.slot_sizes)
                    self.slot_sizes.append(size)
            for buffer in scratch:
                if last_use[buffer] == i:
                    vacant[self.slot_sizes[self.slots[buffer]]].append(self.slots[buffer])


def _buffers_of(step: Scheduled | Report | Repeat) -> list[Buffer]:
    if isinstance(step, Repeat):
        return list(dict.fromkeys([*step.carried, *step.stacks, *step.outside, *step.emitted]))
    if isinstance(step, Report):
        return [step.buffer]
    return list(dict.fromkeys(x.detail for x in step.nest.expressions if x.kind == "load"))
