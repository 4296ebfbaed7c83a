"""Reads the fetches and feeds of a `Session.run`, in all the forms that they may take."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import string_array
from tensorlet.graph.graph import Graph
from tensorlet.graph.operation import Operation
from tensorlet.graph.sparse_tensor import SparseTensor, SparseTensorValue
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import failures

# Builds the answer from a plan's results, which end in the None that every fetched op gets.
Arrange = Callable[[list[Any]], Any]


class IndexedSlicesValue(NamedTuple):
    values: np.ndarray
    indices: np.ndarray
    dense_shape: np.ndarray | None


class Fetches:
    def __init__(self, graph: Graph, fetches: Any) -> None:
        self._graph = graph
        self._tensors: dict[Tensor, int] = {}
        self._ops: dict[Operation, None] = {}
        self.arrange = self._read(fetches)
        self.elements: tuple[Tensor | Operation, ...] = (*self._tensors, *self._ops)

    def _read(self, fetch: Any) -> Arrange:
        kind = type(fetch)
        if isinstance(fetch, IndexedSlices):
            parts = [fetch.values, fetch.indices, fetch.dense_shape]
            items = [itemgetter(-1) if part is None else self._read(part) for part in parts]
            return lambda results: IndexedSlicesValue(*[item(results) for item in items])
        if isinstance(fetch, SparseTensor):
            return self._read(SparseTensorValue(fetch.indices, fetch.values, fetch.dense_shape))
        if isinstance(fetch, Mapping):
            return self._read_mapping(fetch)
        if not isinstance(fetch, list | tuple):
            return itemgetter(self._position(fetch))
        make = getattr(kind, "_make", list if isinstance(fetch, list) else tuple)
        if len(fetch) > 1 and not any(map(_is_nested, fetch)):
            pick = itemgetter(*map(self._position, fetch))
            return lambda results: make(pick(results))
        items = [self._read(item) for item in fetch]
        return lambda results: make([item(results) for item in items])

    def _read_mapping(self, fetch: Mapping[Any, Any]) -> Arrange:
        pairs = [(key, self._read(value)) for key, value in fetch.items()]
        empty: Callable[[], Any] = type(fetch) if isinstance(fetch, dict) else dict
        if type(fetch) is defaultdict:
            empty = partial(defaultdict, fetch.default_factory)

        def arrange(results: list[Any]) -> Any:
            mapping = empty()
            for key, item in pairs:
                mapping[key] = item(results)
            return mapping

        return arrange

    def _position(self, fetch: Any) -> int:
        try:
            element = self._graph.as_graph_element(fetch)
        except TypeError:
            raise failures.bad_fetch(fetch) from None
        except (ValueError, KeyError) as error:
            raise failures.unknown_fetch(fetch, error) from None
        if isinstance(element, Tensor):
            return self._tensors.setdefault(element, len(self._tensors))
        self._ops[element] = None
        return -1


def _is_nested(fetch: Any) -> bool:
    return isinstance(fetch, list | tuple | Mapping | IndexedSlices | SparseTensor)


def outline(fetch: Any) -> Any:
    """A hashable form that is equal for fetches of the same elements in the same structure."""
    if isinstance(fetch, list | tuple):
        return (type(fetch), *map(outline, fetch))
    if isinstance(fetch, dict):
        return (type(fetch), *fetch, *map(outline, fetch.values()))
    return fetch


def flat_feeds(feeds: Sequence[tuple[Any, Any]]) -> Iterator[tuple[Any, Any]]:
    """A tuple of tensors is fed with a sequence of values."""
    for key, value in feeds:
        if isinstance(key, IndexedSlices):
            parts = key.values, key.indices, key.dense_shape
            yield from (pair for pair in zip(parts, value, strict=False) if pair[0] is not None)
        elif isinstance(key, SparseTensor):
            if not _has_three_parts(value):
                raise failures.bad_sparse_feed(key, value)
            yield from zip((key.indices, key.values, key.dense_shape), value, strict=True)
        elif not isinstance(key, tuple):
            yield key, value
        elif len(key) == len(value):
            yield from flat_feeds(list(zip(key, value, strict=True)))
        else:
            raise ValueError(f"Cannot feed {len(value)} values to a tuple of {len(key)} tensors.")


def _has_three_parts(value: Any) -> bool:
    """A row of an array of objects may hold them too."""
    if isinstance(value, np.ndarray):
        return value.dtype == object and value.shape == (3,)
    return isinstance(value, Sequence) and len(value) == 3


def fed_tensor(graph: Graph, key: Any) -> Tensor:
    try:
        return graph.as_graph_element(key, allow_operation=False)
    except (TypeError, ValueError, KeyError) as error:
        raise failures.bad_feed_key(key, error) from None


def fed_array(tensor: Tensor, value: Any) -> np.ndarray:
    try:
        if tensor.dtype.base_dtype is dtypes.string:
            array = string_array(value)
        else:
            array = np.asarray(value, tensor.dtype.numpy, order="C")
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise failures.bad_feed_value(tensor, value, error) from None
    if not shapes.compatible(array.shape, tensor.static_shape):
        raise failures.bad_feed_shape(tensor, array)
    return array
