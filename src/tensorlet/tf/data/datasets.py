"""`tf.data.Dataset`."""

from __future__ import annotations

import builtins
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest, shapes
from tensorlet.graph.convert import make_array
from tensorlet.graph.errors import OpError
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import philox
from tensorlet.ops.control import composites
from tensorlet.ops.python_calls import as_op_errors

from . import iterators, streams
from .functions import Function, as_components, placeholders_like
from .streams import Context, Element, Stream


def _integer(value: Any) -> Tensor:
    return tf.cast(tf.convert_to_tensor(value, preferred_dtype=tf.int64), tf.int64)


def _padded_sizes(shape: Any) -> list[int]:
    if isinstance(shape, Tensor):
        known_sizes = tf.get_static_value(shape)
        if known_sizes is None:
            raise NotImplementedError("Tensorlet needs constant `padded_shapes` in padded_batch.")
        return known_sizes.tolist()
    sizes = shape.as_list() if isinstance(shape, tf.TensorShape) else nest.flatten(shape)
    known = map(tf.dimension_value, sizes)
    return [-1 if size is None else int(size) for size in known]


def _dense_parts(example: Any) -> list[Tensor]:
    if any(isinstance(x, tf.SparseTensor) for x in nest.flatten(example)):
        raise NotImplementedError(
            "Tensorlet cannot slice or batch sparse tensors in a Dataset. Make them dense, "
            "or parse after batching."
        )
    return nest.flatten(example)


