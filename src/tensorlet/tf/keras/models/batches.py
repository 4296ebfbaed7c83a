"""Cuts the data that a model is given into batches of arrays."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Operand

from .. import backend
from ..utils.data_utils import Sequence


def arrays_for(data: Any, names: list[str], tensors: list[Any], what: str) -> list[np.ndarray]:
    """An array for each of the model's inputs, or for each of its targets."""
    if not names:
        return []
    if isinstance(data, dict):
        if absent := [name for name in names if name not in data]:
            raise ValueError(f"No data provided for {absent}. Need data for each of {names}.")
        data = [data[name] for name in names]
    elif not isinstance(data, list | tuple):
        data = [] if data is None else [data]
    elif len(names) == 1 and not _holds_one_batch(data, tensors[0]):
        data = [data]
    if len(data) != len(names):
        raise ValueError(f"The model expects {len(names)} {what} arrays, but got {len(data)}.")
    return [_checked(*each, what) for each in zip(data, names, tensors, strict=True)]


def _holds_one_batch(data: Any, tensor: Any) -> bool:
    """Whether a list has a whole batch as its only item, and is not itself a batch."""
    if len(data) != 1:
        return False
    least_rank = 1 if hasattr(data[0], "shape") else tensor.shape.ndims or 1
    return np.ndim(data[0]) >= least_rank


def _checked(data: Any, name: str, tensor: Any, what: str) -> np.ndarray:
    array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    if array.ndim == 1 and tensor.shape.ndims != 1:
        array = array[:, None]
    if what == "target" and array.ndim == tensor.shape.ndims - 1:
        array = array[..., None]
    if not tensor.shape[1:].is_compatible_with(array.shape[1:]):
        raise ValueError(
            f"Error when checking {what}: expected {name} to have shape {tensor.shape}, "
            f"but got array with shape {array.shape}"
        )
    return array


def is_stream(x: Any) -> bool:
    return isinstance(x, Sequence | Iterator) or hasattr(x, "get_next") or _is_dataset(x)


def _is_dataset(x: Any) -> bool:
    return hasattr(x, "make_initializable_iterator")


def _may_be_endless(x: Any) -> bool:
    return x.is_endless if _is_dataset(x) else not hasattr(x, "get_next")


def has_tensors(parts: Any) -> bool:
    """Whether any input, target or weight is a tensor. It looks no deeper into nested lists."""
    items = (x for part in parts for x in (nest.children(part) if nest.is_nested(part) else [part]))
    return any(isinstance(x, Operand) for x in items)


def evaluated(parts: Any, steps: Any) -> Iterator[Any]:
    """`parts` with new values for its tensors, time after time. One run keeps them in step."""
    if steps is None:
        raise ValueError("Data that are tensors need a number of steps.")
    flat = nest.flatten(parts)
    places = [i for i, x in enumerate(flat) if isinstance(x, Operand)]
    tensors = [flat[i] for i in places]

    def evaluate() -> Any:
        for i, value in zip(places, backend.batch_get_value(tensors), strict=True):
            flat[i] = value
        return nest.pack_sequence_as(parts, flat)

    return (evaluate() for _ in itertools.count())


class Arrays:
    """Each pass gives the size of each batch, and its arrays."""

    def __init__(self, arrays: list[Any], batch_size: int, shuffle: Any = False) -> None:
        sizes = {len(array) for array in arrays if array is not None}
        if len(sizes) != 1 or 0 in sizes:
            raise ValueError(f"All arrays need the same number of samples, not {sorted(sizes)}.")
        self.arrays = arrays
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.samples: Any = sizes.pop()
        self.steps: Any = None

    def __iter__(self) -> Iterator[tuple[int, list[Any]]]:
        order = np.arange(self.samples)
        if self.shuffle == "batch":
            whole = self.samples - self.samples % self.batch_size
            np.random.shuffle(order[:whole].reshape(-1, self.batch_size))
        elif self.shuffle:
            np.random.shuffle(order)
        if self.samples <= self.batch_size:
            # Keras draws an order for a single batch too, but does not use it.
            yield self.samples, self.arrays
            return
        for start in range(0, self.samples, self.batch_size):
            rows = order[start : start + self.batch_size]
            yield len(rows), [None if array is None else array[rows] for array in self.arrays]


class Stream:
    """Batches that come ready made. With `steps`, each pass goes on from where the last ended."""

    samples = None
    # Whether a `Sequence` or a data set starts afresh at each pass even so.
    rewinds = False

    def __init__(
        self, source: Any, steps: Any, prepare: Callable[..., list[Any]], shuffle: Any = False
    ) -> None:
        self._prepare = prepare
        self._source = source
        self._shuffle = shuffle
        self.steps = None if steps is None else int(np.ceil(steps))
        self._items: Any = source
        if isinstance(source, Sequence):
            self.steps = self.steps or len(source)
            self._items = _cycle(source, shuffle)
        elif steps is None and _may_be_endless(source):
            raise ValueError(
                "These data may never end, so they need a number of steps: `steps_per_epoch` or "
                "`validation_steps` in `fit`, and `steps` in `evaluate` and `predict`."
            )
        elif _is_dataset(source) or hasattr(source, "get_next"):
            self._iterator = source.make_initializable_iterator() if _is_dataset(source) else source
            self._next = self._iterator.get_next()
            self._items = self._fetched()

    def _fetched(self) -> Iterator[Any]:
        session = backend.get_session(nest.flatten(self._next))
        if _is_dataset(self._source):
            session.run(self._iterator.initializer)
        while True:
            try:
                yield session.run(self._next)
            except tf.errors.OutOfRangeError:
                return

    def __iter__(self) -> Iterator[tuple[int, list[Any]]]:
        if _is_dataset(self._source) and (self.rewinds or self.steps is None):
            self._items = self._fetched()
        elif isinstance(self._source, Sequence) and self.rewinds:
            self._items = _cycle(self._source, self._shuffle)
        for item in itertools.islice(self._items, self.steps):
            arrays = self._prepare(item)
            yield len(arrays[0]), arrays
        if isinstance(self._source, Sequence):
            self._source.on_epoch_end()


def _cycle(sequence: Sequence, shuffle: Any) -> Iterator[Any]:
    while order := list(range(len(sequence))):
        if shuffle:
            random.shuffle(order)
        yield from (sequence[index] for index in order)


class Repeats:
    """The same arrays at each step. There are none where the model's inputs are tensors."""

    samples = None

    def __init__(self, arrays: list[Any], steps: int) -> None:
        self.arrays = arrays
        self.steps = steps

    def __iter__(self) -> Iterator[tuple[int, list[Any]]]:
        return itertools.repeat((1, self.arrays), self.steps)
