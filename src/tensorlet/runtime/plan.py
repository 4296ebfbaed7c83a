"""A plan: the steps that compute some values from others."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from tensorlet.backends import memory
from tensorlet.graph import shapes
from tensorlet.graph.operation import HandleOp
from tensorlet.graph.streaming import BorrowingOp
from tensorlet.graph.tensor import Tensor

from . import stages
from .host import BorrowingStep, HostStep, LoadingStep, skip_copies
from .nodes import Key, Node, Version, constant_of
from .segment import Context, Segment, Step
from .stepping import LoopStep
from .store import Store


class Plan:
    def __init__(
        self,
        nodes: Sequence[Node],
        given: Sequence[Key],
        results: Sequence[Key],
        store: Store,
        backend: str | None,
    ) -> None:
        """A variable that is not among `given` is read from `store`."""
        self._given = given
        self._results = results
        self._context = Context(set(given), store, backend, self._loop_step)
        skip_copies(nodes, results, self._context.fed)
        used = {*results, *(key for node in nodes for key in node.reads)}.difference(given)
        self._constants = {key: x for key in used if (x := constant_of(key)) is not None}
        self._steps: list[Step] = []
        # Set if one program does everything, so that its native code can serve a run by itself.
        self.only_segment: Segment | None = None
        groups = stages.make_stages(nodes, self._context.fed)
        handles = [node for node in nodes if isinstance(node.op, HandleOp)]
        if len(groups) <= 1 and not handles and self._is_one_program(groups):
            self.only_segment = Segment(groups[0] if groups else [], given, results, self._context)
            self._steps.append(self.only_segment)
        else:
            self._link(groups)
        for node in handles:
            HostStep(node, (), store).compute(self._constants)

    def __str__(self) -> str:
        return "\n  ".join(map(str, self._steps))

    def run(self, given: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Unless there is an `only_segment`, the results may be arrays that live on elsewhere."""
        values = self._constants.copy()
        if given:
            values.update(zip(self._given, given, strict=True))
        for step in self._steps:
            step.run(values)
            self._context.store.check_running()
        return [values[key] for key in self._results]

    def _is_one_program(self, groups: list[list[Node]]) -> bool:
        is_lowered = all(stages.kind_of(group[0]) >= stages.INTERPRETED for group in groups)
        return is_lowered and all(map(stages.is_compilable, self._given))

    def _loop_step(self, node: Node, arguments: Sequence[Key], results: Sequence[Key]) -> Step:
        _, store, backend, _ = self._context
        return LoopStep(
            node, arguments, results, self._context, partial(Plan, store=store, backend=backend)
        )

    def _link(self, groups: list[list[Node]]) -> None:
        """Makes the steps, working out what each hands to later ones."""
        fed, store = self._context.fed, self._context.store
        copied = stages.copied_versions(groups).union(fed)
        wanted: set[Key] = set(self._results)
        for group in reversed(groups):
            first, kind = group[0], stages.kind_of(group[0])
            made = dict.fromkeys(key for node in group for key in node.outputs if key not in fed)
            results = [key for key in made if key in wanted]
            arguments = [
                key
                for key in dict.fromkeys(key for node in group for key in node.reads)
                if key not in made
                and key not in self._constants
                and (key in copied or not isinstance(key, Version))
            ]
            step: Step
            if kind == stages.LOADING:
                step = LoadingStep(group, results, store)
                arguments = step.arguments
            elif kind != stages.HOST:
                step = Segment(group, arguments, results, self._context)
            elif first.trip:
                step = self._loop_step(first, arguments, results)
            elif isinstance(first.op, BorrowingOp):
                step = BorrowingStep(first, fed, store)
            else:
                step, arguments = HostStep(first, fed, store), first.reads
            wanted.update(arguments, (key for key, _ in first.conditions if kind == stages.HOST))
            self._steps.append(step)
            if isinstance(step, HostStep) and (size := _known_bytes(made)) > memory.LARGE:
                self._steps.append(_MemoryCheck(first, size))
        initial = [key for key in wanted - fed if isinstance(key, Version) and key.writes == 0]
        if initial:
            initial.sort(key=lambda key: key.variable.number)
            self._steps.append(Segment([], [], initial, self._context))
        self._steps.reverse()


class _MemoryCheck:
    """Comes before a host op whose results are large."""

    def __init__(self, node: Node, size: int) -> None:
        self._conditions = node.conditions
        self._size = size

    def __str__(self) -> str:
        return f"check for {self._size} bytes"

    def run(self, values: dict[Key, np.ndarray]) -> None:
        if all(values[key] == side for key, side in self._conditions):
            memory.require(self._size)


def _known_bytes(keys: Iterable[Key]) -> int:
    tensors = [key for key in keys if isinstance(key, Tensor)]
    return sum((shapes.count(x.static_shape) or 0) * x.dtype.numpy.itemsize for x in tensors)
