"""`tf.data.Dataset`."""

from __future__ import annotations

import builtins
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import nest, shapes
from tensorlet.graph.convert import make_array
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import files, philox
from tensorlet.ops.control import composites
from tensorlet.ops.python_calls import as_op_errors
from tensorlet.runtime.rowwise import Rowwise

from . import caches, iterators, stages, streams
from .functions import Bound, Function, RowMapping, as_components, placeholders_like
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


def _fitted(value: Any, part: Tensor) -> np.ndarray:
    """What a program's generator gave for one component."""
    if part.dtype is tf.string:
        array = make_array(value, tf.string)
    else:
        array = np.array(value, part.dtype.numpy)
    if not shapes.compatible(array.shape, part.static_shape):
        raise ValueError(f"The generator gave an element of shape {array.shape}, not {part.shape}.")
    return array


class Seeds:
    """Those of one shuffle."""

    def __init__(self, seed: int | None) -> None:
        self._given = tf.get_seed(seed)

    def of(self, context: Context) -> tuple[int, int]:
        """Given none, TensorFlow draws them once, or for each use by a one-shot iterator."""
        key = self, context.place if context.is_one_shot else ()
        return context.kept.setdefault(key, philox.session_seeds(*self._given))


def shuffled_and_repeated(dataset: Dataset, buffer_size: Any, count: Any, seeds: Seeds) -> Dataset:
    """All epochs draw from one sequence."""

    def epoch(context: Context, stream: Stream, size: int) -> Iterator[Any]:
        return stages.shuffled(stream, size, context.kept[epoch, context.place])

    def start(context: Context) -> Stream:
        context.kept[epoch, context.place] = philox.Stream(*seeds.of(context))
        return epochs.start(context)

    epochs = dataset._then(epoch, buffer_size).repeat(count)
    return Dataset(dataset.example, epochs.inputs, start, epochs.is_endless)


