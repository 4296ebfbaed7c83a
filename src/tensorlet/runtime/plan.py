"""A plan: the steps that compute some fetches from some feeds."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tensorlet.backends import choice, settings
from tensorlet.graph.operation import HandleOp, HostOp, LoweredOp, Operation
from tensorlet.graph.streaming import BorrowingOp, LoadingOp
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.state import Assign

from .host import BorrowingStep, HostStep, LoadingStep, skip_copies
from .nodes import Key, Node, Version, make_nodes
from .segment import Segment
from .store import Store

# Stages take turns by kind, so that as few as possible are needed. Strings and half floats are kept
# apart, since only the interpreter has them.
_HOST, _LOADING, _INTERPRETED, _COMPILED = _KINDS = range(4)


class Plan:
    def __init__(
        self,
        fetches: Sequence[Tensor | Operation],
        feeds: Sequence[Tensor],
        store: Store,
        backend: str | None,
    ) -> None:
        """`fetches` holds nothing twice."""
        self.feeds = feeds
        nodes, self._fetched = make_nodes(fetches, set(feeds))
        skip_copies(nodes, self._fetched, feeds)
        self._constants: dict[Key, np.ndarray] = {
            node.op.outputs[0]: value for node in nodes if (value := _constant(node)) is not None
        }
        stages = _stages(nodes, self._constants, feeds)
        self._steps: list[Segment | HostStep | LoadingStep] = []
        # Set if one program does everything, so that its native code can serve a run by itself.
        self.only_segment: Segment | None = None
        handles = [node for node in nodes if isinstance(node.op, HandleOp)]
        if len(stages) <= 1 and not handles and self._is_one_program(stages):
            nodes = stages[0] if stages else []
            self.only_segment = Segment(nodes, feeds, self._fetched, feeds, store, backend)
            self._steps.append(self.only_segment)
        else:
            self._link(stages, store, backend)
        for node in handles:
            HostStep(node, feeds, store).run(self._constants)
        settings.debug(settings.PLANS, lambda: self._describe(fetches))

    def run(self, feeds: Sequence[np.ndarray]) -> list[Any]:
        """The value of each fetched tensor, and then None."""
        values = self._constants | dict(zip(self.feeds, feeds, strict=True))
        for step in self._steps:
            step.run(values)
        return [*(_for_caller(values[key], self.only_segment) for key in self._fetched), None]

    def _describe(self, fetches: Sequence[Tensor | Operation]) -> str:
        names = [x.name for x in fetches], [x.name for x in self.feeds]
        return "\n  ".join(["plan for {} from {}".format(*names), *map(str, self._steps)])

    def _is_one_program(self, stages: list[list[Node]]) -> bool:
        return not any(isinstance(stage[0].op, HostOp) for stage in stages) and all(
            choice.is_compilable(feed.dtype.numpy) for feed in self.feeds
        )

    def _link(self, stages: list[list[Node]], store: Store, backend: str | None) -> None:
        """Makes the steps, working out what each hands to later ones."""
        copied = _copied_versions(stages)
        wanted: set[Key] = set(self._fetched)
        for stage in reversed(stages):
            first = stage[0]
            made = dict.fromkeys(k for node in stage for k in node.outputs if k not in self.feeds)
            results = [key for key in made if key in wanted]
            arguments = dict.fromkeys(
                key
                for node in stage
                for key in node.inputs
                if key not in made
                and key not in self._constants
                and (key in copied or not isinstance(key, Version))
            )
            step: Segment | HostStep | LoadingStep
            if isinstance(first.op, LoadingOp):
                step = LoadingStep(stage, results, store)
                wanted.update(step.arguments)
            elif isinstance(first.op, BorrowingOp):
                step = BorrowingStep(first, self.feeds, store)
                wanted.update(arguments)
            elif isinstance(first.op, HostOp):
                step = HostStep(first, self.feeds, store)
                wanted.update(first.inputs)
            else:
                step = Segment(stage, [*arguments], results, self.feeds, store, backend)
                wanted.update(arguments)
            self._steps.append(step)
        initial = [key for key in wanted if isinstance(key, Version) and key.writes == 0]
        if initial:
            initial.sort(key=lambda key: key.variable.number)
            self._steps.append(Segment([], [], initial, self.feeds, store, backend))
        self._steps.reverse()


def _for_caller(array: np.ndarray, is_own: object) -> Any:
    """Scalars come unwrapped. What a host op or a feed gave may live on elsewhere."""
    if array.ndim == 0:
        return array[()]
    return array if is_own else array.copy()


def _constant(node: Node) -> np.ndarray | None:
    op = node.op
    is_source = isinstance(op, LoweredOp) and not op.inputs and op.is_foldable
    return op.static_value() if is_source else None  # type: ignore[attr-defined]


def _kind(node: Node) -> int:
    if isinstance(node.op, HostOp):
        return _LOADING if isinstance(node.op, LoadingOp) else _HOST
    keys = (*node.inputs, *node.op.outputs)
    types = [x.variable.attrs["dtype"] if isinstance(x, Version) else x.dtype for x in keys]
    return _COMPILED if all(choice.is_compilable(x.numpy) for x in types) else _INTERPRETED


def _is_first_assignment(node: Node) -> bool:
    """Whether it is the run's first write to a variable, and copies no other variable."""
    is_plain = isinstance(node.op, Assign) and isinstance(node.inputs[1], Tensor)
    return is_plain and node.overwritten[0].writes == 0


def _stages(
    nodes: Sequence[Node], constants: dict[Key, np.ndarray], fed: Sequence[Tensor]
) -> list[list[Node]]:
    """Groups the nodes that compute something. A host op is a stage by itself."""
    levels: dict[Node, int] = {}
    loaded: dict[Key, int] = {}  # the level at which a loading stage gives each value
    busy = []
    for node in nodes:
        level = max((levels[earlier] for earlier in node.after), default=0)
        if not node.is_idle and not (node.op.outputs and node.op.outputs[0] in constants):
            if not (_is_first_assignment(node) and loaded.get(node.inputs[1]) == level):
                # A loading stage can make no other use of what it gives.
                level += any(loaded.get(key) == level for key in node.inputs)
                level += (_kind(node) - level) % len(_KINDS)
            if level % len(_KINDS) == _LOADING:
                loaded.update((key, level) for key in node.outputs if key not in fed)
            busy.append(node)
        levels[node] = level
    stages = []
    for level, group in groupby(sorted(busy, key=levels.__getitem__), levels.__getitem__):
        members = list(group)
        stages += [[node] for node in members] if level % len(_KINDS) == _HOST else [members]
    return stages


def _copied_versions(stages: Sequence[Sequence[Node]]) -> set[Key]:
    """The values of variables that a stage reads after an earlier one has overwritten them."""
    gone: set[Key] = set()
    copied: set[Key] = set()
    for stage in stages:
        copied.update(key for node in stage for key in node.inputs if key in gone)
        gone.update(key for node in stage for key in node.overwritten)
    return copied
