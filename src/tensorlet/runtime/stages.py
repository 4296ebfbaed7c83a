"""Groups nodes into as few programs as the host ops between them allow."""

from collections.abc import Collection, Sequence
from itertools import groupby

from tensorlet.backends import choice
from tensorlet.graph import errors
from tensorlet.graph.operation import HandleOp, HostOp
from tensorlet.graph.streaming import LoadingOp
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.state import Assign

from .nodes import Key, Node, Version, constant_of

# Stages take turns by kind, so that as few as possible are needed. Strings and half floats are kept
# apart, since only the interpreter has them.
HOST, LOADING, INTERPRETED, COMPILED = _KINDS = range(4)


def kind_of(node: Node) -> int:
    if node.trip:
        has_handle = any(isinstance(x.op, HandleOp) for x in node.trip.nodes)
        kinds = {_kind_by_types(node), *map(kind_of, node.with_inner())}
        return COMPILED if kinds == {COMPILED} and not has_handle else HOST
    if isinstance(node.op, LoadingOp) and node.conditions:
        raise errors.UnimplementedError(None, node.op, "Tensorlet cannot restore inside a branch.")
    if isinstance(node.op, HostOp):
        return LOADING if isinstance(node.op, LoadingOp) else HOST
    return _kind_by_types(node)


def _kind_by_types(node: Node) -> int:
    return COMPILED if all(map(is_compilable, (*node.inputs, *node.tensors))) else INTERPRETED


def is_compilable(key: Key) -> bool:
    dtype = key.variable.attrs["dtype"] if isinstance(key, Version) else key.dtype
    return choice.is_compilable(dtype.numpy)


def _is_first_assignment(node: Node) -> bool:
    """Whether it is the run's first write to a variable, and copies no other variable."""
    is_plain = isinstance(node.op, Assign) and isinstance(node.inputs[1], Tensor)
    return is_plain and node.overwritten[0].writes == 0 and not node.conditions


def make_stages(nodes: Sequence[Node], fed: Collection[Key]) -> list[list[Node]]:
    """Groups the nodes that compute something. A host op is a stage by itself."""
    levels: dict[Node, int] = {}
    loaded: dict[Key, int] = {}  # the level at which a loading stage gives each value
    busy = []
    for node in nodes:
        level = max((levels[earlier] for earlier in node.after), default=0)
        if not node.is_idle and not (node.op.outputs and _is_constant(node)):
            if not (_is_first_assignment(node) and loaded.get(node.inputs[1]) == level):
                # A loading stage can make no other use of what it gives.
                level += any(loaded.get(key) == level for key in node.inputs)
                level += (kind_of(node) - level) % len(_KINDS)
            if level % len(_KINDS) == LOADING:
                loaded.update((key, level) for key in node.outputs if key not in fed)
            busy.append(node)
        levels[node] = level
    stages = []
    for level, group in groupby(sorted(busy, key=levels.__getitem__), levels.__getitem__):
        members = list(group)
        stages += [[node] for node in members] if level % len(_KINDS) == HOST else [members]
    return stages


def _is_constant(node: Node) -> bool:
    return constant_of(node.op.outputs[0]) is not None


def copied_versions(stages: Sequence[Sequence[Node]]) -> set[Key]:
    """The values of variables that a stage reads after an earlier one has overwritten them."""
    gone: set[Key] = set()
    copied: set[Key] = set()
    for stage in stages:
        copied.update(key for node in stage for key in node.reads if key in gone)
        gone.update(key for node in stage for key in node.overwritten)
    return copied
