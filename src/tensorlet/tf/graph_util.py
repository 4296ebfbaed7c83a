"""`tf.graph_util`: functions that make one GraphDef from another."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from tensorlet.formats import messages
from tensorlet.graph import dtypes, signature
from tensorlet.graph.exporting import attr_value
from tensorlet.ops import catalog
from tensorlet.ops.graph_files import own_message
from tensorlet.ops.importing import import_graph_def
from tensorlet.ops.node_defs import VARIABLE_TYPES

from ._namespace import missing_names as _missing_names

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "import_graph_def",
    "remove_training_nodes",
]

# The ops that can pass a variable on, each with its form for a plain value.
_FORWARDING = {
    "Identity": "Identity",
    "Switch": "Switch",
    "RefSwitch": "Switch",
    "Enter": "Enter",
    "RefEnter": "Enter",
}


def _node_name(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


def _with_nodes(original: messages.Message, nodes: Any) -> messages.Message:
    result = messages.GraphDef(library=original.library, versions=original.versions)
    result.node.extend(nodes)
    return result


def extract_sub_graph(graph_def: messages.Message, dest_nodes: Sequence[str]) -> messages.Message:
    """The nodes that are needed for those named."""
    graph_def = own_message(messages.GraphDef, graph_def)
    if isinstance(dest_nodes, str):
        raise TypeError("dest_nodes must be a list of names.")
    nodes = {node.name: node for node in graph_def.node}
    kept: set[str] = set()
    pending = list(dest_nodes)
    while pending:
        name = pending.pop()
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph. The name of a node has no ':0'.")
        if name not in kept:
            kept.add(name)
            pending += map(_node_name, nodes[name].input)
    result = _with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))
    for node in result.node:
        # It may name a node that is gone, and only says where this one runs.
        node.attr.pop("_class", None)
    return result


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: messages.Message,
    output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> messages.Message:
    """What is needed for the outputs, with each variable's present value as a constant."""
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    names = [
        node.name
        for node in graph_def.node
        if node.op in VARIABLE_TYPES
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    ]
    # A resource variable's handle is fetched as its value.
    values = sess.run({name: f"{name}:0" for name in names})
    users: dict[str, list[messages.Message]] = {}
    for node in graph_def.node:
        for name in dict.fromkeys(_node_name(x) for x in node.input if not x.startswith("^")):
            users.setdefault(name, []).append(node)
    for node in [node for node in graph_def.node if node.name in values]:
        is_handle = node.op == "VarHandleOp"
        dtype = dtypes.as_dtype(node.attr["dtype"].type)
        _retype(node, "Const", dtype=dtype, value=np.asarray(values[node.name], dtype.numpy))
        for user, source in _users(node.name, users, is_handle):
            if is_handle or _takes_variable(user, source):
                _use_value(user, source, dtype, graph_def)
    return graph_def


def _retype(node: messages.Message, op_type: str, **attrs: Any) -> None:
    node.op = op_type
    node.ClearField("attr")
    for name, value in attrs.items():
        node.attr[name].CopyFrom(attr_value(value))


def _users(
    name: str, users: dict[str, list[messages.Message]], is_handle: bool
) -> Iterator[tuple[messages.Message, str]]:
    """Each node that gets the variable itself, and the node that it gets it from."""
    pending = [name]
    while pending:
        source = pending.pop()
        for user in users.get(source, ()):
            passes_on = user.op in _FORWARDING and (is_handle or user.op.startswith("Ref"))
            if passes_on and _node_name(user.input[0]) == source:
                pending.append(user.name)
            yield user, source


def _takes_variable(user: messages.Message, source: str) -> bool:
    if user.op.startswith("Ref"):
        return _node_name(user.input[0]) == source
    kind = catalog.op_types().get(user.op)
    slots = zip(signature.parse(kind.signature)[0] if kind else (), user.input, strict=False)
    return any(slot.is_ref and _node_name(name) == source for slot, name in slots)


def _use_value(
    user: messages.Message, source: str, dtype: dtypes.DType, graph_def: messages.Message
) -> None:
    if user.op in _FORWARDING:
        user.op = _FORWARDING[user.op]
        user.attr["T"].type = dtype.as_datatype_enum
        user.attr.pop("_output_shapes", None)
    elif user.op == "ReadVariableOp":
        _retype(user, "Identity", T=dtype)
    elif user.op == "ResourceGather" and not user.attr["batch_dims"].i:
        axis = graph_def.node.add(name=f"{user.name}/frozen_axis")
        _retype(axis, "Const", dtype=dtypes.int32, value=np.zeros((), np.int32))
        indices = dtypes.as_dtype(user.attr["Tindices"].type)
        _retype(user, "GatherV2", Tparams=dtype, Tindices=indices, Taxis=dtypes.int32)
        user.input.insert(2, axis.name)
    else:
        raise ValueError(
            f"Cannot freeze '{source}': the outputs need '{user.name}' ({user.op}), which takes "
            "the variable itself. Leave that op out, or pass variable_names_blacklist."
        )


def remove_training_nodes(
    input_graph: messages.Message, protected_nodes: Collection[str] | None = None
) -> messages.Message:
    """Removes CheckNumerics nodes, and the Identity nodes that order nothing."""
    input_graph = own_message(messages.GraphDef, input_graph)
    ordering = {_node_name(x) for node in input_graph.node for x in node.input if x[:1] == "^"}
    bypasses = {
        node.name: node.input[0]
        for node in input_graph.node
        if node.name not in (protected_nodes or ())
        and len(node.input) == 1
        and (node.op == "CheckNumerics" or (node.op == "Identity" and node.name not in ordering))
    }
    result = _with_nodes(input_graph, (x for x in input_graph.node if x.name not in bypasses))
    for node in result.node:
        node.input[:] = [_bypassed(reference, bypasses) for reference in node.input]
        node.attr.pop("_class", None)
    return result


def _bypassed(reference: str, bypasses: dict[str, str]) -> str:
    found = reference
    for _ in range(len(bypasses) + 1):
        if _node_name(found) not in bypasses:
            return f"^{_node_name(found)}" if reference.startswith("^") else found
        found = bypasses[_node_name(found)]
    raise ValueError(f"{reference} depends on a cycle.")


__getattr__ = _missing_names(__name__)
