"""Groups tasks into kernels, orders them, and lets new values of variables overwrite old ones."""

from collections import defaultdict
from dataclasses import dataclass, field

from tensorlet.ir import Instruction, Shape, dims

from .machine import CACHED_BYTES
from .tasks import REDUCTIONS, Task, Tasks

# What follows a reduction is repeated for each register of its tile, so it has to be short.
_MOST_WORK_AFTER_REDUCTION = 6
# A large variable would wait for memory, which can be fetched while the tile is summed.
_MOST_WORK_IN_LARGE_UPDATE = 24
_MOST_WORK = 400


@dataclass(eq=False)
class Kernel:
    """Tasks that share one loop nest. Only the first can be a reduction."""

    shape: Shape
    tasks: list[Task] = field(default_factory=list)


@dataclass
class Stop:
    """A check or a loop: a step at which the program may end."""

    instruction: Instruction


Step = Kernel | Stop


class Fusion:
    def __init__(self, tasks: Tasks) -> None:
        # The first kernel collects the scalars that depend on no other kernel.
        self.steps: list[Step] = [Kernel(())]
        # For each value that lives in a variable's memory, that variable.
        self.homes: dict[Instruction, Instruction] = {}
        # The variables whose old value is read after a write, and so is copied at the start.
        self.moved_aside: list[Instruction] = []
        self._tasks = tasks
        self._position: dict[Task, int] = {}
        self._readers: dict[Instruction, list[Task]] = defaultdict(list)
        self._last_stop = 0
        # For each written value, the one that it takes the place of.
        self._previous: dict[Instruction, Instruction] = {}
        latest: dict[Instruction, Instruction] = {}
        for state, value in (x.operands for x in tasks.instructions if x.primitive == "write"):
            self._previous[value] = latest.get(state, state)
            latest[state] = value
        self._settle_writes(self._place_all())

    def _place_all(self) -> list[tuple[Instruction, int]]:
        """Returns each write with the position of the last stop before it."""
        writes = []
        for instruction in self._tasks.instructions:
            if instruction.primitive == "loop":
                self._put(self._tasks.of[instruction][0], len(self.steps))
            elif instruction.primitive != "output":
                for task in self._tasks.of.get(instruction, ()):
                    self._place(task)
            if instruction.primitive in ("check", "loop"):
                self._last_stop = len(self.steps)
                self.steps.append(Stop(instruction))
            elif instruction.primitive == "write":
                writes.append((instruction, self._last_stop))
        return writes

    def _place(self, task: Task) -> None:
        # Pairs of an earlier task and whether `task` could share its loop.
        before = [
            (maker, same_index and maker.piece is None)
            for value, same_index in task.reads.items()
            for maker in self._tasks.of.get(value, ())
        ]
        floor = 0
        if (old := self._previous.get(task.target)) is not None:
            # Staying behind checks and the readers of the old value allows an update in place.
            before += [(reader, reader.reads[old]) for reader in self._readers[old]]
            before += [(x, False) for x in self._tasks.of.get(old, ()) if x in self._position]
            floor = self._last_stop
        floor = max([floor, *(self._position[other] for other, _ in before)])
        shares = all(ok for other, ok in before if self._position[other] == floor)
        kernel = self.steps[floor]
        if not (isinstance(kernel, Kernel) and shares and _can_join(kernel, task, old is not None)):
            floor, kernel = len(self.steps), Kernel(task.shape)
            self.steps.append(kernel)
        kernel.tasks.append(task)
        self._put(task, floor)

    def _put(self, task: Task, position: int) -> None:
        self._position[task] = position
        for value in task.reads:
            self._readers[value].append(task)

    def _settle_writes(self, writes: list[tuple[Instruction, int]]) -> None:
        """A write that cannot happen in place is a copy, as late as the checks allow."""
        stops = [i for i, step in enumerate(self.steps) if isinstance(step, Stop)]
        deadlines = dict(zip([0, *stops], [*stops, len(self.steps)], strict=True))
        inserted: dict[int, list[Step]] = defaultdict(list)
        copied = {x.operands[0] for x, stop in writes if not self._fits(x.operands[1], stop)}
        for write, stop in writes:
            state, value = write.operands
            if state not in copied:
                self.homes[value] = state
                continue
            deadline = deadlines[stop]
            is_read_later = any(self._position[task] >= deadline for task in self._readers[state])
            if is_read_later and state not in self.moved_aside:
                self.moved_aside.append(state)
            inserted[deadline].append(self._copy(value, home=state))
        steps = self.steps
        self.steps = [x for i, step in enumerate(steps) for x in (*inserted[i], step)]
        self.steps += inserted[len(steps)]

    def _fits(self, value: Instruction, stop: int) -> bool:
        """Whether `value` can be computed straight into the memory of the one that it replaces."""
        old = self._previous[value]
        start = self._position[self._tasks.of[value][0]]
        return (
            value.primitive != "concat"
            and start >= stop
            and all(self._position[maker] < start for maker in self._tasks.of.get(old, ()))
            and all(
                self._position[reader] < start
                or (self._position[reader] == start and reader.reads[old])
                for reader in self._readers[old]
            )
        )

    def _copy(self, value: Instruction, home: Instruction) -> Kernel:
        copy = Instruction("copy", [value], value.dtype, value.shape, {}, None)
        task = Task(copy, reads={value: True})
        self.homes[copy] = home
        return Kernel(task.shape, [task])


def _can_join(kernel: Kernel, task: Task, is_update: bool) -> bool:
    if kernel.shape != task.shape or task.target.primitive in REDUCTIONS:
        return False
    if any(_overwrites(x) for x in (task, *kernel.tasks[:1])):
        return False
    if kernel.shape and kernel.tasks[0].target.primitive in REDUCTIONS:
        is_large = dims.typical(task.target.size) * task.target.dtype.itemsize > CACHED_BYTES
        most = _MOST_WORK_IN_LARGE_UPDATE if is_update and is_large else _MOST_WORK_AFTER_REDUCTION
        return task.work + sum(x.work for x in kernel.tasks[1:]) <= most
    return task.work + sum(x.work + 1 for x in kernel.tasks) <= _MOST_WORK


def _overwrites(task: Task) -> bool:
    """Whether the task changes elements that an earlier task has stored."""
    return task.target.primitive in ("update", "scatter") and task.piece != 0
