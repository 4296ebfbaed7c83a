"""Edges, likeness, and overlaps of boxes."""

from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .colors import IMAGE_AXES, convert_image_dtype


def _filtered(images: Tensor, filters: Any) -> Tensor:
    """Applies filters of shape [height, width, 1, count] to each channel."""
    tiled = tf.tile(tf.cast(filters, images.dtype), [1, 1, tf.shape(images)[3], 1])
    return tf.nn.depthwise_conv2d(images, tiled, [1, 1, 1, 1], "VALID")


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    down = tf.pad(image[:, 1:] - image[:, :-1], [[0, 0], [0, 1], [0, 0], [0, 0]])
    right = tf.pad(image[:, :, 1:] - image[:, :, :-1], [[0, 0], [0, 0], [0, 1], [0, 0]])
    return down, right


def sobel_edges(image: Any) -> Tensor:
    image = tf.convert_to_tensor(image)
    down = np.outer([-1.0, 0, 1], [1, 2, 1])
    padded = tf.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    edges = _filtered(padded, np.stack([down, down.T], -1)[:, :, None])
    edges = tf.reshape(edges, tf.concat([tf.shape(image), [2]], 0))
    edges.set_shape(image.shape.concatenate([2]))
    return edges


def total_variation(images: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "total_variation", [images]):
        x = tf.convert_to_tensor(images)
        steps = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
        return tf.add_n([tf.reduce_sum(abs(step), IMAGE_AXES) for step in steps])


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "PSNR", [a, b]):
        a = tf.convert_to_tensor(a)
        a, b, peak = (convert_image_dtype(x, tf.float32) for x in (a, b, tf.cast(max_val, a.dtype)))
        error = tf.reduce_mean(tf.squared_difference(a, b), IMAGE_AXES)
        return 10 * tf.log(peak * peak / error) / tf.log(10.0)


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    a, b = map(tf.convert_to_tensor, (img1, img2))
    a, b, peak = (convert_image_dtype(x, tf.float32) for x in (a, b, tf.cast(max_val, a.dtype)))
    bell = np.exp(-0.5 * ((np.arange(filter_size) - (filter_size - 1) / 2) / filter_sigma) ** 2)
    window = np.outer(bell, bell)[..., None, None] / bell.sum() ** 2

    def blurred(x: Tensor) -> Tensor:
        flat = _filtered(tf.reshape(x, tf.concat([[-1], tf.shape(x)[-3:]], 0)), window)
        return tf.reshape(flat, tf.concat([tf.shape(x)[:-3], tf.shape(flat)[1:]], 0))

    mean_a, mean_b = blurred(a), blurred(b)
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    product = 2 * mean_a * mean_b
    squares = mean_a * mean_a + mean_b * mean_b
    structure = (2 * blurred(a * b) - product + c2) / (blurred(a * a + b * b) - squares + c2)
    likeness = tf.reduce_mean((product + c1) / (squares + c1) * structure, IMAGE_AXES)
    likeness.set_shape((a * b).shape[:-3])
    return likeness


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = float("-inf"),
    name: str | None = None,
) -> Tensor:
    with tf.name_scope(name, "non_max_suppression", [boxes, scores]):
        boxes, scores = map(tf.convert_to_tensor, (boxes, scores))
        low = tf.minimum(boxes[:, :2], boxes[:, 2:])
        high = tf.maximum(boxes[:, :2], boxes[:, 2:])
        areas = tf.reduce_prod(high - low, 1)
        places = tf.range(tf.size(scores))

        def take_best(count: Tensor, is_open: Tensor, ranks: Tensor) -> tuple[Tensor, ...]:
            best = tf.argmax(tf.where_v2(is_open, scores, -np.inf), output_type=tf.int32)
            sides = tf.minimum(high, high[best]) - tf.maximum(low, low[best])
            shared = tf.reduce_prod(tf.nn.relu(sides), 1)
            is_apart = tf.div_no_nan(shared, areas + areas[best] - shared) < iou_threshold
            is_best = tf.equal(places, best)
            return count + 1, is_open & is_apart & ~is_best, tf.where_v2(is_best, count, ranks)

        count, _, ranks = tf.while_loop(
            lambda count, is_open, _: (count < max_output_size) & tf.reduce_any(is_open),
            take_best,
            (0, scores > score_threshold, tf.zeros_like(places) + tf.size(scores)),
            (tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([None])),
            back_prop=False,
        )
        return tf.nn.top_k(-ranks, count)[1]
