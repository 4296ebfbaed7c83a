"""The backend's maths, where its arguments or its rules differ from those of `tf`."""

from typing import Any

import numpy as np

from tensorlet import tf

from ..settings import floatx
from ..state import seed_or_drawn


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


def pow_(x: Any, a: Any) -> Any:
    return tf.pow(x, a)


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
    """A product of matrices, which are the last two axes. All axes before those are the batch.

    As in TensorFlow, `axes` only tells whether each sum runs along the last axis, counted from 0.
    """
    x_rank, y_rank = len(x.shape), len(y.shape)
    rank = max(x_rank, y_rank)
    if rank == 2:
        return tf.reduce_sum(x * y, 1, keepdims=True)
    if axes is None:
        axes = x_rank - 1, max(y_rank - 2, 1)
    x_axis, y_axis = (axes, axes) if isinstance(axes, int) else axes
    for _ in range(rank - x_rank):
        x = tf.expand_dims(x, -1)
    for _ in range(rank - y_rank):
        y = tf.expand_dims(y, -1)
    product = tf.matmul(x, y, transpose_a=x_axis != rank - 1, transpose_b=y_axis == rank - 1)
    added = [*range(x_rank - 1, rank - 1), *range(y_rank, rank)]
    return tf.squeeze(product, added) if added else product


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
