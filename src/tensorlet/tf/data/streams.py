"""What a pipeline does when it runs. An element is a tuple of arrays, or the number of a row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from tensorlet.graph.tensor import Tensor
from tensorlet.ops import philox

Element = tuple[np.ndarray, ...]


@dataclass
class Context:
    """One initialisation of an iterator."""

    values: dict[Tensor, np.ndarray]  # of the tensors that the pipeline takes from its graph
    run: Callable[..., Any]  # as `Session.run`
    kept: dict[object, Any] = field(default_factory=dict)  # what outlasts an epoch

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


def batches(
    stream: Stream, size: int, drops_remainder: bool, join: Callable[..., np.ndarray]
) -> Iterator[Element]:
    """`join` takes a component's position and its arrays."""
    if size < 1:
        raise ValueError("Batch size must be greater than zero.")
    while (items := list(islice(stream.items, size))) and (
        len(items) == size or not drops_remainder
    ):
        if stream.table is None:
            batch = joined(items, join)
        else:
            rows = np.array(items)
            batch = tuple([x.take(rows, 0) for x in stream.table])
        for mapping in stream.mappings:
            batch = mapping.on_batch(batch)
        yield batch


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


def shuffled(items: Iterator[Any], size: int, words: philox.Stream) -> Iterator[Any]:
    """Takes a random one of the next `size` items, in the order that TensorFlow's buffer gives."""
    if size < 1:
        raise ValueError("buffer_size must be greater than zero.")
    ring = list(islice(items, size))
    start, count, length = 0, len(ring), len(ring)
    draw = words.next
    while count:
        chosen = (start + draw() % count) % length
        item, ring[chosen] = ring[chosen], ring[start]
        yield item
        ring[start] = next(items, None)
        count -= ring[start] is None
        start = (start + 1) % length


def interleaved(
    streams: Iterator[Iterator[Element]], cycle_length: int, block_length: int
) -> Iterator[Element]:
    slots: list[Iterator[Element] | None] = [None] * cycle_length
    is_alive = True
    while is_alive:
        is_alive = False
        for position in range(cycle_length):
            if current := slots[position] or next(streams, None):
                block, is_alive = 0, True
                for block, element in enumerate(islice(current, block_length), 1):  # noqa: B007
                    yield element
                slots[position] = current if block == block_length else None
