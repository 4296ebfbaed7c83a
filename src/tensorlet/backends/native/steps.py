"""Writes the calls of a program's kernels, with the checks and loops between them."""

from collections.abc import Sequence

from tensorlet.ir import Instruction, Size, product

from .assembler import BOOL, INT32, INT64, POINTER, Function, Module, Reg
from .kernels import Values, call_kernel
from .layout import Layout, Repeat, Report, Tiled
from .loops import Buffer
from .parts import Team, call_region

# A loop looks for Ctrl-C after this many multiply-adds: a few hundredths of a second at most.
_WORK_BETWEEN_LOOKS = 20_000_000
_WORK_PER_TRIP = 20


class StepWriter:
    def __init__(
        self,
        module: Module,
        code: Function,
        checks: Sequence[Instruction],
        pointers: dict[Buffer, Reg],
        value: Values,
        team: Team,
    ) -> None:
        """`value` takes the addresses of bodies' buffers from `pointers`."""
        self._module = module
        self._code = code
        self._numbers = {check: number for number, check in enumerate(checks)}
        self._pointers = pointers
        self._value = value
        self._team = team
        self._report, self._interrupted = code.local(POINTER), code.local(BOOL)
        self._unwatched = code.local(INT64)
        self._done = code.label()
        self._exits: dict[Instruction | None, str] = {}

    def write(self, layout: Layout) -> tuple[Reg, Reg]:
        """Returns null or a failed check's report, its number first; and if a signal raised."""
        code = self._code
        self._report.store(code.constant(None, POINTER))
        self._interrupted.store(code.constant(False, BOOL))
        self._unwatched.store(code.constant(0))
        self._steps(layout)
        code.jump(self._done)
        code.start(self._done)
        return self._report.load(POINTER), self._interrupted.load(BOOL)

    def _steps(self, layout: Layout) -> None:
        for step in layout.steps:
            if isinstance(step, Report):
                self._check(step)
            elif isinstance(step, Repeat):
                self._repeat(step)
            elif isinstance(step, Tiled):
                call_region(self._module, self._code, step, self._value, self._team)
            else:
                call_kernel(self._module, self._code, *step, self._value)

    def _check(self, step: Report) -> None:
        code, pointer = self._code, self._value(step.buffer)
        has_failed = pointer.load(INT64) == 0
        if step.check in self._exits:
            code.jump_if(has_failed, self._exits[step.check])
            return
        with code.when(has_failed):
            pointer.store(code.constant(self._numbers[step.check]))
            self._report.store(pointer)
        code.jump_if(has_failed, self._done)

    def _repeat(self, step: Repeat) -> None:
        code, loop, body = self._code, step.loop, step.body
        end = self._exits[loop.exit] = code.label()
        trips = self._value(2**63 - 1 if loop.trips is None else loop.trips)
        index_buffer, *arguments = body.arguments
        self._pointers[index_buffer] = code.local(INT64)
        whole = zip(
            [*body.bound, *arguments[len(step.stacks) :]], step.carried + step.outside, strict=True
        )
        self._pointers |= {inner: self._value(outer) for inner, outer in whole}
        rows = [
            *zip(arguments, step.stacks, strict=False),
            *zip(body.results, step.emitted, strict=True),
        ]

        def trip(counter: Reg | int, nothing: list[Reg]) -> list[Reg]:
            index = code.constant(trips - 1 - counter if loop.reverse else counter)
            self._pointers[index_buffer].store(index)
            for row, stack in rows:
                offset = index * self._value(product(row.shape))
                self._pointers[row] = self._value(stack).offset(offset, row.dtype)
            self._steps(body)
            self._look_for_signals(body.work + _WORK_PER_TRIP)
            return nothing

        code.loop(0, trips, 1, trip, [])
        code.jump(end)
        code.start(end)

    def _look_for_signals(self, work: Size) -> None:
        code = self._code
        unwatched = self._unwatched.load(INT64) + self._value(work)
        self._unwatched.store(unwatched)
        with code.when(unwatched > _WORK_BETWEEN_LOOKS):
            self._unwatched.store(code.constant(0))
            state = code.call("PyGILState_Ensure", INT32)
            has_raised = code.call("PyErr_CheckSignals", INT32) != 0
            code.call("PyGILState_Release", None, state)
            self._interrupted.store(has_raised)
            code.jump_if(has_raised, self._done)
