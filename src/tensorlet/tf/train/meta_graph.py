"""Meta graphs: a graph with its collections and its saver, from which training can go on."""

from collections.abc import Iterable
from typing import Any

from tensorlet.formats import messages
from tensorlet.graph import errors, exporting
from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.ops import catalog, graph_files

from . import graph_collections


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
        remove_devices(meta.graph_def)
    if strip_default_attrs:
        _strip_defaults(meta.graph_def)
        meta.meta_info_def.stripped_default_attrs = True
    keys = graph.get_all_collection_keys() if collection_list is None else collection_list
    graph_collections.export(graph, keys, meta.collection_def)
    if filename:
        graph_files.write_message(meta, filename, as_text)
    return meta


def remove_devices(graph_def: messages.Message) -> None:
    for node in graph_def.node:
        node.device = ""


def _strip_defaults(graph_def: messages.Message) -> None:
    for node in graph_def.node:
        if kind := catalog.op_types().get(node.op):
            for name, default in kind.default_attrs.items():
                if node.attr.get(name) == exporting.attr_value(default):
                    del node.attr[name]
