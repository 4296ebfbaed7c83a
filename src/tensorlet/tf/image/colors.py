"""Changes to the values of pixels."""

from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_saturation",
    "convert_image_dtype",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "per_image_standardization",
    "per_image_whitening",
    "random_brightness",
    "random_contrast",
    "random_hue",
    "random_saturation",
    "rgb_to_grayscale",
    "rgb_to_hsv",
]

IMAGE_AXES = [-3, -2, -1]


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """Floats run from 0 to 1, and integers over their whole range."""
    with tf.name_scope(name, "convert_image", [image]) as scope:
        x = tf.convert_to_tensor(image, name="image")
        dtype = tf.as_dtype(dtype)
        cast: Any = tf.saturate_cast if saturate else tf.cast
        if x.dtype.is_integer and dtype.is_integer:
            have, wanted = x.dtype.max + 1, dtype.max + 1
            if have > wanted:
                return cast(x // (have // wanted), dtype, scope)
            return tf.multiply(cast(x, dtype), wanted // have, scope)
        if x.dtype.is_integer:
            return tf.multiply(tf.cast(x, dtype), 1 / x.dtype.max, scope)
        if dtype.is_integer:
            return cast(x * (dtype.max + 0.5), dtype, scope)
        return tf.cast(x, dtype, scope)


def _as_floats(
    name: str, image: Any, change: Callable[[Tensor], Tensor], saturate: bool = True
) -> Tensor:
    with tf.name_scope(name, values=[image]):
        x = tf.convert_to_tensor(image, name="image")
        floats = x if x.dtype.is_floating else convert_image_dtype(x, tf.float32)
        return convert_image_dtype(change(floats), x.dtype.base_dtype, saturate)


def _with_channels(x: Tensor, count: int) -> Tensor:
    if not x.shape[-1:].is_compatible_with([count]):
        raise ValueError(f"The last dimension must be {count}, but the image has shape {x.shape}.")
    return x


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    def brightness(x: Tensor) -> Tensor:
        return tf.reduce_sum(_with_channels(x, 3) * [0.2989, 0.587, 0.114], -1, keepdims=True)

    return _as_floats(name or "rgb_to_grayscale", images, brightness, saturate=False)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    x = _with_channels(tf.convert_to_tensor(images), 1)
    return tf.concat([x] * 3, -1, name or "grayscale_to_rgb")


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "RGBToHSV", [images]):
        red, green, blue = tf.unstack(images, 3, -1)
        value = tf.reduce_max(images, -1)
        spread = value - tf.reduce_min(images, -1)
        sixths = tf.where(tf.equal(green, value), blue - red + 2 * spread, red - green + 4 * spread)
        hue = tf.div_no_nan(tf.where(tf.equal(red, value), green - blue, sixths), 6 * spread)
        return tf.stack(
            [hue % 1, tf.div_no_nan(spread, value) * tf.cast(value > 0, value.dtype), value], -1
        )


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "HSVToRGB", [images]):
        hue, saturation, value = tf.split(images, 3, -1)
        pure = tf.clip_by_value((abs(6 * hue - [3, 2, 4]) - [1, 2, 2]) * [1, -1, -1], 0, 1)
        return (1 - saturation + saturation * pure) * value


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    return _as_floats("adjust_brightness", image, lambda x: x + tf.cast(delta, x.dtype))


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    def stretch(x: Tensor) -> Tensor:
        mean = tf.reduce_mean(x, IMAGE_AXES[:2], keepdims=True)
        return (x - mean) * tf.cast(contrast_factor, x.dtype) + mean

    return _as_floats("adjust_contrast", images, stretch)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    return _as_floats("adjust_gamma", image, lambda x: gain * x**gamma)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    def turn(x: Tensor) -> Tensor:
        # A pixel keeps its least and greatest values even if they are negative, which HSV lacks.
        least = tf.reduce_min(x, -1, keepdims=True)
        hue, saturation, value = tf.unstack(rgb_to_hsv(x - least), 3, -1)
        hue = (hue + tf.cast(delta, x.dtype)) % 1
        return least + hsv_to_rgb(tf.stack([hue, saturation, value], -1))

    return _as_floats(name or "adjust_hue", image, turn, saturate=False)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    def scale(x: Tensor) -> Tensor:
        hue, saturation, value = tf.unstack(rgb_to_hsv(x), 3, -1)
        saturation = tf.clip_by_value(saturation * tf.cast(saturation_factor, x.dtype), 0, 1)
        return hsv_to_rgb(tf.stack([hue, saturation, value], -1))

    return _as_floats(name or "adjust_saturation", image, scale, saturate=False)


def _drawn(lower: float, upper: float, seed: int | None) -> Tensor:
    if upper < lower:
        raise ValueError(f"There is no number from {lower} up to {upper}.")
    return tf.random_uniform([], lower, upper, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    return adjust_brightness(image, _drawn(-max_delta, max_delta, seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    return adjust_hue(image, _drawn(-max_delta, max_delta, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_contrast(image, _drawn(lower, upper, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_saturation(image, _drawn(lower, upper, seed))


def per_image_standardization(image: Any) -> Tensor:
    def standardize(x: Tensor) -> Tensor:
        mean, variance = tf.nn.moments(x, IMAGE_AXES, keep_dims=True)
        least = tf.rsqrt(tf.cast(tf.reduce_prod(tf.shape(x)[-3:]), x.dtype))
        return (x - mean) / tf.maximum(tf.sqrt(variance), least)

    return _as_floats("per_image_standardization", image, standardize)


def per_image_whitening(image: Any) -> Tensor:
    """TensorFlow 0.x's, which always gives floats."""
    return per_image_standardization(tf.cast(image, tf.float32))
