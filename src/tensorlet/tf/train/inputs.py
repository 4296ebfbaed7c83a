"""The stages of an input pipeline: each builds a queue, and a runner that fills it."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import GraphKeys, get_default_graph
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import control_dependencies, name_scope
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import TensorShape
from tensorlet.ops import (
    arithmetic,
    assertions,
    elementwise,
    files,
    filling,
    gathering,
    random,
    serializing,
    shaping,
    sources,
    state,
    summaries,
)
from tensorlet.ops.families import as_list
from tensorlet.ops.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue

from ..variables import Variable
from .queue_runners import QueueRunner, add_queue_runner

__all__ = [
    "batch",
    "batch_join",
    "input_producer",
    "limit_epochs",
    "match_filenames_once",
    "range_input_producer",
    "shuffle_batch",
    "shuffle_batch_join",
    "slice_input_producer",
    "string_input_producer",
]


def _summarize_fullness(queue: QueueBase, name: str | None = None) -> None:
    """What a shuffling queue must keep in reserve does not count."""
    attrs = queue.queue_ref.op.attrs
    reserve = attrs.get("min_after_dequeue")
    size, room = queue.size(), attrs["capacity"] - (reserve or 0)
    if reserve is not None:
        size = arithmetic.maximum(0, size - reserve)
        name = f"fraction_over_{reserve}_of_{room}_full"
    fraction = elementwise.cast(size, dtypes.float32) * (1 / room)
    summaries.scalar(name or f"fraction_of_{room}_full", fraction)


def _local_variable(value: Tensor, name: str, **options: Any) -> Variable:
    return Variable(value, False, [GraphKeys.LOCAL_VARIABLES], name=name, **options)


def match_filenames_once(pattern: Any, name: str | None = None) -> Variable:
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(files.matching_files(pattern), scope, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _local_variable(sources.constant(0, dtypes.int64), "epochs")
        with control_dependencies([state.count_up_to(epochs, num_epochs)]):
            return sources.identity(tensor, scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> FIFOQueue:
    with name_scope(name, "input_producer", [input_tensor]):
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if shuffle:
            rows = random.random_shuffle(rows, seed)
        rows = limit_epochs(rows, num_epochs)
        queue = FIFOQueue(capacity, rows.dtype, shape, shared_name=shared_name, name=name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            _summarize_fullness(queue, summary_name)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Operation | None = None,
) -> FIFOQueue:
    complaint = "string_input_producer needs at least one string, but got none"
    if isinstance(string_tensor, list | tuple | str) and not string_tensor:
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        is_filled = shaping.size(strings) > 0
        check = assertions.Assert.build(is_filled, [complaint], summarize=3)
        get_default_graph().node_count += 1  # TensorFlow makes the message twice
        with control_dependencies([check]):
            strings = sources.identity(strings)
        options = num_epochs, shuffle, seed, capacity, shared_name
        return input_producer(
            strings, [], *options, f"fraction_of_{capacity}_full", scope, cancel_op
        )


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> FIFOQueue:
    with name_scope(name, "input_producer", [limit]) as scope:
        options = num_epochs, shuffle, seed, capacity, shared_name
        return input_producer(
            filling.range(limit), [], *options, f"fraction_of_{capacity}_full", scope
        )


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    with name_scope(name, "input_producer", tensor_list):
        tensors = _tensors(tensor_list)
        length = shaping.shape(tensors[0])[0]
        queue = range_input_producer(length, num_epochs, shuffle, seed, capacity, shared_name)
        index = queue.dequeue()
        return [gathering.gather(tensor, index) for tensor in tensors]


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    queue = partial(
        PaddingFIFOQueue if dynamic_pad else FIFOQueue, capacity, shared_name=shared_name
    )
    options = batch_size, enqueue_many, shapes, allow_smaller_final_batch
    return _batch(name or "batch", queue, [tensors], num_threads, *options)


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    queue = partial(
        PaddingFIFOQueue if dynamic_pad else FIFOQueue, capacity, shared_name=shared_name
    )
    options = batch_size, enqueue_many, shapes, allow_smaller_final_batch
    return _batch(name or "batch_join", queue, tensors_list, 1, *options)


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    if capacity <= min_after_dequeue:
        raise ValueError(f"capacity {capacity} must exceed min_after_dequeue {min_after_dequeue}.")
    queue = partial(
        RandomShuffleQueue, capacity, min_after_dequeue, seed=seed, shared_name=shared_name
    )
    options = batch_size, enqueue_many, shapes, allow_smaller_final_batch
    return _batch(name or "shuffle_batch", queue, [tensors], num_threads, *options)


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    queue = partial(
        RandomShuffleQueue, capacity, min_after_dequeue, seed=seed, shared_name=shared_name
    )
    options = batch_size, enqueue_many, shapes, allow_smaller_final_batch
    return _batch(name or "shuffle_batch_join", queue, tensors_list, 1, *options)


def _batch(
    name: str,
    make_queue: Callable[..., QueueBase],
    examples: Sequence[Any],
    threads_each: int,
    batch_size: Any,
    enqueue_many: bool,
    shapes: Any,
    accepts_fewer: bool,
) -> Any:
    """Each of `examples` is a list or dictionary of tensors, for which threads of its own run."""
    if not examples:
        raise ValueError("Expected at least one list of tensors.")
    keys = sorted(examples[0], key=str) if isinstance(examples[0], dict) else None
    if keys:
        if any(set(example) != set(keys) for example in examples):
            raise ValueError("All dictionaries in tensors_list must have the same keys.")
        examples = [[example[key] for key in keys] for example in examples]
    with name_scope(name, values=[x for example in examples for x in example]) as scope:
        originals = examples[0]
        examples = [_tensors([_storable(x, enqueue_many) for x in each]) for each in examples]
        types = [[x.dtype.base_dtype for x in example] for example in examples]
        if any(other != types[0] for other in types):
            raise TypeError(f"All lists of tensors must have the same types, but have {types}.")
        if shapes is None:
            shapes = [_element_shape(alike, enqueue_many) for alike in zip(*examples, strict=True)]
        get_default_graph().node_count += 1  # TensorFlow's constant that keeps every example
        queue = make_queue(types[0], shapes)
        enqueue = queue.enqueue_many if enqueue_many else queue.enqueue
        add_queue_runner(QueueRunner(queue, [enqueue(x) for x in examples] * threads_each))
        _summarize_fullness(queue)
        dequeue = queue.dequeue_up_to if accepts_fewer else queue.dequeue_many
        pairs = zip(as_list(dequeue(batch_size, scope)), originals, strict=True)
        batched = [_restored(x, original, enqueue_many) for x, original in pairs]
    if keys:
        return dict(zip(keys, batched, strict=True))
    return batched if len(batched) > 1 else batched[0]


def _storable(value: Any, is_many: bool) -> Any:
    """A sparse tensor goes through a queue as strings."""
    if not isinstance(value, SparseTensor):
        return value
    return (serializing.serialize_many_sparse if is_many else serializing.serialize_sparse)(value)


def _restored(batch: Tensor, original: Any, is_many: bool) -> Tensor | SparseTensor:
    if not isinstance(original, SparseTensor):
        return batch
    rank = original.shape.ndims
    if rank is not None and not is_many:
        rank += 1
    return serializing.deserialize_many_sparse(batch, original.dtype, rank)


def _tensors(values: Sequence[Any]) -> list[Tensor]:
    if len(values) == 0:
        raise ValueError("Expected at least one tensor.")
    return [convert_to_tensor(value) for value in values]


def _element_shape(alike: Sequence[Tensor], is_many: bool) -> TensorShape:
    shapes = [x.shape.with_rank_at_least(1)[1:] if is_many else x.shape for x in alike]
    return reduce(TensorShape.merge_with, shapes)