class Dataset(iterators.Described):
    def __init__(
        self, example: Any, inputs: Sequence[Tensor], start: Callable[[Context], Stream]
    ) -> None:
        """`inputs` are the tensors whose values `start` needs."""
        self.example = example
        self.inputs = list(dict.fromkeys(inputs))
        self.start = start
        # For a shuffle: what a `repeat` right after it makes of both, as TensorFlow fuses them.
        self._repeated: Callable[[Any], Dataset] | None = None

    def _then(
        self,
        change: Callable[..., Iterator[Any]],
        *settings: Any,
        example: Any = None,
        more: Sequence[Tensor] = (),
    ) -> Dataset:
        """`change` takes the context, this stream and the integers.

        With an `example`, it gives elements.
        """
        integers = list(builtins.map(_integer, settings))

        def start(context: Context) -> Stream:
            stream = self.start(context)
            items = change(context, stream, *builtins.map(context.integer, integers))
            return stream._replace(items=items) if example is None else Stream(items)

        return Dataset(
            self.example if example is None else example, [*self.inputs, *integers, *more], start
        )

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        example = as_components(tensors)
        parts = composites.flatten(example)
        return Dataset(
            example, parts, lambda context: Stream(iter([tuple(context.values[x] for x in parts)]))
        )

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        whole = as_components(tensors)
        parts = _dense_parts(whole)
        shapes.merge(*(x.shape.with_rank_at_least(1)[:1].sizes for x in parts))

        def start(context: Context) -> Stream:
            table = tuple(context.values[x] for x in parts)
            if len({x.shape[:1] for x in table}) > 1 or not table[0].ndim:
                raise ValueError("All components must have the same size in the 0th dimension")
            return Stream.of_rows(table)

        return Dataset(placeholders_like(whole, lambda shape: shape[1:]), parts, start)

    @staticmethod
    def range(*args: Any) -> Dataset:
        bounds = list(builtins.map(_integer, args))

        def start(context: Context) -> Stream:
            return Stream(
                (np.array(i, np.int64),)
                for i in builtins.range(*builtins.map(context.integer, bounds))
            )

        return Dataset(tf.placeholder(tf.int64, []), bounds, start)

    @staticmethod
    def from_generator(
        generator: Callable[..., Any],
        output_types: Any,
        output_shapes: Any = None,
        args: Any = None,
    ) -> Dataset:
        example = iterators.example_of(output_types, output_shapes)
        arguments, parts = [tf.convert_to_tensor(x) for x in args or ()], nest.flatten(example)

        def fitted(value: Any, part: Tensor) -> np.ndarray:
            array = (
                make_array(value, tf.string)
                if part.dtype is tf.string
                else np.array(value, part.dtype.numpy)
            )
            if not shapes.compatible(array.shape, part.static_shape):
                raise ValueError(
                    f"The generator gave an element of shape {array.shape}, not {part.shape}."
                )
            return array

        def generate(context: Context) -> Iterator[Element]:
            with as_op_errors():
                for value in generator(*(context.values[x][()] for x in arguments)):
                    yield tuple(
                        builtins.map(fitted, nest.flatten_up_to(example, value, False), parts)
                    )

        return Dataset(example, arguments, lambda context: Stream(generate(context)))

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        members = nest.flatten(datasets)

        def start(context: Context) -> Stream:
            started = [x.start(context.of_input(i)) for i, x in builtins.enumerate(members)]
            rows = builtins.zip(*(x.elements() for x in started), strict=False)
            return Stream(builtins.map(tuple, builtins.map(itertools.chain.from_iterable, rows)))

        return Dataset(
            nest.map_structure(lambda x: x.example, datasets),
            [x for member in members for x in member.inputs],
            start,
        )

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: int | None = None
    ) -> Dataset:
        names = tf.matching_files(file_pattern)
        with tf.control_dependencies(
            [tf.Assert(tf.size(names) > 0, ["No files matched:", file_pattern])]
        ):
            found = Dataset.from_tensor_slices(tf.identity(names))
        return found if shuffle is False else found.shuffle(tf.size(names), seed)

    def concatenate(self, dataset: Dataset) -> Dataset:
        if self.output_types != dataset.output_types:
            raise TypeError(
                f"Cannot concatenate datasets of {self.output_types} and {dataset.output_types}."
            )
        pairs = builtins.zip(
            *builtins.map(composites.flatten, (self.example, dataset.example)), strict=True
        )
        parts = [
            tf.placeholder(a.dtype, shapes.common(a.static_shape, b.static_shape)) for a, b in pairs
        ]

        def start(context: Context) -> Stream:
            started = (x.start(context.of_input(i)) for i, x in builtins.enumerate((self, dataset)))
            return Stream(itertools.chain.from_iterable(x.elements() for x in started))

        example = composites.rebuilt(self.example, parts)
        return Dataset(example, [*self.inputs, *dataset.inputs], start)

    def repeat(self, count: Any = None) -> Dataset:
        if self._repeated:
            return self._repeated(count)

        def epochs(context: Context, stream: Stream, count: int) -> Iterator[Iterator[Any]]:
            for epoch in itertools.count() if count < 0 else builtins.range(count):
                items = self.start(context).items if epoch else stream.items
                taken = itertools.count()
                yield builtins.map(itemgetter(0), builtins.zip(items, taken, strict=False))
                if next(taken) == 0:
                    return

        return self._then(
            lambda *given: itertools.chain.from_iterable(epochs(*given)),
            -1 if count is None else count,
        )

    def shuffle(
        self,
        buffer_size: Any,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = None,
    ) -> Dataset:
        given = tf.get_seed(seed)

        def seeds(context: Context) -> tuple[int, int]:
            """Given none, TensorFlow draws them once, or for each use by a one-shot iterator."""
            key = seeds, context.place if context.is_one_shot else ()
            return context.kept.setdefault(key, philox.session_seeds(*given))

        def shuffle(context: Context, stream: Stream, size: int) -> Iterator[Any]:
            own = seeds(context)
            if reshuffle_each_iteration is not False:
                source = context.kept.setdefault((shuffle, context.place), philox.Stream(*own))
                own = source.next(), source.next()
            return streams.shuffled(stream, size, philox.Stream(*own))

        def repeated(count: Any) -> Dataset:
            """All epochs draw from one sequence, unless there is only one."""
            count = _integer(-1 if count is None else count)

            def epoch(context: Context, stream: Stream, size: int) -> Iterator[Any]:
                return streams.shuffled(stream, size, context.kept[epoch, context.place])

            def start(context: Context) -> Stream:
                if context.integer(count) == 1:
                    return shuffled.start(context)
                context.kept[epoch, context.place] = philox.Stream(*seeds(context))
                return epochs.start(context)

            epochs = self._then(epoch, buffer_size).repeat(count)
            return Dataset(self.example, [*shuffled.inputs, *epochs.inputs], start)

        shuffled = self._then(shuffle, buffer_size)
        shuffled._repeated = None if reshuffle_each_iteration is False else repeated
        return shuffled

    def take(self, count: Any) -> Dataset:
        return self._then(
            lambda _, stream, n: itertools.islice(stream.items, None if n < 0 else n), count
        )

    def skip(self, count: Any) -> Dataset:
        return self._then(
            lambda _, stream, n: itertools.islice(stream.items, *((0,) if n < 0 else (n, None))),
            count,
        )

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        return self._then(
            lambda _, stream, n, i: itertools.islice(stream.items, i, None, n), num_shards, index
        )

    def enumerate(self, start: Any = 0) -> Dataset:
        return Dataset.zip((Dataset.range(start, 2**63 - 1), self))

    def prefetch(self, buffer_size: Any) -> Dataset:
        """A hint: elements are made when they are asked for."""
        return Dataset(self.example, self.inputs, self.start)

    def cache(self, filename: str = "") -> Dataset:
        """The elements are kept in memory, with or without a file name."""
        key = object()

        def filling(context: Context) -> Iterator[Element]:
            seen = []
            for element in streams.attempted(self.start(context).elements()):
                seen.append(element)
                yield element
            context.kept[key] = [x for x in seen if not isinstance(x, OpError)]

        return Dataset(
            self.example,
            self.inputs,
            lambda c: Stream(iter(c.kept[key]) if key in c.kept else streams.raising(filling(c))),
        )

    def batch(self, batch_size: Any, drop_remainder: bool = False) -> Dataset:
        return self._batched(
            batch_size, drop_remainder, _dense_parts(self.example), lambda _: streams.stacked
        )

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any,
        padding_values: Any = None,
        drop_remainder: bool = False,
    ) -> Dataset:
        parts = _dense_parts(self.example)
        given = nest.flatten_up_to(self.example, padded_shapes, False)
        wanted = list(builtins.map(_padded_sizes, given))
        values = (
            [tf.zeros([], x.dtype) for x in parts]
            if padding_values is None
            else nest.flatten(padding_values)
        )
        fillers = [
            tf.convert_to_tensor(value, x.dtype)
            for value, x in builtins.zip(values, parts, strict=True)
        ]
        rows = [
            tf.placeholder(x.dtype, [None if n < 0 else n for n in sizes])
            for x, sizes in builtins.zip(parts, wanted, strict=True)
        ]
        elements = Dataset(
            self.example,
            [*self.inputs, *fillers],
            lambda context: Stream(self.start(context).elements()),
        )
        return elements._batched(
            batch_size,
            drop_remainder,
            rows,
            lambda c: lambda i, arrays: streams.padded(arrays, wanted[i], c.values[fillers[i]]),
        )

    def _batched(
        self, size: Any, drops_remainder: bool, rows: list[Tensor], joiner: Callable[..., Any]
    ) -> Dataset:
        length = size if drops_remainder and not tf.is_tensor(size) else None
        parts = placeholders_like(rows, lambda shape: tf.TensorShape([length]).concatenate(shape))

        def batches(context: Context, stream: Stream, size: int) -> Iterator[Element]:
            return streams.batches(stream, size, drops_remainder, joiner(context))

        return self._then(batches, size, example=nest.pack_sequence_as(self.example, parts))

    def unbatch(self) -> Dataset:
        _dense_parts(self.example)

        def rows(stream: Stream) -> Iterator[Any]:
            for x in streams.attempted(stream.elements()):
                yield from [x] if isinstance(x, OpError) else Stream.of_rows(x).elements()

        example = placeholders_like(self.example, lambda shape: shape[1:])
        return self._then(lambda _, stream: streams.raising(rows(stream)), example=example)

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Dataset:
        function = Function(map_func, self.example)

        def start(context: Context) -> Stream:
            stream, bound = self.start(context), function.bind(context)
            if function.rowwise is None:
                return Stream(builtins.map(bound, stream.elements()))
            return stream._replace(mappings=(*stream.mappings, bound))

        return Dataset(function.result, [*self.inputs, *function.captured], start)

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        function = Function(predicate, self.example)
        if [x.dtype for x in function.outputs] != [tf.bool] or function.outputs[0].static_rank:
            raise ValueError("`predicate` must return a scalar boolean tensor.")

        def chosen(context: Context, stream: Stream) -> Iterator[Element]:
            holds = function.bind(context)
            return builtins.filter(lambda element: holds(element)[0], stream.elements())

        return self._then(chosen, example=self.example, more=function.captured)

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        return self.interleave(map_func, 1)

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: Any = -1,
        block_length: Any = 1,
        num_parallel_calls: Any = None,
    ) -> Dataset:
        function = Function(map_func, self.example)
        inner = function.result
        if not isinstance(inner, Dataset):
            raise TypeError("`map_func` must return a `Dataset` object.")

        def mixed(context: Context, stream: Stream, cycle: int, block: int) -> Iterator[Element]:
            call = function.bind(context)

            def opened(element: Element) -> Iterator[Any]:
                values = dict(builtins.zip(inner.inputs, call(element), strict=True))
                started = inner.start(replace(context, values=values, kept={}))
                return streams.attempted(started.elements())

            attempts = streams.attempted(builtins.map(opened, stream.elements()))
            sources = (iter([x]) if isinstance(x, OpError) else x for x in attempts)
            width = cycle if cycle > 0 else os.cpu_count() or 1
            return streams.raising(streams.interleaved(sources, width, block))

        return self._then(
            mixed, cycle_length, block_length, example=inner.example, more=function.captured
        )

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        return transformation_func(self)

    def make_one_shot_iterator(self) -> iterators.Iterator:
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        return iterators.make_initializable_iterator(self, shared_name)

    def __iter__(self) -> Any:
        raise RuntimeError(
            "A Dataset cannot be iterated in Python. Run "
            "make_one_shot_iterator().get_next() in a session."
        )

    def __repr__(self) -> str:
        static = nest.map_structure(str, self.output_shapes)
        described = f"<DatasetV1Adapter shapes: {static}, types: {self.output_types!r}>"
        return described.replace("'", "")
