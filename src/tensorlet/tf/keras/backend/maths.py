"""The backend's maths, where its arguments or its rules differ from those of `tf`."""

from typing import Any

import numpy as np

from tensorlet import tf

from ..state import seed_or_drawn
from .basics import floatx


def _reduction(reduce: Any, dtype: Any = None) -> Any:
    def reduced(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        return reduce(x if dtype is None else tf.cast(x, dtype), axis, keepdims)

    return reduced


max_, min_, sum_ = map(_reduction, (tf.reduce_max, tf.reduce_min, tf.reduce_sum))
prod, logsumexp = _reduction(tf.reduce_prod), _reduction(tf.reduce_logsumexp)
any_, all_ = _reduction(tf.reduce_any, tf.bool), _reduction(tf.reduce_all, tf.bool)


def _numeric(x: Any) -> Any:
    x = tf.convert_to_tensor(x)
    return tf.cast(x, floatx()) if x.dtype == tf.bool else x


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return tf.reduce_mean(_numeric(x), axis, keepdims)


def var(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return mean(tf.square(_numeric(x) - mean(x, axis, True)), axis, keepdims)


def std(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    return tf.sqrt(var(x, axis, keepdims))


def argmax(x: Any, axis: int = -1) -> Any:
    return tf.argmax(x, axis)


def argmin(x: Any, axis: int = -1) -> Any:
    return tf.argmin(x, axis)


cumsum, cumprod = tf.cumsum, tf.cumprod


def sqrt(x: Any) -> Any:
    return tf.sqrt(tf.maximum(x, 0))


def clip(x: Any, min_value: Any, max_value: Any) -> Any:
    low = -np.inf if min_value is None else min_value
    return tf.maximum(tf.minimum(x, np.inf if max_value is None else max_value), low)


def dot(x: Any, y: Any) -> Any:
    if len(x.shape) > 2 or len(y.shape) > 2:
        return tf.tensordot(x, y, [[len(x.shape) - 1], [max(len(y.shape) - 2, 0)]])
    is_sparse = isinstance(x, tf.SparseTensor)
    return tf.sparse_tensor_dense_matmul(x, y) if is_sparse else tf.matmul(x, y)


def batch_dot(x: Any, y: Any, axes: Any = None) -> Any:
    if axes is None:
        axes = len(x.shape) - 1, max(len(y.shape) - 2, 1)
    first, second = (axes, axes) if isinstance(axes, int) else axes
    left, right = list("abcdefg"[: len(x.shape)]), list("ahijklm"[: len(y.shape)])
    left[first] = right[second] = "z"
    kept = "".join(left + right[1:]).replace("z", "")
    product = tf.einsum(f"{''.join(left)},{''.join(right)}->{kept}", x, y)
    return tf.expand_dims(product, 1) if kept == "a" else product


def l2_normalize(x: Any, axis: Any = None) -> Any:
    return tf.nn.l2_normalize(x, axis)


def gradients(loss: Any, variables: Any) -> Any:
    return tf.gradients(loss, variables)


def stop_gradient(variables: Any) -> Any:
    if isinstance(variables, list | tuple):
        return list(map(tf.stop_gradient, variables))
    return tf.stop_gradient(variables)


def _normal(draw: Any) -> Any:
    def normal(
        shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None
    ) -> Any:
        return draw(shape, mean, stddev, dtype or floatx(), seed_or_drawn(seed))

    return normal


random_normal = _normal(tf.random_normal)
truncated_normal = _normal(tf.truncated_normal)


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Any = None
) -> Any:
    return tf.random_uniform(shape, minval, maxval, dtype or floatx(), seed_or_drawn(seed))


def random_binomial(shape: Any, p: Any = 0.0, dtype: Any = None, seed: Any = None) -> Any:
    return tf.cast(random_uniform(shape, dtype=dtype, seed=seed) <= p, dtype or floatx())
