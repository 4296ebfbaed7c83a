"""`tf.data.experimental`, which is also `tf.contrib.data`."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors

from .._namespace import missing_names as _missing_names
from .datasets import Dataset, Seeds, shuffled_and_repeated
from .functions import Bound, Function, placeholders_like
from .iterators import Iterator
from .records import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from .streams import FAILURES, Context, Element, Stream, attempted, flattened, raising

AUTOTUNE = -1
Transformation = Callable[[Dataset], Dataset]


def map_and_batch(
    map_func: Any,
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: bool = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    return lambda dataset: dataset.map(map_func).batch(batch_size, drop_remainder)


def shuffle_and_repeat(
    buffer_size: Any, count: Any = None, seed: int | None = None
) -> Transformation:
    return lambda dataset: shuffled_and_repeated(dataset, buffer_size, count, Seeds(seed))


def parallel_interleave(
    map_func: Any,
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: bool = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def group_by_window(
    key_func: Any, reduce_func: Any, window_size: Any = None, window_size_func: Any = None
) -> Transformation:
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Pass either window_size or window_size_func.")

    def transform(dataset: Dataset) -> Dataset:
        key_example = tf.placeholder(tf.int64, [])
        find_key = Function(key_func, dataset.example)
        find_size = Function(window_size_func or (lambda key: window_size), key_example)
        # A full window reaches the program's pipeline through its context.
        slot = object()
        window = Dataset(
            placeholders_like(dataset.example), [], lambda c: Stream(iter(c.kept[slot]))
        )
        reduce = Function(lambda key: reduce_func(key, window), key_example)
        inner = reduce.result

        def start(context: Context) -> Stream:
            key_of, size_of, inputs_of = (Bound(f, context) for f in (find_key, find_size, reduce))
            sizes: dict[int, int] = {}

            def keyed(element: Element) -> tuple[int, int, Element]:
                key = int(key_of(element)[0])
                if key not in sizes:
                    sizes[key] = int(size_of((np.array(key),))[0])
                return key, sizes[key], element

            def reduced(full: tuple[int, list[Element]]) -> Any:
                key, elements = full
                return inner._start_inner(context, inputs_of((np.array(key),)), {slot: elements})

            items = attempted(context.mapped(keyed, dataset.start(context).elements()))
            return Stream(flattened(context.mapped(reduced, raising(_windows(items)))))

        inputs = [*dataset.inputs, *find_key.captured, *find_size.captured, *reduce.captured]
        return Dataset(inner.example, inputs, start)

    return transform


def _windows(items: Iterable[Any]) -> Generator[Any, None, None]:
    """Takes keys with their window's size and an element, and gives keys with their windows."""
    waiting: dict[int, list[Element]] = {}
    for item in items:
        if isinstance(item, FAILURES):
            yield item
            continue
        key, size, element = item
        if size < 1:
            raise ValueError(f"A window's size must be greater than zero, but is {size}.")
        waiting.setdefault(key, []).append(element)
        if len(waiting[key]) == size:
            yield key, waiting.pop(key)
    for key in sorted(waiting):
        yield key, waiting.pop(key)


def bucket_by_sequence_length(
    element_length_func: Any,
    bucket_boundaries: Any,
    bucket_batch_sizes: Any,
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Transformation:
    errors.reject("bucket_by_sequence_length", pad_to_bucket_boundary=pad_to_bucket_boundary)
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("There must be one more batch size than there are boundaries.")

    def bucket_of(*element: Any) -> Any:
        is_past = tf.greater_equal(element_length_func(*element), list(bucket_boundaries))
        return tf.reduce_sum(tf.cast(is_past, tf.int64))

    def size_of(bucket: Any) -> Any:
        return tf.constant(bucket_batch_sizes, tf.int64)[bucket]

    def batched(bucket: Any, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size_of(bucket), drop_remainder)
        shapes = window.output_shapes if padded_shapes is None else padded_shapes
        return window.padded_batch(size_of(bucket), shapes, padding_values, drop_remainder)

    return group_by_window(bucket_of, batched, window_size_func=size_of)


def unbatch() -> Transformation:
    return Dataset.unbatch


def prefetch_to_device(device: Any, buffer_size: Any = None) -> Transformation:
    return lambda dataset: dataset.prefetch(buffer_size)


__getattr__ = _missing_names(__name__)
