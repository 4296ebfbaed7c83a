"""Graphs, meta graphs and SavedModels."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import BinaryIO

from tensorlet.formats import checkpoints, messages, tensors
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.graph import Graph
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import Operation
from tensorlet.ops import files, importing
from tensorlet.ops.node_defs import VARIABLE_TYPES
from tensorlet.tf.saved_model import loader

from . import weights
from .report import Report, Row, tensor_row

_MOST_BYTES = 2**31  # protobuf's limit
_INPUTS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
# Nothing uses the results of many of these, and yet they are no model's outputs.
_IDLE_TYPES = (*VARIABLE_TYPES, *_INPUTS, "Const", "Shape", "Assign", "VarIsInitializedOp")
# What savers and optimizers add is no part of a model's interface either.
_MACHINERY = re.compile(r"(^|/)(save|gradients)(_\d+)?/|/(read|Read/\w+)$")


def add_file(report: Report, path: str) -> None:
    with files.opened(path) as file:
        message = _read(file)
        if isinstance(message, messages.GraphDef):
            report.say(f"GraphDef {path}")
            _add_graph(report, message)
        elif isinstance(message, messages.MetaGraphDef):
            report.say(f"Meta graph {path}")
            _add_meta_graph(report, message)
        else:
            _add_saved_model(report, message, path)


def _read(file: BinaryIO) -> messages.Message:
    """These files do not say what they are, so the kind is the one under which there are nodes."""
    if os.fstat(file.fileno()).st_size >= _MOST_BYTES:
        raise Corrupt("it is no checkpoint or file of records, and a graph must be under 2 GiB")
    data = file.read()
    for parse in messages.parse, messages.parse_text:
        for kind in messages.GraphDef, messages.MetaGraphDef, messages.SavedModel:
            with suppress(Corrupt):
                if _has_nodes(message := parse(kind, data)):
                    return message
    raise Corrupt("it is damaged, or is no checkpoint, graph, model, event file or TFRecord file")


def _has_nodes(message: messages.Message) -> bool:
    if isinstance(message, messages.SavedModel):
        return any(map(_has_nodes, message.meta_graphs))
    if isinstance(message, messages.MetaGraphDef):
        return _has_nodes(message.graph_def)
    nodes = message.node
    return bool(nodes) and all(node.name and node.op.isidentifier() for node in nodes)


def _add_saved_model(report: Report, model: messages.Message, path: str) -> None:
    prefix = loader.variables_prefix(os.path.dirname(path))
    if checkpoints.main_files(prefix):
        weights.add_checkpoint(report, prefix)
    for meta in model.meta_graphs:
        report.say(f"SavedModel {path}")
        _add_meta_graph(report, meta)


def _add_meta_graph(report: Report, meta: messages.Message) -> None:
    info = meta.meta_info_def
    if info.tensorflow_version:
        report.say(f"Written as TensorFlow {info.tensorflow_version}")
    if info.tags:
        report.say(f"Tags: {', '.join(info.tags)}")
    for name, signature in sorted(meta.signature_def.items()):
        rows = [
            (role, key, *tensor_row(x.name, x.dtype, tensors.static_shape(x.tensor_shape)))
            for role, infos in [("input", signature.inputs), ("output", signature.outputs)]
            for key, x in sorted(infos.items())
        ]
        report.add_list(f"Signature {name}", rows)
    _add_graph(report, meta.graph_def)
    if meta.collection_def:
        report.say(f"Collections: {', '.join(sorted(meta.collection_def))}")


def _add_graph(report: Report, graph_def: messages.Message) -> None:
    with Graph().as_default() as graph:
        importing.import_graph_def(graph_def, name="")
    ops = graph.get_operations()
    report.say(f"Nodes: {len(graph_def.node):,}")
    inputs = [op for op in ops if op.type in _INPUTS]
    for title, found in ("Inputs", inputs), ("Outputs", _outputs(ops)):
        report.add_list(title, [_row(op) for op in found if not _MACHINERY.search(op.name)])
    if not report.weights:
        _add_weights(report, graph_def.node)
    lacking = Counter(op.lacking for op in ops if isinstance(op, MissingOp))
    rows = [(name, f"{count:,}") for name, count in sorted(lacking.items())]
    report.add_list("Ops that Tensorlet lacks, and their uses", rows)
    if not lacking:
        report.say("Tensorlet has all of its ops.")


def _outputs(ops: Sequence[Operation]) -> list[Operation]:
    """A graph does not mark its outputs. These are the results that no other node uses."""
    used = {x.op for op in ops for x in op.inputs} | {x for op in ops for x in op.control_inputs}
    return [
        op
        for op in ops
        if op not in used
        and op.type not in _IDLE_TYPES
        and (op.outputs or isinstance(op, MissingOp))
    ]


def _row(op: Operation) -> Row:
    if isinstance(op, MissingOp):
        return f"{op.name}:0", "?", "?"
    tensor = op.outputs[0]
    return tensor_row(tensor.name, tensor.dtype.as_datatype_enum, tensor.static_shape)


def _add_weights(report: Report, nodes: Sequence[messages.Message]) -> None:
    """The weights of a graph without variables are its constants."""
    variables = [
        (node.name, node.attr["dtype"].type, tensors.static_shape(node.attr["shape"].shape))
        for node in nodes
        if node.op in VARIABLE_TYPES
    ]
    report.add_tensors("Variables", variables)
    if not variables:
        protos = {node.name: node.attr["value"].tensor for node in nodes if node.op == "Const"}
        found = [(name, x.dtype, tensors.array_shape(x.tensor_shape)) for name, x in protos.items()]
        report.add_tensors("Constants", found)
        report.weights.update({name: partial(tensors.to_array, x) for name, x in protos.items()})
