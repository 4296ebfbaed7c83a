"""A graph's collections, to and from CollectionDef messages."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.convert import as_bytes
from tensorlet.graph.graph import Graph, GraphKeys
from tensorlet.graph.scopes import with_scope

from ..variables import Variable
from . import queue_runners

_OF_VARIABLES = {
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.GLOBAL_STEP,
    GraphKeys.METRIC_VARIABLES,
}
_OF_MESSAGES = {*_OF_VARIABLES, GraphKeys.QUEUE_RUNNERS, GraphKeys.SAVERS}
# TensorFlow's notes on conditionals and loops. They are kept as bytes, which hold nodes' names.
_OF_CONTEXTS = {"cond_context", "while_context"}


def export(graph: Graph, keys: Iterable[str], protos: Any) -> None:
    """As in TensorFlow, a collection that no file can hold is left out, with a warning."""
    for key in keys:
        if not (items := graph.get_collection(key)):
            continue
        try:
            kinds, values = zip(*(_stored(key, item) for item in items), strict=True)
            if len(set(kinds)) > 1:
                raise TypeError("its members are of different kinds")
            protos[key].CopyFrom(messages.CollectionDef(**{kinds[0]: {"value": values}}))
        except (TypeError, ValueError) as error:
            protos.pop(key, None)
            logging.getLogger("tensorflow").warning("Left out the collection %r: %s", key, error)


def _stored(key: str, item: Any) -> tuple[str, Any]:
    if key in _OF_MESSAGES and hasattr(item, "to_proto"):
        return "bytes_list", item.to_proto().SerializeToString()
    if hasattr(item, "as_graph_element"):
        return "node_list", item.name
    if isinstance(item, str | bytes):
        return "bytes_list", as_bytes(item)
    if isinstance(item, int | np.integer):
        return "int64_list", int(item)
    if isinstance(item, float | np.floating):
        return "float_list", float(item)
    if hasattr(item, "type_url"):
        return "any_list", {"type_url": item.type_url, "value": item.value}
    raise TypeError(f"it holds a {type(item).__name__}")


def restore(
    graph: Graph, protos: Mapping[str, messages.Message], scope: str, make_saver: Callable[..., Any]
) -> None:
    """`graph` is the default, and has the nodes already."""
    # A variable is one object, however many collections it is in.
    variables: dict[str, Variable] = {}

    def member(key: str, kind: str, value: Any) -> Any:
        if kind == "node_list":
            return graph.as_graph_element(with_scope(value, scope))
        if kind != "bytes_list" or key not in _OF_MESSAGES:
            return value
        if key == GraphKeys.QUEUE_RUNNERS:
            proto = messages.parse(messages.QueueRunnerDef, value)
            return queue_runners.QueueRunner.from_proto(proto, scope)
        if key == GraphKeys.SAVERS:
            return make_saver(messages.parse(messages.SaverDef, value), scope)
        proto = messages.parse(messages.VariableDef, value)
        variable = variables.setdefault(proto.variable_name, Variable.from_proto(proto, scope))
        # Older files say so only by this collection.
        variable.trainable |= key == GraphKeys.TRAINABLE_VARIABLES
        return variable

    for key, collection in sorted(protos.items()):
        kind = collection.WhichOneof("kind")
        if kind is not None and not (scope and key in _OF_CONTEXTS):
            try:
                for value in getattr(collection, kind).value:
                    graph.add_to_collection(key, member(key, kind, value))
            except (KeyError, ValueError) as error:
                raise Corrupt(f"the collection {key!r} is not valid: {error.args[0]}") from error
