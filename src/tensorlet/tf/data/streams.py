"""What a pipeline does when it runs. An element is a tuple of arrays, or the number of a row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from tensorlet.graph.errors import OpError
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import philox

Element = tuple[np.ndarray, ...]


@dataclass
class Context:
    """One initialisation of an iterator."""

    values: dict[Tensor, np.ndarray]  # of the tensors that the pipeline takes from its graph
    run: Callable[..., Any]  # as `Session.run`
    kept: dict[object, Any] = field(default_factory=dict)  # what outlasts an epoch
    # Which input of each `zip` or `concatenate` leads here. A dataset may be used in several.
    place: tuple[int, ...] = ()
    is_one_shot: bool = False

    def of_input(self, position: int) -> "Context":
        return replace(self, place=(*self.place, position))

    def integer(self, tensor: Tensor) -> int:
        return self.values[tensor].item()


class Mapping(Protocol):
    def __call__(self, element: Element) -> Element: ...

    def on_batch(self, batch: Element) -> Element: ...


class Stream(NamedTuple):
    """Work is put off so that a batch gets it all at once.

    With a table, the items are numbers of its rows. `mappings` are yet to be applied.
    """

    items: Iterator[Any]
    table: Element | None = None
    mappings: tuple[Mapping, ...] = ()

    @staticmethod
    def of_rows(table: Element) -> "Stream":
        return Stream(iter(range(len(table[0]))), table)

    def elements(self) -> Iterator[Element]:
        items, table = self.items, self.table
        if table is not None:
            items = (tuple(x[i, ...] for x in table) for i in self.items)
        for mapping in self.mappings:
            items = map(mapping, items)
        return items


def attempted(items: Iterator[Any]) -> Iterator[Any]:
    """Gives errors as items, since one would end a generator, and programs go on after it."""
    while True:
        try:
            yield from items
            return
        except OpError as error:
            yield error


def raising(items: Iterator[Any]) -> Iterator[Any]:
    """Undoes `attempted`."""
    return map(_unless_error, items)


def _unless_error(item: Any) -> Any:
    if isinstance(item, OpError):
        raise item
    return item


def batches(
    stream: Stream, size: int, drops_remainder: bool, join: Callable[..., np.ndarray]
) -> Iterator[Element]:
    """`join` takes a component's position and its arrays.

    This is no generator, since a bad record would end one, and programs go on to the next batch.
    """

    def next_batch() -> Element | None:
        if size < 1:
            raise ValueError("Batch size must be greater than zero.")
        items = list(islice(stream.items, size))
        if len(items) < (size if drops_remainder else 1):
            return None
        if stream.table is None:
            batch = joined(items, join)
        else:
            rows = np.array(items)
            batch = tuple([x.take(rows, 0) for x in stream.table])
        for mapping in stream.mappings:
            batch = mapping.on_batch(batch)
        return batch

    return iter(next_batch, None)


def joined(elements: Sequence[Element], join: Callable[..., np.ndarray]) -> Element:
    return tuple(join(i, parts) for i, parts in enumerate(zip(*elements, strict=True)))


def stacked(position: int, parts: Sequence[np.ndarray]) -> np.ndarray:
    try:
        return np.stack(parts)
    except ValueError:
        found = " and ".join(
            str(list(shape)) for shape in list(dict.fromkeys(x.shape for x in parts))[:2]
        )
        raise ValueError(
            f"Cannot batch tensors of shapes {found} in component {position}. Use padded_batch."
        ) from None


def padded(parts: Sequence[np.ndarray], wanted: Sequence[int], filler: np.ndarray) -> np.ndarray:
    """A negative size in `wanted` stands for the largest."""
    largest = np.max([x.shape for x in parts], 0).astype(int).tolist()
    if len(wanted) != len(largest) or any(
        0 <= n < size for n, size in zip(wanted, largest, strict=True)
    ):
        raise ValueError(f"Cannot pad tensors of shapes up to {largest} to {list(wanted)}.")
    result = np.full([len(parts), *map(max, wanted, largest)], filler, filler.dtype)
    for row, x in enumerate(parts):
        result[row, ...][tuple(map(slice, x.shape))] = x[()]
    return result


def shuffled(stream: Stream, size: int, words: philox.Stream) -> Iterator[Any]:
    """Takes a random one of the next `size` items, in the order that TensorFlow's buffer gives."""
    if stream.table is not None:
        return _drawn(stream.items, size, words)  # row numbers cannot fail
    return raising(_drawn(attempted(stream.items), size, words))


def _drawn(items: Iterator[Any], size: int, words: philox.Stream) -> Iterator[Any]:
    """Errors are passed on at once."""
    if size < 1:
        raise ValueError("buffer_size must be greater than zero.")
    ring: list[Any] = []
    while len(ring) < size and (item := next(items, None)) is not None:
        if isinstance(item, OpError):
            yield item
        else:
            ring.append(item)
    start, count, length = 0, len(ring), len(ring)
    draw = words.next
    while count:
        chosen = (start + draw() % count) % length
        item, ring[chosen] = ring[chosen], ring[start]
        yield item
        while isinstance(item := next(items, None), OpError):
            yield item
        ring[start] = item
        count -= item is None
        start = (start + 1) % length


def interleaved(
    streams: Iterator[Iterator[Any]], cycle_length: int, block_length: int
) -> Iterator[Any]:
    slots: list[Iterator[Any] | None] = [None] * cycle_length
    is_alive = True
    while is_alive:
        is_alive = False
        for position in range(cycle_length):
            if current := slots[position] or next(streams, None):
                block, is_alive = 0, True
                for block, element in enumerate(islice(current, block_length), 1):  # noqa: B007
                    yield element
                slots[position] = current if block == block_length else None
