"""Small builders that are compositions of others."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from functools import partial
from typing import Any

from tensorlet import tf
from tensorlet.graph import shapes
from tensorlet.graph.convert import register_conversion
from tensorlet.graph.tensor import Operand, Sparse, Tensor
from tensorlet.graph.tensor_shape import as_static_shape
from tensorlet.ops import embedding, imported
from tensorlet.ops.families import counted_as


class VariableSynchronization(Enum):
    AUTO, NONE, ON_WRITE, ON_READ = range(4)


class VariableAggregation(Enum):
    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand | Sparse)


def register_tensor_conversion_function(
    base_type: Any, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    def convert(value: Any, dtype: Any, name: Any) -> Tensor:
        return conversion_func(value, dtype=dtype, name=name, as_ref=False)

    for kind in base_type if isinstance(base_type, tuple) else [base_type]:
        register_conversion(kind)(convert)


def convert_to_tensor_or_indexed_slices(
    value: Any, dtype: Any = None, name: str | None = None
) -> Any:
    return (
        value if isinstance(value, tf.IndexedSlices) else tf.convert_to_tensor(value, dtype, name)
    )


def convert_to_tensor_or_sparse_tensor(
    value: Any, dtype: Any = None, name: str | None = None
) -> Any:
    if isinstance(value, tf.SparseTensor | tf.SparseTensorValue):
        return tf.SparseTensor.from_value(value)
    return tf.convert_to_tensor(value, dtype, name)


def dimension_value(dimension: Any) -> int | None:
    return getattr(dimension, "value", dimension)


@contextmanager
def init_scope() -> Iterator[None]:
    with tf.control_dependencies(None):
        yield


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> Any:
    return tf.name_scope(name, default_name, values)


def variable_op_scope(
    values: Any, name_or_scope: Any, default_name: str | None = None, **options: Any
) -> Any:
    return tf.variable_scope(name_or_scope, default_name, values, **options)


def get_local_variable(name: str, *arguments: Any, collections: Any = None, **options: Any) -> Any:
    keys = [*(collections or ()), tf.GraphKeys.LOCAL_VARIABLES]
    options |= {"trainable": False, "collections": keys}
    return tf.get_variable(name, *arguments, **options)


def no_regularizer(_: Any) -> None:
    """Keeps a scope's regularizer from applying to a variable."""


class _Template:
    def __init__(self, name: str, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.name, self.func, self._options = name, function, options
        self.variable_scope: Any = None
        self._has_run = False

    def open_scope(self, unique_name: str | None) -> None:
        with tf.variable_scope(unique_name, self.name, **self._options) as scope:
            self.variable_scope = scope

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with tf.variable_scope(
            self.variable_scope, self.name, reuse=self._has_run, **self._options
        ) as scope:
            self.variable_scope, self._has_run = self.variable_scope or scope, True
            self._options = {}
            return self.func(*arguments, **keywords)

    @property
    def trainable_variables(self) -> list[Any]:
        return self.variable_scope.trainable_variables() if self._has_run else []

    @property
    def variables(self) -> list[Any]:
        return self.variable_scope.global_variables() if self._has_run else []


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **keywords: Any,
) -> _Template:
    """A function whose first call makes its variables, and whose later calls share them."""
    template = _Template(name_, partial(func_, **keywords), {"custom_getter": custom_getter_})
    if create_scope_now_ or unique_name_:
        template.open_scope(unique_name_)
    return template


def as_tuple(
    tensors: Sequence[Any], name: str | None = None, control_inputs: Any = None
) -> list[Any]:
    """`tf.tuple`: each result waits for all."""
    with tf.name_scope(name, "tuple", tensors):
        gate = tf.group(*(x for x in tensors if x is not None), *(control_inputs or ()))
        return [None if x is None else with_dependencies([gate], x) for x in tensors]


def with_dependencies(dependencies: Any, output_tensor: Any, name: str | None = None) -> Any:
    x = output_tensor
    with (
        tf.name_scope(name, "control_dependency", [x]) as scope,
        tf.control_dependencies(dependencies),
    ):
        if isinstance(x, tf.IndexedSlices):
            return tf.IndexedSlices(tf.identity(x.values, scope), x.indices, x.dense_shape)
        return tf.group(x, name=scope) if isinstance(x, tf.Operation) else tf.identity(x, scope)


def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    return list(
        embedding.DynamicPartition.build(
            data, partitions, name=name, num_partitions=num_partitions
        ).outputs
    )


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    return embedding.ParallelDynamicStitch.apply(indices, data, name=name or "DynamicStitch")


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    return (
        tf.where(condition, name=name)
        if x is None and y is None
        else imported.SelectV2.apply(condition, x, y, name=name)
    )


def div_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "div_no_nan", [x, y]) as scope:
        return imported.DivNoNan.apply(x, y, name=scope)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "multiply_no_nan", [x, y]):
        x = tf.convert_to_tensor(x)
        return where_v2(tf.equal(y, 0), tf.zeros([], x.dtype), x) * y


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "Xlogy", [x, y]):
        y = tf.convert_to_tensor(y)
        return x * tf.log(where_v2(tf.equal(x, 0), tf.ones([], y.dtype), y))


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "Xdivy", [x, y]):
        y = tf.convert_to_tensor(y)
        return x / where_v2(tf.equal(x, 0), tf.ones([], y.dtype), y)


def accumulate_n(
    inputs: Sequence[Any], shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    total = tf.add_n(inputs, name)
    total.set_shape(shape)
    return total


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "saturate_cast", [value]) as scope:
        x, dtype = tf.convert_to_tensor(value, name="value"), tf.as_dtype(dtype).base_dtype
        if float(x.dtype.min) < float(dtype.min):
            x = tf.maximum(x, tf.constant(dtype.min, x.dtype))
        if float(x.dtype.max) > float(dtype.max):
            x = tf.minimum(x, tf.constant(dtype.max, x.dtype))
        return tf.cast(x, dtype, scope)


def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    with tf.name_scope(name or "reduce_variance", values=[input_tensor]):
        deviations = input_tensor - tf.reduce_mean(input_tensor, axis, keepdims=True)
        return tf.reduce_mean(tf.square(deviations), axis, keepdims)


def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    with tf.name_scope(name or "reduce_std", values=[input_tensor]):
        return tf.sqrt(reduce_variance(input_tensor, axis, keepdims))


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = tf.convert_to_tensor(t, name="t")
        return tf.clip_by_norm(t, clip_norm * tf.cast(tf.size(t), t.dtype), name=scope)


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "random_crop", [value, size]) as scope:
        x, size = (
            tf.convert_to_tensor(value, name="value"),
            tf.convert_to_tensor(size, tf.int32, "size"),
        )
        with counted_as(x.graph, 13):
            choices = tf.shape(x) - size + 1
        draws = tf.random_uniform(tf.shape(choices), dtype=tf.int32, maxval=tf.int32.max, seed=seed)
        return tf.slice(x, draws % choices, size, scope)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> Any:
    return tf.TensorShape(shapes.broadcast(as_static_shape(shape_x), as_static_shape(shape_y)))


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    return tf.shape(tf.zeros(shape_x) + tf.zeros(shape_y))
