"""Writes the calls of a program's kernels, with the checks and loops between them."""

from collections.abc import Callable, Sequence

from tensorlet.ir import Instruction, Size, product

from .assembler import BOOL, INT32, INT64, POINTER, Function, Module, Reg
from .kernels import Values, call_kernel
from .layout import Layout, Repeat, Report, Tiled
from .loops import Buffer
from .parts import Team, call_region
from .python_api import TICKS_PER_SECOND

# A loop reads the clock after this many multiply-adds, and then looks for Ctrl-C and other reasons
# to end if that is due. A look needs the GIL, which a busy thread keeps for 5 ms.
_WORK_BETWEEN_READINGS = 5_000_000
_WORK_PER_TRIP = 20
_TICKS_BETWEEN_LOOKS = TICKS_PER_SECOND // 25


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
        self._unwatched, self._last_look = code.local(INT64), code.local(INT32)
        self._done = code.label()
        self._exits: dict[Instruction | None, str] = {}

    def write(self, layout: Layout, look: Callable[[], Reg]) -> tuple[Reg, Reg]:
        """Returns null or a failed check's report, its number first; and whether Python raised.

        `look` writes a call of Python, and gives whether that raised.
        """
        code = self._code
        self._look = look
        self._last_look.store(code.constant(0, INT32))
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
        inside = [*body.bound, *arguments[len(step.stacks) :]]
        for inner, outer in zip(inside, step.carried + step.outside, strict=True):
            self._pointers[inner] = self._value(outer)
        rows = [
            *zip(arguments, step.stacks, strict=False),
            *zip(body.results, step.emitted, strict=True),
        ]

        def trip(counter: Reg) -> None:
            index = trips - 1 - counter if loop.reverse else counter
            self._pointers[index_buffer].store(index)
            for row, stack in rows:
                offset = index * self._value(product(row.shape))
                self._pointers[row] = self._value(stack).offset(offset, row.dtype)
            self._steps(body)
            self._count(body.work + _WORK_PER_TRIP)

        code.each(0, trips, trip)
        code.jump(end)
        code.start(end)

    def _count(self, work: Size) -> None:
        code = self._code
        unwatched = self._unwatched.load(INT64) + self._value(work)
        self._unwatched.store(unwatched)
        with code.when(unwatched > _WORK_BETWEEN_READINGS):
            self._unwatched.store(code.constant(0))
            now = code.call("clock", INT32)
            last = self._last_look.load(INT32)
            # A call's first reading only starts the count. The clock may wrap around, or fail.
            last = (last == 0).select(now, last)
            is_due = (now - last > _TICKS_BETWEEN_LOOKS) | (now - last < 0) | (now == -1)
            self._last_look.store(is_due.select(now, last))
            with code.when(is_due):
                self._ask_python()

    def _ask_python(self) -> None:
        code = self._code
        state = code.call("PyGILState_Ensure", INT32)
        has_raised = code.call("PyErr_CheckSignals", INT32) != 0
        self._interrupted.store(has_raised)
        with code.when(has_raised ^ True):
            self._interrupted.store(self._look())
        code.call("PyGILState_Release", None, state)
        code.jump_if(self._interrupted.load(BOOL), self._done)
