"""Adds a meta graph to the default graph, and gives its saver."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.graph import get_default_graph
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.scopes import with_scope
from tensorlet.ops import files, graph_files, importing

from ..variables import global_variables
from . import graph_collections, meta_graph
from .saver import Saver


def import_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> Any:
    """Adds the graph and its collections. Returns a Saver, or None if there are no variables."""
    if not isinstance(meta_graph_or_file, str | bytes | os.PathLike):
        meta = graph_files.own_message(messages.MetaGraphDef, meta_graph_or_file)
        return add(meta, None, clear_devices, import_scope, input_map)[0]
    if not os.path.exists(files.local_path(meta_graph_or_file)):
        raise OSError(f"File {os.fsdecode(meta_graph_or_file)} does not exist.")
    meta = graph_files.read_message(messages.MetaGraphDef, meta_graph_or_file)
    return add(meta, meta_graph_or_file, clear_devices, import_scope, input_map)[0]


def add(
    meta: messages.Message,
    path: Any,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> tuple[Any, str]:
    """The saver, and the scope that the nodes got. `path` is the file that `meta` came from."""
    graph, graph_def = get_default_graph(), meta.graph_def
    if clear_devices:
        meta_graph.remove_devices(graph_def := deepcopy(graph_def))
    # With an input_map, a node that does not fit need not be the file's fault.
    with files.reporting(path) if path and not input_map else nullcontext(), graph.all_or_nothing():
        if not meta.HasField("graph_def") or (path and not graph_def.node):
            raise Corrupt("the meta graph holds no graph")
        with graph.name_scope(import_scope or graph.scopes.prefix) as scope:
            importing.import_graph_def(graph_def, input_map, name=scope)
        graph_collections.restore(graph, meta.collection_def, scope, Saver.from_proto)
        return _saver(meta, scope), scope


def _saver(meta: messages.Message, scope: str) -> Any:
    if not meta.HasField("saver_def"):
        variables = [v for v in global_variables() if not isinstance(v.op, MissingOp)]
        return Saver(variables) if variables else None
    proto, graph = meta.saver_def, get_default_graph()
    for name in proto.filename_tensor_name, proto.save_tensor_name, proto.restore_op_name:
        try:
            graph.as_graph_element(with_scope(name, scope))
        except (KeyError, ValueError):
            raise Corrupt(f"the saver needs {name!r}, which is not in the graph") from None
    return Saver.from_proto(proto, scope)
