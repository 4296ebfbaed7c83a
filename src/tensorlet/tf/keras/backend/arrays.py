"""The backend's ways to make and rearrange arrays."""

from typing import Any

from tensorlet import tf

from ...conversion import size_of
from ..settings import floatx, is_channels_first
from .basics import variable

zeros_like, ones_like = tf.zeros_like, tf.ones_like


def concatenate(tensors: Any, axis: int = -1) -> Any:
    return tf.concat(list(tensors), axis)


def permute_dimensions(x: Any, pattern: Any) -> Any:
    return tf.transpose(x, pattern)


def expand_dims(x: Any, axis: int = -1) -> Any:
    return tf.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Any:
    return tf.squeeze(x, axis)


def reshape(x: Any, shape: Any) -> Any:
    return tf.reshape(x, shape)


def tile(x: Any, n: Any) -> Any:
    return tf.tile(x, [n] if isinstance(n, int) else n)


def gather(reference: Any, indices: Any) -> Any:
    return tf.gather(reference, indices)


def one_hot(indices: Any, num_classes: Any) -> Any:
    return tf.one_hot(indices, num_classes)


def flatten(x: Any) -> Any:
    return tf.reshape(x, [-1])


def batch_flatten(x: Any) -> Any:
    return tf.reshape(x, [-1, x.shape[1:].num_elements() or tf.reduce_prod(tf.shape(x)[1:])])


def repeat(x: Any, n: Any) -> Any:
    return tf.tile(tf.expand_dims(x, 1), [1, n, 1])


def repeat_elements(x: Any, rep: int, axis: int) -> Any:
    size = size_of(x, axis)
    return tf.gather(x, tf.range(size * rep) // rep, axis=axis)


def reverse(x: Any, axes: Any) -> Any:
    return tf.reverse(x, [axes] if isinstance(axes, int) else axes)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Any:
    if stop is None and not tf.is_tensor(start):
        start = max(start, 0)
    numbers = tf.range(start, stop, step, name="arange")
    # As in Keras, the default type leaves fractions as they are.
    return numbers if dtype == "int32" else tf.cast(numbers, dtype)


def eye(size: int, dtype: Any = None, name: Any = None) -> Any:
    return variable(tf.eye(size, dtype=dtype or floatx()), dtype, name)


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Any:
    if is_channels_first(data_format):
        turned = tf.transpose(x, [0, 2, 3, 1])
        resized = resize_images(turned, height_factor, width_factor, "channels_last", interpolation)
        return tf.transpose(resized, [0, 3, 1, 2])
    if interpolation == "nearest":
        return repeat_elements(repeat_elements(x, height_factor, 1), width_factor, 2)
    if interpolation != "bilinear":
        raise ValueError(f"interpolation must be 'nearest' or 'bilinear', not {interpolation!r}.")
    height, width = (size_of(x, axis) for axis in (1, 2))
    return tf.image.resize_bilinear(
        x, [height * height_factor, width * width_factor], half_pixel_centers=True
    )
