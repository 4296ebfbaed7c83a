"""`tf.import_graph_def`."""

import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.convert import as_bytes, convert_to_tensor
from tensorlet.graph.graph import VALID_NAME, Graph, get_default_graph
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import node_defs
from .graph_files import own_message

__all__ = ["import_graph_def"]

_CONTROL = -1
_REFERENCE = re.compile(r"(\^?)([^:]*)(?::([0-9]{1,9}))?")

# A node's name, and the index of an output or _CONTROL.
Source = tuple[str, int]


def import_graph_def(
    graph_def: messages.Message,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """The last two arguments describe op types, which Tensorlet does not need."""
    graph_def = own_message(messages.GraphDef, graph_def)
    if not isinstance(input_map, Mapping | None):
        raise TypeError("input_map must be a dictionary from names to tensors.")
    wanted = None if return_elements is None else list(return_elements)
    if not all(isinstance(element, str | bytes) for element in wanted or ()):
        raise TypeError("return_elements must be a list of strings.")
    given = (input_map or {}).values()
    with name_scope(name, "import", given) as prefix, get_default_graph().all_or_nothing():
        mapped = {_source(key): _replacement(x) for key, x in (input_map or {}).items()}
        importer = _Importer(get_default_graph(), prefix, mapped)
        importer.add(graph_def)
        return None if wanted is None else [importer.element(name) for name in wanted]


def _source(reference: str | bytes) -> Source:
    match = _REFERENCE.fullmatch(as_bytes(reference).decode())
    if not match:
        raise ValueError(f"{reference!r:.200} is not the name of a tensor")
    return match[2], _CONTROL if match[1] else int(match[3] or 0)


def _replacement(value: Any) -> Tensor | Operation:
    return value if isinstance(value, Operation) else convert_to_tensor(value)


class _Importer:
    def __init__(self, graph: Graph, prefix: str, mapped: Mapping[Source, Any]) -> None:
        self._graph = graph
        self._prefix = prefix
        self._mapped = mapped
        self._ops: dict[str, Operation] = {}
        self._shared: set[tuple[bytes, ...]] = set()

    def add(self, graph_def: messages.Message) -> None:
        nodes = list(graph_def.node)
        sources = _checked_sources(nodes)
        if unused := [name for name, _ in self._mapped if name not in sources]:
            raise ValueError(f"input_map names nodes that are not in graph_def: {unused}")
        names = self._new_names(list(sources))
        # The edges that close loops are added last.
        late = {node.name for node in nodes if node.op in ("NextIteration", "RefNextIteration")}
        loops = {x.name for x in nodes if x.op in ("Merge", "RefMerge")}
        early = {
            name: [x for x in found if name not in loops or x[0] not in late]
            for name, found in sources.items()
        }
        for node in _in_order(nodes, early):
            with _blaming(node):
                self._add(node, names[node.name], early[node.name], graph_def.versions.producer)
        for node in nodes:
            if len(early[node.name]) < len(sources[node.name]):
                with _blaming(node):
                    self._close_loop(self._ops[node.name], sources[node.name])
        for name, index in self._mapped:
            if index >= len(self._ops[name].outputs) and not isinstance(self._ops[name], MissingOp):
                raise ValueError(f"input_map names {name}:{index}, which is not in graph_def.")
        library = graph_def.library
        self._graph.functions.update({x.signature.name: x for x in library.function})
        self._graph.function_gradients.update({x.function_name: x for x in library.gradient})

    def _new_names(self, names: list[str]) -> dict[str, str]:
        """A name that the graph already has gets a suffix."""
        graph, wanted = self._graph, {name: self._prefix + name for name in names}
        for name in wanted.values():
            graph.mark_as_used(name)
        with graph.name_scope(None):
            return {old: graph.unique_name(x) if x in graph else x for old, x in wanted.items()}

    def _add(self, node: messages.Message, name: str, sources: list[Source], producer: int) -> None:
        graph = self._graph
        inputs = [self._find(source) for source in sources if source[1] != _CONTROL]
        controls = [self._find(source) for source in sources if source[1] == _CONTROL]
        with graph.control_dependencies(None), graph.control_dependencies(controls):
            if self._is_shared_again(node):
                op = node_defs.add_missing(graph, name, node, inputs, "with a repeated shared_name")
            else:
                op = node_defs.add_node(graph, name, node, inputs, producer)
        if isinstance(op, VariableOp) and op.attrs["shared_name"] and name != node.name:
            # Each copy of a variable has its own value here, and must in TensorFlow after export.
            op.attrs["shared_name"] = name
        op.device = node.device or op.device
        self._ops[node.name] = op

    def _is_shared_again(self, node: messages.Message) -> bool:
        if node.op not in ("Variable", "VariableV2", "VarHandleOp"):
            return False
        key = tuple(node.attr[x].s if x in node.attr else b"" for x in ("container", "shared_name"))
        is_repeated = bool(key[1]) and key in self._shared
        self._shared.add(key)
        return is_repeated

    def _find(self, source: Source) -> Any:
        name, index = source
        if source in self._mapped:
            return self._mapped[source]
        return self._ops[name] if index == _CONTROL else self._ops[name].output(index)

    def _close_loop(self, merge: Operation, sources: list[Source]) -> None:
        if not isinstance(merge, MissingOp):
            raise ValueError("it is both a loop and a variable's guard")
        earlier = merge.inputs
        merge.inputs = tuple(self._find(source) for source in sources if source[1] != _CONTROL)
        for tensor in merge.inputs:
            if tensor not in earlier:
                tensor._consumers.append(merge)

    def element(self, name: str | bytes) -> Any:
        source = _source(name)
        try:
            return self._find(source) if b":" in as_bytes(name) else self._ops[source[0]]
        except KeyError:
            raise ValueError(f"The return element {name!r} is not in graph_def.") from None


@contextmanager
def _blaming(node: messages.Message) -> Iterator[None]:
    """An op's shape rule trusts its attributes, so a damaged one can fail in any of these ways."""
    try:
        yield
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        raise Corrupt(f"node {node.name!r} ({node.op:.80}) is not valid: {error}") from error


def _checked_sources(nodes: Sequence[messages.Message]) -> dict[str, list[Source]]:
    """What each node takes."""
    sources: dict[str, list[Source]] = {}
    for node in nodes:
        with _blaming(node):
            if not VALID_NAME.fullmatch(node.name) or not node.op.isidentifier():
                raise ValueError("its name or type has characters that are not allowed")
            if node.name in sources:
                raise ValueError("its name is used twice")
            sources[node.name] = [_source(reference) for reference in node.input]
    for name, found in sources.items():
        for earlier, _ in found:
            if earlier not in sources:
                raise Corrupt(f"node {name!r} has the unknown input {earlier!r:.200}")
    return sources


def _in_order(
    nodes: Sequence[messages.Message], sources: Mapping[str, list[Source]]
) -> Iterator[messages.Message]:
    """Inputs come first. Otherwise the file's order stays, since it orders writes to variables."""
    waiting = [len(sources[node.name]) for node in nodes]
    users: dict[str, list[int]] = {name: [] for name in sources}
    for position, node in enumerate(nodes):
        for name, _ in sources[node.name]:
            users[name].append(position)
    ready = [position for position, count in enumerate(waiting) if not count]
    while ready:
        node = nodes[heapq.heappop(ready)]
        yield node
        for position in users[node.name]:
            waiting[position] -= 1
            if not waiting[position]:
                heapq.heappush(ready, position)
    for node, count in zip(nodes, waiting, strict=True):
        if count:
            raise Corrupt(f"node {node.name!r} depends on a cycle")
