"""Checks the edges of a GraphDef, and orders its nodes so that each loop's are together."""

import heapq
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.convert import as_bytes
from tensorlet.graph.graph import VALID_NAME

CONTROL = -1
ENTERS, EXITS = ("Enter", "RefEnter"), ("Exit", "RefExit")
_REFERENCE = re.compile(r"(\^?)([^:]*)(?::([0-9]{1,9}))?")
_DEEPEST = 100

# A node's name, and the index of an output or CONTROL.
Source = tuple[str, int]
# The names of the loops around a node, from the outermost.
Frame = tuple[bytes, ...]
Unit = TypeVar("Unit", bound=Hashable)


def source_of(reference: str | bytes) -> Source:
    match = _REFERENCE.fullmatch(as_bytes(reference).decode())
    if not match:
        raise ValueError(f"{reference!r:.200} is not the name of a tensor")
    return match[2], CONTROL if match[1] else int(match[3] or 0)


@contextmanager
def blaming(node: messages.Message) -> Iterator[None]:
    """An op's shape rule trusts its attributes, so a damaged one can fail in any of these ways."""
    try:
        yield
    except Corrupt:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        raise Corrupt(f"node {node.name!r} ({node.op:.80}) is not valid: {error}") from error


class NodeOrder:
    def __init__(self, nodes: Sequence[messages.Message]) -> None:
        self.sources = _checked_sources(nodes)
        self.nodes = {node.name: node for node in nodes}
        # For the Merge of each value that a loop carries, where the next one comes from.
        self.back_edges: dict[str, Source] = {}
        for node in nodes:
            if node.op not in ("Merge", "RefMerge"):
                continue
            for source in self.sources[node.name]:
                if self.nodes[source[0]].op in ("NextIteration", "RefNextIteration"):
                    self.back_edges[node.name] = source
        for name, source in self.back_edges.items():
            self.sources[name].remove(source)
        self._frames: dict[str, Frame] = {}
        self._members: dict[Frame, list[str]] = {(): []}
        for name in _sorted({name: [x for x, _ in found] for name, found in self.sources.items()}):
            self._frames[name] = self._frame_of(self.nodes[name])
        for name in self.nodes:
            for depth in range(len(self._frames[name]) + 1):
                self._members.setdefault(self._frames[name][:depth], []).append(name)

    def _frame_of(self, node: messages.Message) -> Frame:
        frames = {
            self._frames[name][: -1 if self.nodes[name].op in EXITS else None]
            for name, _ in self.sources[node.name]
        }
        frame = frames.pop() if frames else ()
        if frames or len(frame) > _DEEPEST or (node.op in EXITS and not frame):
            raise Corrupt(f"node {node.name!r} takes its inputs from the wrong loops")
        return (*frame, node.attr["frame_name"].s) if node.op in ENTERS else frame

    def within(self, frame: Frame) -> Iterator[str | Frame]:
        """The names of a frame's own nodes, and the frames directly inside it."""

        def unit(name: str) -> str | Frame:
            own = self._frames[name]
            return name if own == frame else own[: len(frame) + 1]

        needs: dict[str | Frame, list[str | Frame]] = {}
        for name in self._members[frame]:
            inner = [x for x, _ in self.sources[name] if self._frames[x][: len(frame)] == frame]
            needs.setdefault(unit(name), []).extend({*map(unit, inner)} - {unit(name)})
        return _sorted(needs)


def _checked_sources(nodes: Sequence[messages.Message]) -> dict[str, list[Source]]:
    """What each node takes."""
    sources: dict[str, list[Source]] = {}
    for node in nodes:
        with blaming(node):
            if not VALID_NAME.fullmatch(node.name) or not node.op.isidentifier():
                raise ValueError("its name or type has characters that are not allowed")
            if node.name in sources:
                raise ValueError("its name is used twice")
            sources[node.name] = [source_of(reference) for reference in node.input]
    for name, found in sources.items():
        for earlier, _ in found:
            if earlier not in sources:
                raise Corrupt(f"node {name!r} has the unknown input {earlier!r:.200}")
    return sources


def _sorted(needs: Mapping[Unit, Sequence[Unit]]) -> Iterator[Unit]:
    """Inputs come first. Otherwise the file's order stays, since it orders writes to variables."""
    units = list(needs)
    waiting = [len(needs[unit]) for unit in units]
    users: dict[Unit, list[int]] = {unit: [] for unit in units}
    for position, unit in enumerate(units):
        for earlier in needs[unit]:
            users[earlier].append(position)
    ready = [position for position, count in enumerate(waiting) if not count]
    while ready:
        unit = units[heapq.heappop(ready)]
        yield unit
        for position in users[unit]:
            waiting[position] -= 1
            if not waiting[position]:
                heapq.heappush(ready, position)
    for unit, count in zip(units, waiting, strict=True):
        if count:
            raise Corrupt(f"node {unit!r} depends on a cycle")
