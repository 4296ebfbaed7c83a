"""Samples boxes of images at one size."""

from itertools import product
from typing import Any

from tensorlet import tf
from tensorlet.graph.constants import constant_shape
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.families import either


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Tensor:
    if method not in ("bilinear", "nearest"):
        raise ValueError(f"method must be 'bilinear' or 'nearest', not {method!r}.")
    with tf.name_scope(name, "CropAndResize", [image, boxes]):
        image = tf.cast(image, tf.float32)
        boxes = tf.convert_to_tensor(boxes, tf.float32)
        chosen = tf.convert_to_tensor(either(box_ind=box_ind, box_indices=box_indices), tf.int32)
        rows, columns = (
            _taps(boxes[:, i::2], tf.shape(image)[i + 1], crop_size[i], method) for i in (0, 1)
        )
        values, shares = [], []
        for (y, y_share), (x, x_share) in product(rows, columns):
            share = (y_share[:, :, None] * x_share[:, None])[..., None]
            places = chosen[:, None, None], y[:, :, None], x[:, None]
            indices = tf.stack([tf.broadcast_to(i, tf.shape(share)[:3]) for i in places], 3)
            values.append(tf.gather_nd(image, indices) * share)
            shares.append(share)
        result = tf.where_v2(tf.add_n(shares) > 0, tf.add_n(values), float(extrapolation_value))
        sizes = constant_shape(tf.convert_to_tensor(crop_size)) or (None, None)
        result.set_shape([boxes.shape[0], *sizes, image.shape[3]])
        return result


def _taps(ends: Tensor, size: Tensor, count: Any, method: str) -> list[tuple[Tensor, Tensor]]:
    """Along one axis of each box, the pixels that make each point, and their shares."""
    last, count = tf.cast(size - 1, tf.float32), tf.cast(count, tf.float32)
    start, stop = ends[:, :1], ends[:, 1:]
    spread = start * last + tf.range(count) * ((stop - start) * last / tf.maximum(count - 1, 1))
    points = tf.where_v2(count > 1, spread, 0.5 * (start + stop) * last)
    inside = tf.cast((points >= 0) & (points <= last), tf.float32)
    points = tf.clip_by_value(points, 0, last)
    if method == "nearest":
        return [(tf.cast(points + 0.5, tf.int32), inside)]
    below = tf.floor(points)
    return [
        (tf.cast(below, tf.int32), (1 - (points - below)) * inside),
        (tf.cast(tf.ceil(points), tf.int32), (points - below) * inside),
    ]
