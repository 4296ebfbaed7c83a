"""A plan: the steps that compute some fetches from some feeds."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from tensorlet.backends import choice, settings
from tensorlet.graph import errors
from tensorlet.graph.operation import HandleOp, HostOp, LoweredOp, Operation
from tensorlet.graph.tensor import Tensor

from .nodes import Key, Node, Version, make_nodes
from .segment import Segment
from .store import Store

# Stages take turns by kind, so that as few as possible are needed. Strings and half floats are kept
# apart, since only the interpreter has them.
_HOST, _INTERPRETED, _COMPILED = _KINDS = range(3)


class HostStep:
    def __init__(self, node: Node, fed: Sequence[Tensor], store: Store) -> None:
        assert isinstance(node.op, HostOp)
        self._op = node.op
        self._inputs = node.inputs
        self._fed = fed
        self._store = store

    def __str__(self) -> str:
        return f"host op {self._op.name}"

    def run(self, values: dict[Key, np.ndarray]) -> None:
        try:
            results = self._op.compute(self._store, *[values[key] for key in self._inputs])
        except errors.OpError as error:
            error.op = error.op or self._op
            raise
        except ValueError as error:
            raise errors.InvalidArgumentError(None, self._op, str(error)) from None
        for tensor, result in zip(self._op.outputs, results, strict=True):
            if tensor not in self._fed:
                values[tensor] = np.asarray(result, tensor.dtype.numpy, order="C")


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
        self._constants: dict[Key, np.ndarray] = {
            node.op.outputs[0]: value for node in nodes if (value := _constant(node)) is not None
        }
        stages = _stages(nodes, self._constants)
        self._steps: list[Segment | HostStep] = []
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
            if isinstance(stage[0].op, HostOp):
                self._steps.append(HostStep(stage[0], self.feeds, store))
                wanted.update(stage[0].inputs)
                continue
            made = dict.fromkeys(k for node in stage for k in node.outputs if k not in self.feeds)
            arguments = dict.fromkeys(
                key
                for node in stage
                for key in node.inputs
                if key not in made
                and key not in self._constants
                and (key in copied or not isinstance(key, Version))
            )
            results = [key for key in made if key in wanted]
            self._steps.append(Segment(stage, [*arguments], results, self.feeds, store, backend))
            wanted.update(arguments)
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
        return _HOST
    tensors = (*node.op.inputs, *node.op.outputs)
    return _COMPILED if all(choice.is_compilable(x.dtype.numpy) for x in tensors) else _INTERPRETED


def _stages(nodes: Sequence[Node], constants: dict[Key, np.ndarray]) -> list[list[Node]]:
    """Groups the nodes that compute something. A host op is a stage by itself."""
    levels: dict[Node, int] = {}
    busy = []
    for node in nodes:
        level = max((levels[earlier] for earlier in node.after), default=0)
        if not node.is_idle and not (node.op.outputs and node.op.outputs[0] in constants):
            level += (_kind(node) - level) % len(_KINDS)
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
