"""Messages that hold graphs, to and from files."""

import os
from typing import Any

from tensorlet.formats import atomic, messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.graph import Graph

from . import files


def own_message(kind: Any, message: Any) -> messages.Message:
    """Also takes the same message from another library's classes, such as TensorBoard's."""
    if isinstance(message, kind):
        return message
    if getattr(getattr(message, "DESCRIPTOR", None), "name", None) != kind.__name__:
        raise TypeError(f"Expected a {kind.__name__}, but got a {type(message).__name__}.")
    return messages.parse(kind, message.SerializeToString())


def read_message(kind: Any, path: Any) -> messages.Message:
    """The file may be binary or text, whatever its name."""
    with files.opened(path) as file:
        data = file.read()
        try:
            return messages.parse(kind, data)
        except Corrupt:
            return messages.parse_text(kind, data)


def write_message(message: messages.Message, path: Any, as_text: bool) -> None:
    data = messages.as_text(message) if as_text else message.SerializeToString(deterministic=True)
    path = files.local_path(path)
    with files.reporting(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        with atomic.replacing(path, follow_link=False) as file:
            file.write(data)


def write_graph(graph_or_graph_def: Any, logdir: Any, name: Any, as_text: bool = True) -> str:
    is_graph = isinstance(graph_or_graph_def, Graph)
    graph_def = graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    write_message(graph_def, path, as_text)
    return path
