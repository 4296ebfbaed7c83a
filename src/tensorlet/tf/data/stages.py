"""What each of a Dataset's methods does to the items that pass. `streams` has the rules."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from tensorlet.graph.errors import InvalidArgumentError, OpError
from tensorlet.ops import padding, philox

from .streams import FAILURES, Element, Stream, attempted, raising

# Makes one array of a component's position and its arrays.
Join = Callable[[int, Sequence[np.ndarray]], np.ndarray]


def taken(stream: Stream, count: int) -> Iterator[Any]:
    if count < 0:
        return stream.items
    if stream.table is not None:
        return itertools.islice(stream.items, count)

    def next_item() -> Any:
        nonlocal count
        if count == 0:
            return None
        item = next(stream.items)
        count -= 1
        return item

    return iter(next_item, None)


def skipped(stream: Stream, count: int) -> Iterator[Any]:
    if count < 0:
        return iter(())
    is_kept = itertools.chain(itertools.repeat(False, count), itertools.repeat(True))
    return itertools.compress(stream.items, is_kept)


def sharded(stream: Stream, count: int, index: int) -> Iterator[Any]:
    if not 0 <= index < count:
        raise ValueError(f"Among {count} shards, there is none with the index {index}.")
    return itertools.compress(stream.items, itertools.cycle(i == index for i in range(count)))


def repeated(epochs: Iterator[Iterator[Any]]) -> Iterator[Any]:
    """Ends at an epoch without items, as an endless search for one would follow."""

    def until_empty() -> Iterator[Iterator[Any]]:
        for items in epochs:
            counter = itertools.count()
            yield map(itemgetter(0), zip(items, counter, strict=False))
            if next(counter) == 0:
                return

    return itertools.chain.from_iterable(until_empty())


def zipped(members: Sequence[Iterator[Element]]) -> Iterator[Element]:
    found: list[Element] = []  # outlasts a pause, so that the members stay in step

    def next_element() -> Element:
        try:
            for member in members[len(found) :]:
                found.append(next(member))
        except (OpError, StopIteration):
            found.clear()
            raise
        element = sum(found, ())
        found.clear()
        return element

    return iter(next_element, None)


def batches(stream: Stream, size: int, drops_remainder: bool, join: Join) -> Iterator[Element]:
    found: list[Any] = []  # outlasts a pause

    def next_batch() -> Element | None:
        nonlocal found
        if size < 1:
            raise ValueError("Batch size must be greater than zero.")
        try:
            found.extend(itertools.islice(stream.items, size - len(found)))
        except OpError:
            found.clear()
            raise
        items, found = found, []
        if len(items) < (size if drops_remainder else 1):
            return None
        if stream.table is None:
            return joined(items, join)
        rows = np.fromiter(items, np.intp, len(items))
        return tuple([x.take(rows, 0) for x in stream.table])

    result: Iterator[Element] = iter(next_batch, None)
    for mapping in stream.mappings:
        result = mapping.on_batches(result)
    return result


def joined(elements: Sequence[Element], join: Join) -> Element:
    return tuple(join(i, parts) for i, parts in enumerate(zip(*elements, strict=True)))


def stacked(position: int, parts: Sequence[np.ndarray]) -> np.ndarray:
    try:
        return np.stack(parts)
    except ValueError:
        first = parts[0].shape
        other = next(x.shape for x in parts if x.shape != first)
        message = (
            f"Cannot batch tensors of shapes {list(first)} and {list(other)} in component "
            f"{position}. Use padded_batch."
        )
        raise InvalidArgumentError(None, None, message) from None


def padded(parts: Sequence[np.ndarray], wanted: Sequence[int], filler: np.ndarray) -> np.ndarray:
    """A negative size in `wanted` stands for the largest."""
    for shape in {x.shape for x in parts}:
        if len(shape) != len(wanted) or any(
            0 <= most < size for most, size in zip(wanted, shape, strict=True)
        ):
            message = f"Cannot pad a tensor of shape {list(shape)} to {list(wanted)}."
            raise InvalidArgumentError(None, None, message)
    return padding.stacked_with_padding(parts, wanted, filler)


def shuffled(stream: Stream, size: int, words: philox.Stream) -> Iterator[Any]:
    """Takes a random one of the next `size` items, in the order that TensorFlow's buffer gives."""
    if stream.table is not None:
        return _drawn(stream.items, size, words)
    return raising(_drawn(stream.items, size, words))


def _drawn(items: Iterator[Any], size: int, words: philox.Stream) -> Iterator[Any]:
    """Failures are passed on at once, as items."""
    if size < 1:
        raise ValueError("buffer_size must be greater than zero.")
    ring: list[Any] = []
    while True:
        try:
            ring.extend(itertools.islice(items, size - len(ring)))
            break
        except FAILURES as failure:
            yield failure
    start = 0
    count = length = len(ring)
    draw = words.next
    while count:
        chosen = (start + draw() % count) % length
        item, ring[chosen] = ring[chosen], ring[start]
        yield item
        while True:
            try:
                ring[start] = next(items, None)
                break
            except FAILURES as failure:
                yield failure
        if ring[start] is None:
            count -= 1
        start = (start + 1) % length


def interleaved(sources: Iterator[Iterator[Any]], cycle: int, block: int) -> Iterator[Any]:
    """`cycle` sources take turns to give `block` items. A failure does not count as one."""
    if block < 1:
        raise ValueError("block_length must be greater than zero.")
    unopened = attempted(sources)
    slots: list[Iterator[Any] | None] = [None] * cycle

    def turns() -> Iterator[Any]:
        is_alive = True
        while is_alive:
            is_alive = False
            for position, current in enumerate(slots):
                if current is None:
                    while isinstance(source := next(unopened, None), FAILURES):
                        yield source
                    if source is None:
                        continue
                    current = attempted(source)
                is_alive = True
                left = block
                for item in current:
                    yield item
                    if not isinstance(item, FAILURES):
                        left -= 1
                        if left == 0:
                            break
                slots[position] = None if left else current

    return raising(turns())