class Dataset(iterators.Described):
    def __init__(
        self,
        example: Any,
        inputs: Sequence[Tensor],
        start: Callable[[Context], Stream],
        is_endless: bool = False,
    ) -> None:
        """`inputs` are the tensors whose values `start` needs."""
        self.example = example
        self.inputs = list(dict.fromkeys(inputs))
        self.start = start
        self.is_endless = is_endless  # true only where that is plain from the stages
        # For a shuffle: what a `repeat` right after it makes of both, as TensorFlow fuses them.
        self._repeated: Callable[[Any], Dataset] | None = None

    def _then(
        self,
        change: Callable[..., Iterator[Any]],
        *settings: Any,
        example: Any = None,
        more: Sequence[Tensor] = (),
    ) -> Dataset:
        """This dataset with one more stage.

        `change` takes the context, this dataset's stream, and `settings` as integers. It gives
        items of that stream, or else, with an `example`, new elements. `more` are further inputs.
        """
        integers = list(builtins.map(_integer, settings))

        def start(context: Context) -> Stream:
            stream = self.start(context)
            items = change(context, stream, *builtins.map(context.integer, integers))
            return stream._replace(items=items) if example is None else Stream(items)

        inputs = [*self.inputs, *integers, *more]
        return Dataset(self.example if example is None else example, inputs, start, self.is_endless)

    def _start_inner(
        self, outer: Context, values: Element, kept: dict[object, Any]
    ) -> Iterator[Element]:
        """For a dataset that a program's function made. That gives the `values` of its inputs."""
        given = dict(builtins.zip(self.inputs, values, strict=True))
        return self.start(replace(outer, values=given, kept=kept)).elements()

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
            return Stream.of_rows(tuple(context.values[x] for x in parts))

        return Dataset(placeholders_like(whole, lambda shape: shape[1:]), parts, start)

    @staticmethod
    def range(*args: Any) -> Dataset:
        bounds = list(builtins.map(_integer, args))

        def start(context: Context) -> Stream:
            numbers = iter(builtins.range(*builtins.map(context.integer, bounds)))
            return Stream(context.mapped(lambda i: (np.array(i, np.int64),), numbers))

        return Dataset(tf.placeholder(tf.int64, []), bounds, start)

    @staticmethod
    def from_generator(
        generator: Callable[..., Any],
        output_types: Any,
        output_shapes: Any = None,
        args: Any = None,
    ) -> Dataset:
        example = iterators.example_of(output_types, output_shapes)
        arguments = [tf.convert_to_tensor(x) for x in args or ()]
        parts = nest.flatten(example)

        def generate(context: Context) -> Iterator[Any]:
            with as_op_errors():
                yield from generator(*(context.values[x][()] for x in arguments))

        def as_element(value: Any) -> Element:
            try:
                return tuple(
                    builtins.map(_fitted, nest.flatten_up_to(example, value, False), parts)
                )
            except Exception:
                # Entering this for every element would slow small ones down.
                with as_op_errors():
                    raise

        return Dataset(
            example,
            arguments,
            lambda context: Stream(context.mapped(as_element, generate(context))),
        )

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        members = nest.flatten(datasets)

        def start(context: Context) -> Stream:
            started = [x.start(context.of_input(i)) for i, x in builtins.enumerate(members)]
            return Stream(stages.zipped([x.elements() for x in started]))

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
            def elements(position: int, member: Dataset) -> Iterator[Element]:
                return member.start(context.of_input(position)).elements()

            return Stream(streams.flattened(builtins.map(elements, (0, 1), (self, dataset))))

        example = composites.rebuilt(self.example, parts)
        return Dataset(example, [*self.inputs, *dataset.inputs], start)

    def repeat(self, count: Any = None) -> Dataset:
        def repeated(context: Context, first: Stream, count: int) -> Iterator[Any]:
            epochs = itertools.count() if count < 0 else builtins.range(count)
            return stages.repeated(
                self.start(context).items if epoch else first.items for epoch in epochs
            )

        count = -1 if count is None else count
        dataset = self._repeated(count) if self._repeated else self._then(repeated, count)
        dataset.is_endless = self.is_endless or (isinstance(count, int) and count < 0)
        return dataset

    def shuffle(
        self,
        buffer_size: Any,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = None,
    ) -> Dataset:
        seeds = Seeds(seed)

        def shuffle(context: Context, stream: Stream, size: int) -> Iterator[Any]:
            own = seeds.of(context)
            if reshuffle_each_iteration is not False:
                source = context.kept.setdefault((shuffle, context.place), philox.Stream(*own))
                own = source.next(), source.next()
            return stages.shuffled(stream, size, philox.Stream(*own))

        def repeated(count: Any) -> Dataset:
            """TensorFlow drops a `repeat(1)` before it would fuse it."""
            count = _integer(count)
            fused = shuffled_and_repeated(self, buffer_size, count, seeds)

            def start(context: Context) -> Stream:
                return (shuffled if context.integer(count) == 1 else fused).start(context)

            return Dataset(self.example, [*shuffled.inputs, *fused.inputs], start)

        shuffled = self._then(shuffle, buffer_size)
        shuffled._repeated = None if reshuffle_each_iteration is False else repeated
        return shuffled

    def take(self, count: Any) -> Dataset:
        dataset = self._then(lambda _, stream, n: stages.taken(stream, n), count)
        dataset.is_endless = False
        return dataset

    def skip(self, count: Any) -> Dataset:
        return self._then(lambda _, stream, n: stages.skipped(stream, n), count)

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        return self._then(lambda _, stream, n, i: stages.sharded(stream, n, i), num_shards, index)

    def enumerate(self, start: Any = 0) -> Dataset:
        return Dataset.zip((Dataset.range(start, 2**63 - 1), self))

    def prefetch(self, buffer_size: Any) -> Dataset:
        """A hint: elements are made when they are asked for."""
        return Dataset(self.example, self.inputs, self.start, self.is_endless)

    def cache(self, filename: Any = "") -> Dataset:
        inputs = [filename] if tf.is_tensor(filename) else []

        def start(context: Context) -> Stream:
            name = context.values[filename].item() if inputs else filename
            return caches.cached(context, self.start, files.local_path(name), key=start)

        return Dataset(self.example, [*self.inputs, *inputs], start)

    def batch(self, batch_size: Any, drop_remainder: bool = False) -> Dataset:
        return self._batched(
            batch_size, drop_remainder, _dense_parts(self.example), lambda _: stages.stacked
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

        def joiner(context: Context) -> stages.Join:
            return lambda i, arrays: stages.padded(arrays, wanted[i], context.values[fillers[i]])

        return elements._batched(batch_size, drop_remainder, rows, joiner)

    def _batched(
        self,
        size: Any,
        drops_remainder: bool,
        rows: list[Tensor],
        joiner: Callable[[Context], stages.Join],
    ) -> Dataset:
        length = size if drops_remainder and not tf.is_tensor(size) else None
        parts = placeholders_like(rows, lambda shape: tf.TensorShape([length]).concatenate(shape))

        def batches(context: Context, stream: Stream, size: int) -> Iterator[Element]:
            return stages.batches(stream, size, drops_remainder, joiner(context))

        return self._then(batches, size, example=nest.pack_sequence_as(self.example, parts))

    def unbatch(self) -> Dataset:
        _dense_parts(self.example)

        def rows(context: Context, stream: Stream) -> Iterator[Element]:
            tables = builtins.map(Stream.of_rows, stream.elements())
            return streams.flattened(builtins.map(Stream.elements, tables))

        return self._then(rows, example=placeholders_like(self.example, lambda shape: shape[1:]))

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Dataset:
        function = Function(map_func, self.example)
        rowwise = Rowwise.of(function.parameters, function.captured, function.outputs)

        def start(context: Context) -> Stream:
            stream = self.start(context)
            if rowwise is None:
                return Stream(context.mapped(Bound(function, context), stream.elements()))
            mapping = RowMapping(function, context, rowwise)
            return stream._replace(mappings=(*stream.mappings, mapping))

        return Dataset(function.result, [*self.inputs, *function.captured], start, self.is_endless)

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        function = Function(predicate, self.example)
        if [x.dtype for x in function.outputs] != [tf.bool] or function.outputs[0].static_rank:
            raise ValueError("`predicate` must return a scalar boolean tensor.")

        def chosen(context: Context, stream: Stream) -> Iterator[Element]:
            holds = Bound(function, context)
            kept = context.mapped(lambda x: x if holds(x)[0] else (), stream.elements())
            return builtins.filter(None, kept)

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
            call = Bound(function, context)

            def opened(element: Element) -> Iterator[Element]:
                return inner._start_inner(context, call(element), {})

            sources = context.mapped(opened, stream.elements())
            return stages.interleaved(sources, cycle if cycle > 0 else os.cpu_count() or 1, block)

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
