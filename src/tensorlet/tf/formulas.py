"""Mathematical builders that are short formulas over others."""

from collections.abc import Sequence
from typing import Any

from tensorlet import tf
from tensorlet.graph import shapes
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import as_static_shape
from tensorlet.ops import imported


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    if x is None and y is None:
        return tf.where(condition, name=name)
    return imported.SelectV2.apply(condition, x, y, name=name)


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
    if tensor_dtype is not None and total.dtype.base_dtype != tensor_dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype!r}, but the inputs are {total.dtype!r}.")
    total.set_shape(shape)
    return total


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "saturate_cast", [value]) as scope:
        x = tf.convert_to_tensor(value, name="value")
        dtype = tf.as_dtype(dtype).base_dtype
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


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> Any:
    return tf.TensorShape(shapes.broadcast(as_static_shape(shape_x), as_static_shape(shape_y)))


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    return tf.shape(tf.zeros(shape_x) + tf.zeros(shape_y))
