"""Meta graphs: a graph with its collections and its saver, from which training can go on."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph import errors, exporting
from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.scopes import with_scope
from tensorlet.ops import catalog, files, graph_files, importing

from ..variables import global_variables
from . import graph_collections, saver

__all__ = ["export_meta_graph", "import_meta_graph"]


def export_meta_graph(
    filename: Any = None,
    meta_info_def: messages.Message = None,
    graph_def: messages.Message = None,
    saver_def: messages.Message = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
) -> messages.Message:
    errors.reject(
        "export_meta_graph",
        export_scope=export_scope or None,
        clear_extraneous_savers=clear_extraneous_savers,
        save_debug_info=save_debug_info,
    )
    graph = graph or get_default_graph()
    meta = messages.MetaGraphDef(meta_info_def=meta_info_def, saver_def=saver_def)
    meta.meta_info_def.tensorflow_version = "1.15.5"
    meta.graph_def.CopyFrom(graph.as_graph_def(add_shapes=True) if graph_def is None else graph_def)
    if clear_devices:
        _clear_devices(meta.graph_def)
    if strip_default_attrs:
        _strip_defaults(meta.graph_def)
        meta.meta_info_def.stripped_default_attrs = True
    keys = graph.get_all_collection_keys() if collection_list is None else collection_list
    graph_collections.export(graph, keys, meta.collection_def)
    if filename:
        graph_files.write_message(meta, filename, as_text)
    return meta


def _clear_devices(graph_def: messages.Message) -> None:
    for node in graph_def.node:
        node.device = ""


def _strip_defaults(graph_def: messages.Message) -> None:
    for node in graph_def.node:
        if kind := catalog.op_types().get(node.op):
            for name, default in kind.default_attrs.items():
                if node.attr.get(name) == exporting.attr_value(default):
                    del node.attr[name]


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
        _clear_devices(graph_def := deepcopy(graph_def))
    # With an input_map, a node that does not fit need not be the file's fault.
    with files.reporting(path) if path and not input_map else nullcontext(), graph.all_or_nothing():
        if not meta.HasField("graph_def") or (path and not graph_def.node):
            raise Corrupt("the meta graph holds no graph")
        with graph.name_scope(import_scope or graph.scopes.prefix) as scope:
            importing.import_graph_def(graph_def, input_map, name=scope)
        graph_collections.restore(graph, meta.collection_def, scope)
        return _saver(meta, scope), scope


def default_saver() -> Any:
    variables = [v for v in global_variables() if not isinstance(v.op, MissingOp)]
    return saver.Saver(variables) if variables else None


def _saver(meta: messages.Message, scope: str) -> Any:
    if not meta.HasField("saver_def"):
        return default_saver()
    proto, graph = meta.saver_def, get_default_graph()
    for name in proto.filename_tensor_name, proto.save_tensor_name, proto.restore_op_name:
        try:
            graph.as_graph_element(with_scope(name, scope))
        except (KeyError, ValueError):
            raise Corrupt(f"the saver needs {name!r}, which is not in the graph") from None
    return saver.Saver.from_proto(proto, scope)
