"""Scopes and collections of the default graph, or of the graph that some values are in."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from . import places
from .graph import OTHER_GRAPH_ADVICE, Graph, get_default_graph
from .tensor import IndexedSlices, Operand


def graph_of(values: Iterable[Any]) -> Graph:
    """The one graph that the tensors among `values` are in, or else the default graph."""
    first = None
    for value in values:
        if isinstance(value, Operand | IndexedSlices):
            if first is None:
                first = value
            elif value.graph is not first.graph:
                raise ValueError(
                    f"{value} must be from the same graph as {first}.\n"
                    f"  One is {places.described(_op_of(value))}\n"
                    f"  The other is {places.described(_op_of(first))}\n"
                    f"  {OTHER_GRAPH_ADVICE}"
                )
    return get_default_graph() if first is None else first.graph


def _op_of(value: Operand | IndexedSlices) -> Any:
    return value.as_graph_element().op if isinstance(value, Operand) else value.op


@contextmanager
def name_scope(
    name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None
) -> Iterator[str]:
    if default_name is not None and not isinstance(default_name, str):
        raise TypeError("`default_name` must be a string. Did you mean to pass `values`?")
    graph = graph_of(values or ())
    with graph.as_default(), graph.name_scope(default_name if name is None else name) as scope:
        yield scope


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager:
    return get_default_graph().control_dependencies(control_inputs)


def device(device_name_or_function: str | None) -> AbstractContextManager:
    return get_default_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager:
    return get_default_graph().colocate_with(op, ignore_existing)


def add_to_collection(name: Any, value: Any) -> None:
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    return get_default_graph().get_collection_ref(key)


def with_scope(name: str, scope: str | None) -> str:
    """What a name in a file becomes when it is imported under `scope`."""
    return f"{scope.removesuffix('/')}/{name}" if scope else name
