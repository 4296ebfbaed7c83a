"""Flipping, cropping, padding and resizing, of one image or a batch."""

from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import counted_as
from tensorlet.ops.spatial import resizing

from ..conversion import size_of

__all__ = [
    "ResizeMethod",
    "central_crop",
    "crop_to_bounding_box",
    "flip_left_right",
    "flip_up_down",
    "pad_to_bounding_box",
    "random_crop",
    "random_flip_left_right",
    "random_flip_up_down",
    "resize",
    "resize_area",
    "resize_bicubic",
    "resize_bilinear",
    "resize_image_with_crop_or_pad",
    "resize_images",
    "resize_nearest_neighbor",
    "resize_with_crop_or_pad",
    "rot90",
    "transpose",
    "transpose_image",
]

_ROWS, _COLUMNS = -3, -2


class ResizeMethod:
    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


def _image(image: Any) -> Tensor:
    """What has an unknown rank is taken for one image."""
    x = tf.convert_to_tensor(image, name="image")
    if x.static_rank is None:
        x.set_shape([None] * 3)
    if x.static_rank not in (3, 4):
        raise ValueError(f"An image must have 3 or 4 dimensions, but has shape {x.shape}.")
    return x


def _size(x: Tensor) -> list[Any]:
    return [size_of(x, axis) for axis in (_ROWS, _COLUMNS)]


def _at_least_zero(n: Any) -> Any:
    return tf.maximum(n, 0) if tf.is_tensor(n) else max(n, 0)


def _sized(result: Tensor, original: Tensor, height: Any, width: Any) -> Tensor:
    """Layers need the number of channels, which an op loses if any of its sizes is a tensor."""
    sides = [None if tf.is_tensor(n) else n for n in (height, width)]
    result.set_shape([*original.shape[:-3], *sides, original.shape[-1]])
    return result


def flip_left_right(image: Any) -> Tensor:
    return tf.reverse(_image(image), [_COLUMNS], "flip_left_right")


def flip_up_down(image: Any) -> Tensor:
    return tf.reverse(_image(image), [_ROWS], "flip_up_down")


def _at_random(flip: Callable[[Tensor], Tensor]) -> Any:
    def maybe_flip(image: Any, seed: int | None = None) -> Tensor:
        with tf.name_scope(f"random_{flip.__name__}", values=[image]):
            x = _image(image)
            draws = tf.random_uniform(tf.shape(x)[:-3], seed=seed)
            # As in TensorFlow, one draw has opposite meanings for an image and for a batch.
            is_flipped = draws < 0.5 if x.static_rank == 3 else draws > 0.5
            return tf.where(is_flipped, flip(x), x)

    return maybe_flip


random_flip_left_right = _at_random(flip_left_right)
random_flip_up_down = _at_random(flip_up_down)


def transpose(image: Any, name: str | None = None) -> Tensor:
    x = _image(image)
    return tf.transpose(x, [1, 0, 2] if x.static_rank == 3 else [0, 2, 1, 3], name or "transpose")


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "rot90", [image, k]):
        x = _image(image)
        turns: list[Any] = [
            lambda: x,
            lambda: transpose(flip_left_right(x)),
            lambda: flip_up_down(flip_left_right(x)),
            lambda: flip_left_right(transpose(x)),
        ]
        return tf.switch_case(k % 4, turns) if tf.is_tensor(k) else turns[k % 4]()


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with tf.name_scope("crop_to_bounding_box", values=[image]):
        x = _image(image)
        batch = len(x.shape) - 3
        cropped = tf.slice(
            x,
            [*[0] * batch, offset_height, offset_width, 0],
            [*[-1] * batch, target_height, target_width, -1],
        )
        return _sized(cropped, x, target_height, target_width)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with tf.name_scope("pad_to_bounding_box", values=[image]):
        x = _image(image)
        axes = zip(
            _size(x), (offset_height, offset_width), (target_height, target_width), strict=True
        )
        widths = [[before, target - before - size] for size, before, target in axes]
        padded = tf.pad(x, [*[[0, 0]] * (len(x.shape) - 3), *widths, [0, 0]])
        return _sized(padded, x, target_height, target_width)


def resize_image_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    with tf.name_scope("resize_image_with_crop_or_pad", values=[image]):
        x = _image(image)
        targets = [target_height, target_width]
        excess = [size - target for size, target in zip(_size(x), targets, strict=True)]
        kept = [target - _at_least_zero(-n) for target, n in zip(targets, excess, strict=True)]
        x = crop_to_bounding_box(
            x, _at_least_zero(excess[0] // 2), _at_least_zero(excess[1] // 2), *kept
        )
        return pad_to_bounding_box(
            x, _at_least_zero(-excess[0] // 2), _at_least_zero(-excess[1] // 2), *targets
        )


def central_crop(image: Any, central_fraction: float) -> Tensor:
    if not 0 < central_fraction <= 1:
        raise ValueError("central_fraction must be within (0, 1]")

    def margin(size: Any) -> Any:
        exact = tf.cast(size, tf.float64) if tf.is_tensor(size) else size
        half = (exact - exact * central_fraction) / 2
        return tf.cast(half, tf.int32) if tf.is_tensor(size) else int(half)

    height, width = _size(_image(image))
    top, left = margin(height), margin(width)
    return crop_to_bounding_box(image, top, left, height - 2 * top, width - 2 * left)


def _resizer(kind: Any) -> Any:
    def resize_batch(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        centres = {"half_pixel_centers": True} if half_pixel_centers else {}
        return kind.apply(images, size, name=name, align_corners=bool(align_corners), **centres)

    return resize_batch


resize_bilinear = _resizer(resizing.ResizeBilinear)
resize_nearest_neighbor = _resizer(resizing.ResizeNearestNeighbor)
resize_bicubic = _resizer(resizing.ResizeBicubic)
resize_area = _resizer(resizing.ResizeArea)
# In the order of ResizeMethod.
_RESIZERS = resize_bilinear, resize_nearest_neighbor, resize_bicubic, resize_area


def resize_images(
    images: Any,
    size: Any,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    if method not in range(len(_RESIZERS)):
        raise ValueError(f"{method!r} is not a ResizeMethod.")
    with tf.name_scope(name, "resize", [images, size]):
        x = _image(images)
        if preserve_aspect_ratio:
            own = tf.cast(_size(x), tf.float32)
            size = tf.cast(tf.round(own * tf.reduce_min(tf.cast(size, tf.float32) / own)), tf.int32)
        batch = x if x.static_rank == 4 else tf.expand_dims(x, 0)
        resized = _RESIZERS[method](
            batch, tf.convert_to_tensor(size, tf.int32, "size"), align_corners
        )
        if (
            batch.shape[1:3].is_fully_defined()
            and batch.shape[1:3].as_list() == resized.shape[1:3].as_list()
        ):
            return x
        return resized if x.static_rank == 4 else tf.squeeze(resized, [0])


resize = resize_images
resize_with_crop_or_pad = resize_image_with_crop_or_pad
transpose_image = transpose


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "random_crop", [value, size]) as scope:
        x = tf.convert_to_tensor(value, name="value")
        size = tf.convert_to_tensor(size, tf.int32, "size")
        with counted_as(x.graph, 13):
            choices = tf.shape(x) - size + 1
        draws = tf.random_uniform(tf.shape(choices), dtype=tf.int32, maxval=tf.int32.max, seed=seed)
        return tf.slice(x, draws % choices, size, scope)
