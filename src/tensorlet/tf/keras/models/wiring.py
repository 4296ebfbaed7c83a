"""Finds the calls of layers that lead from a model's inputs to its outputs."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor

from ...layers.calls import Node, history_of
from ...layers.inputs import InputLayer, TensorFlowOpLayer


def operands(node: Node) -> list[Tensor]:
    return [x for x in nest.flatten([node.input_tensors, node.arguments]) if isinstance(x, Tensor)]


def _from_layers(op: Any, known: dict[Any, bool]) -> bool:
    """Whether a layer's output leads to `op`. The answers for earlier ops are kept in `known`."""
    pending = [op]
    found = []
    while pending:
        if (each := pending.pop()) not in known:
            known[each] = False
            found.append(each)
            pending += [x.op for x in each.inputs if history_of(x) is None]
    for each in sorted(found, key=lambda x: x.number):
        known[each] = any(history_of(x) or known[x.op] for x in each.inputs)
    return known[op]


def comes_from_layers(x: Any) -> bool:
    return isinstance(x, Tensor) and (history_of(x) is not None or _from_layers(x.op, {}))


def _maker(x: Tensor, known: dict[Any, bool]) -> Node | None:
    """The call that made `x`. A plain op becomes a layer, unless no layer comes before it."""
    if history_of(x) is None and _from_layers(x.op, known):
        varying = [bool(history_of(y)) or _from_layers(y.op, known) for y in x.op.inputs]
        TensorFlowOpLayer(x.op, [i for i, varies in enumerate(varying) if varies])
    history = history_of(x)
    return history.layer._inbound_nodes[history.node_index] if history else None


class Wiring:
    """`nodes` are in an order in which they can run, and `layers` in Keras' order, by depth."""

    def __init__(self, inputs: list[Tensor], outputs: list[Tensor]) -> None:
        for x in inputs:
            history = history_of(x)
            if history is None or not isinstance(history.layer, InputLayer):
                raise ValueError(f"A model's inputs must come from `tf.keras.Input`: {x!r}")
        for y in outputs:
            if not comes_from_layers(y):
                raise ValueError(f"A model's outputs must come from its layers: {y!r}")
        self.nodes: list[Node] = []
        self.parents: dict[Node, list[Node]] = {}
        self._walk(outputs + inputs)
        for node in self.nodes:
            layer = node.outbound_layer
            is_fed = isinstance(layer, InputLayer) and layer.is_placeholder
            if is_fed and not any(layer.output is x for x in inputs):
                raise ValueError(f"Graph disconnected: {layer.name} is not among the inputs.")
        self.layers = self._by_depth()
        for name, count in Counter(layer.name for layer in self.layers).items():
            if count > 1:
                raise ValueError(f'The name "{name}" is used {count} times in the model.')

    def _walk(self, ends: list[Tensor]) -> None:
        # With a stack of its own, since a model can be deeper than Python's.
        known: dict[Any, bool] = {}
        pending = [(_maker(x, known), False) for x in reversed(ends)]
        while pending:
            node, is_ready = pending.pop()
            if node is not None and is_ready:
                self.nodes.append(node)
            elif node is not None and node not in self.parents:
                needed = [] if isinstance(node.outbound_layer, InputLayer) else operands(node)
                self.parents[node] = [made for x in needed if (made := _maker(x, known))]
                pending += [(node, True), *((x, False) for x in reversed(self.parents[node]))]

    def _by_depth(self) -> list[Any]:
        depths: Counter[Any] = Counter()
        for node in reversed(self.nodes):
            depth = depths[node.outbound_layer] = max(depths[node], depths[node.outbound_layer])
            for parent in self.parents[node]:
                depths[parent] = max(depths[parent], depth + 1)
        met = dict.fromkeys(node.outbound_layer for node in self.parents)
        return sorted(met, key=lambda layer: -depths[layer])

    def run(self, values: dict[Any, Any], outputs: Any) -> Any:
        """Calls the layers again, with `values` in place of the inputs that are its keys.

        What the layers make is added to `values`, and is not made again by a later run.
        """

        def current(structure: Any) -> Any:
            return nest.map_structure(
                lambda x: values.get(x, x) if isinstance(x, Tensor) else x, structure
            )

        for node in self.nodes:
            is_done = all(x in values for x in nest.flatten(node.output_tensors))
            if not is_done and not isinstance(node.outbound_layer, InputLayer):
                made = node.outbound_layer(current(node.input_tensors), **current(node.arguments))
                pairs = zip(nest.flatten(node.output_tensors), nest.flatten(made), strict=True)
                values.update(pairs)
        return current(outputs)


def computable(items: Iterable[Any], inputs: list[Tensor]) -> list[Any]:
    """Leaves out the losses and updates that belong to the layers' calls in other models."""

    def needs_only_inputs(item: Any) -> bool:
        pending = [getattr(item, "op", item)]
        seen = {x.op for x in inputs}
        while pending:
            if (op := pending.pop()) not in seen:
                if op.type == "Placeholder":
                    return False
                seen.add(op)
                pending += [x.op for x in op.inputs] + op.control_inputs
        return True

    return list(filter(needs_only_inputs, items))
