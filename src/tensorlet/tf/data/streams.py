"""A pipeline as it runs. An element is a tuple of arrays, or the number of a row.

Programs go on after a bad element, and after an interruption. An exception would end a generator or
an `islice`, so a stage is an iterator that outlives one, or else takes failures as items.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np

from tensorlet.graph.errors import DeadlineExceededError, InvalidArgumentError, OpError
from tensorlet.graph.tensor import Tensor
from tensorlet.runtime.store import Store

from .ctrl_c import CtrlC

Element = tuple[np.ndarray, ...]


class Paused(Exception):
    """Its cause interrupted the run. Each stage keeps what it has, for the next."""


class Stuck(Exception):
    """Its cause is an OpError that the iterator cannot get past, and gives at every later run."""


# A stage that meets one of these passes it on, and can be asked again.
FAILURES = OpError, Paused


@dataclass
class Context:
    """One initialisation of an iterator."""

    values: dict[Tensor, np.ndarray]  # of the tensors that the pipeline takes from its graph
    store: Store
    ctrl_c: CtrlC
    is_one_shot: bool
    kept: dict[object, Any] = field(default_factory=dict)  # what outlasts an epoch
    # Which input of each `zip` or `concatenate` leads here. A dataset may be used in several.
    place: tuple[int, ...] = ()

    def of_input(self, position: int) -> "Context":
        return replace(self, place=(*self.place, position))

    def integer(self, tensor: Tensor) -> int:
        return self.values[tensor].item()

    def mapped(self, function: Callable[[Any], Any], items: Iterator[Any]) -> Iterator[Any]:
        """As `map`. This is where a pipeline pauses, keeping the item in hand for another try."""
        ctrl_c = self.ctrl_c
        in_hand: list[Any] = []

        def next_result() -> Any:
            item = in_hand.pop() if in_hand else next(items)
            try:
                if ctrl_c.pending:
                    ctrl_c.deliver()
                return function(item)
            except (KeyboardInterrupt, DeadlineExceededError) as interruption:
                in_hand.append(item)
                raise Paused from interruption

        return iter(next_result, None)


class Mapping(Protocol):
    def on_elements(self, elements: Iterator[Element]) -> Iterator[Element]: ...

    def on_batches(self, batches: Iterator[Element]) -> Iterator[Element]: ...


class Stream(NamedTuple):
    """Work is put off so that a batch gets it all at once.

    With a table, the items are numbers of its rows, which never fail.
    `mappings` are yet to be applied.
    """

    items: Iterator[Any]
    table: Element | None = None
    mappings: tuple[Mapping, ...] = ()

    @staticmethod
    def of_rows(table: Element) -> "Stream":
        if len({x.shape[:1] for x in table}) > 1 or not table[0].ndim:
            message = "All components must have the same size in the 0th dimension"
            raise InvalidArgumentError(None, None, message)
        return Stream(iter(range(len(table[0]))), table)

    def elements(self) -> Iterator[Element]:
        items, table = self.items, self.table
        if table is not None:
            items = (tuple([x[i, ...] for x in table]) for i in self.items)
        for mapping in self.mappings:
            items = mapping.on_elements(items)
        return items


def attempted(items: Iterator[Any]) -> Iterator[Any]:
    """Gives failures as items."""
    while True:
        try:
            yield from items
            return
        except FAILURES as failure:
            yield failure


def raising(items: Iterator[Any]) -> Iterator[Any]:
    """Undoes `attempted`."""
    return map(_unless_failure, items)


def _unless_failure(item: Any) -> Any:
    if isinstance(item, FAILURES):
        raise item
    return item


def flattened(sources: Iterator[Iterator[Any]]) -> Iterator[Any]:
    """A plain `chain` would outlive a failure within a source, but not one between two."""
    return chain.from_iterable(
        raising(iter([source])) if isinstance(source, FAILURES) else source
        for source in attempted(sources)
    )
