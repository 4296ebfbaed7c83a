"""`tf.import_graph_def`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.convert import as_bytes, convert_to_tensor
from tensorlet.graph.exporting import read_attr
from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.graph.loops import Loop, Output
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import node_defs
from .control.loops import While, advance
from .graph_files import own_message
from .node_order import CONTROL, ENTERS, EXITS, Frame, NodeOrder, Source, blaming, source_of
from .sources import Identity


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
        mapped = {source_of(key): _replacement(x) for key, x in (input_map or {}).items()}
        importer = _Importer(get_default_graph(), prefix, mapped, graph_def)
        return None if wanted is None else [importer.element(name) for name in wanted]


def _replacement(value: Any) -> Tensor | Operation:
    return value if isinstance(value, Operation) else convert_to_tensor(value)


class _Importer:
    def __init__(
        self, graph: Graph, prefix: str, mapped: Mapping[Source, Any], graph_def: messages.Message
    ) -> None:
        self._graph = graph
        self._prefix = prefix
        # What takes the place of an output, or of a node as a control input.
        self._mapped = dict(mapped)
        self._ops: dict[str, Operation] = {}
        self._shared: set[tuple[bytes, ...]] = set()
        self._producer = graph_def.versions.producer
        self._order = order = NodeOrder(list(graph_def.node))
        if unused := [name for name, _ in mapped if name not in order.nodes]:
            raise ValueError(f"input_map names nodes that are not in graph_def: {unused}")
        self._names = self._new_names(list(order.nodes))
        with graph.scope("control_inputs", ()):
            self._add_all((), None)
        for name, index in mapped:
            op = self._ops.get(name)
            if op and index >= len(op.outputs) and not isinstance(op, MissingOp):
                raise ValueError(f"input_map names {name}:{index}, which is not in graph_def.")
        library = graph_def.library
        graph.functions.update({x.signature.name: x for x in library.function})
        graph.function_gradients.update({x.function_name: x for x in library.gradient})

    def _add_all(self, frame: Frame, loop: Loop | None) -> list[messages.Message]:
        """Returns the frame's own nodes."""
        nodes = []
        for unit in self._order.within(frame):
            if isinstance(unit, tuple):
                self._add_loop(unit)
                continue
            node = self._order.nodes[unit]
            nodes.append(node)
            sources = self._order.sources[unit]
            with blaming(node):
                inputs = [self._find(source) for source in sources if source[1] != CONTROL]
                controls = [self._find(source) for source in sources if source[1] == CONTROL]
                if loop is None or not self._joins_loop(loop, node, inputs, controls):
                    with self._graph.control_dependencies(controls):
                        self._add(node, inputs)
        return nodes

    def _add_loop(self, frame: Frame) -> None:
        loop = Loop(self._graph, None)
        with loop.inside():
            nodes = self._add_all(frame, loop)
        for node in nodes:
            if source := self._order.back_edges.get(node.name):
                with blaming(node), loop.inside():
                    advance(loop, self._find((node.name, 0)), self._find(source))
        exits = [node for node in nodes if node.op in EXITS]
        lasts = [Output(self._carried(node, loop), "last") for node in exits]
        if loop.predicate is None or any(last.tensor not in loop.next for last in lasts):
            raise Corrupt(f"the loop of node {nodes[0].name!r} is not one that tf.while_loop makes")
        op = While(self._graph.unique_name("While"), loop, lasts)
        for node, output in zip(exits, op.outputs[1:], strict=True):
            self._pass_on(node, output)

    def _carried(self, exit: messages.Message, loop: Loop) -> Tensor:
        """Gradients pass it through an Identity on its way out."""
        tensor = self._find(self._order.sources[exit.name][0])
        while isinstance(tensor.op, Identity) and loop.contains(tensor.op):
            tensor = tensor.op.inputs[0]
        return tensor

    def _joins_loop(
        self, loop: Loop, node: messages.Message, inputs: list[Tensor], controls: list[Any]
    ) -> bool:
        """Deals with the nodes that make a frame a loop. Most of them need no op."""
        if node.op in ENTERS:
            loop.waits_for.update({getattr(x, "op", x): None for x in controls})
            self._stand_in(node, inputs[0])
        elif node.name in self._order.back_edges:
            shapes = read_attr(node.attr["_output_shapes"]) if "_output_shapes" in node.attr else []
            self._stand_in(node, loop.carry(inputs[0], next(iter(shapes), None)))
        elif node.op in ("Switch", "RefSwitch") and inputs[1] is loop.predicate:
            self._stand_in(node, inputs[0], inputs[0])
        elif node.op in ("LoopCond", "NextIteration", "RefNextIteration"):
            with self._graph.control_dependencies(controls):
                output = self._pass_on(node, inputs[0])
            loop.predicate = output if node.op == "LoopCond" else loop.predicate
        else:
            return node.op in EXITS
        return True

    def _stand_in(self, node: messages.Message, *outputs: Tensor) -> None:
        for index, element in (CONTROL, outputs[0].op), *enumerate(outputs):
            self._mapped.setdefault((node.name, index), element)

    def _pass_on(self, node: messages.Message, x: Tensor) -> Tensor:
        op = Identity(self._graph, self._names[node.name], [x], {"T": x.dtype.base_dtype})
        self._ops[node.name] = op
        return op.outputs[0]

    def _new_names(self, names: list[str]) -> dict[str, str]:
        """A name that the graph already has gets a suffix."""
        graph = self._graph
        wanted = {name: self._prefix + name for name in names}
        for name in wanted.values():
            graph.mark_as_used(name)
        with graph.name_scope(None):
            return {old: graph.unique_name(x) if x in graph else x for old, x in wanted.items()}

    def _add(self, node: messages.Message, inputs: list[Tensor]) -> None:
        graph, name = self._graph, self._names[node.name]
        if self._is_shared_again(node):
            op = node_defs.add_missing(graph, name, node, inputs, "with a repeated shared_name")
        else:
            op = node_defs.add_node(graph, name, node, inputs, self._producer)
        if isinstance(op, VariableOp) and op.attrs["shared_name"] and name != node.name:
            # Each copy of a variable has its own value here, and must in TensorFlow after export.
            op.attrs["shared_name"] = name
        op.device = node.device or op.device
        self._ops[node.name] = op

    def _is_shared_again(self, node: messages.Message) -> bool:
        if node.op not in node_defs.VARIABLE_TYPES:
            return False
        key = tuple(node.attr[x].s if x in node.attr else b"" for x in ("container", "shared_name"))
        is_repeated = bool(key[1]) and key in self._shared
        self._shared.add(key)
        return is_repeated

    def _find(self, source: Source) -> Any:
        name, index = source
        if source in self._mapped:
            return self._mapped[source]
        return self._ops[name] if index == CONTROL else self._ops[name].output(index)

    def element(self, name: str | bytes) -> Any:
        source = source_of(name)
        try:
            return self._find(source) if b":" in as_bytes(name) else self._ops[source[0]]
        except KeyError:
            raise ValueError(f"The return element {name!r} is not in graph_def.") from None
