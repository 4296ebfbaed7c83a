"""Arrays as serialized `Summary` messages."""

import io
import math
import sys
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np

from . import messages, tensors

_LARGEST = sys.float_info.max
# Doubles with the same sign, exponent and first four digits form a cell. A cell spans less than 7%
# and a bucket 10%, so a cell meets at most two buckets.
_CELL_SHIFT = np.array(48, np.uint64)
_DARKEST_SCALED = 1e-6


def scalars(tags: Iterable[bytes], values: Iterable[float]) -> bytes:
    summary = messages.Summary()
    for tag, value in zip(tags, values, strict=True):
        summary.value.add(tag=tag, simple_value=value)
    return summary.SerializeToString()


@np.errstate(over="ignore")
def histogram(tag: bytes, array: np.ndarray) -> bytes:
    """Raises ValueError for a value that is not finite."""
    values = array.astype(np.float64, copy=False).ravel()
    summary = messages.PackedSummary()
    histo = summary.value.add(tag=tag).histo
    low, high = _LARGEST, -_LARGEST
    if values.size:
        # On small arrays, this takes a third as long as min and max.
        low, high = values.item(values.argmin()), values.item(values.argmax())
    if not (math.isfinite(low) and math.isfinite(high)):
        kind = "Nan" if math.isnan(low) else "Infinity"
        raise ValueError(f"{kind} in summary histogram for: {tag.decode(errors='replace')}")
    histo.min, histo.max, histo.num = low, high, values.size
    histo.sum = np.add.reduce(values)
    histo.sum_squares = values.dot(values)
    limits, counts = _buckets(values)
    histo.bucket_limit = limits.tobytes()
    histo.bucket = counts.astype(np.float64).tobytes()
    return summary.SerializeToString()


def _buckets(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Upper limits and counts. A run of empty buckets becomes one."""
    limits, first_buckets, first_limits = _bucket_tables()
    cells = (values.view(np.uint64) >> _CELL_SHIFT).view(np.int64)
    counts = np.bincount(
        first_buckets.take(cells) + (values >= first_limits.take(cells)), minlength=len(limits) + 1
    )
    is_used = counts.astype(bool)
    is_used[-1] = True  # this one lies past the end, and keeps the last real one
    kept = (is_used[:-1] | is_used[1:]).nonzero()[0]
    return limits.take(kept), counts.take(kept)


@cache
def _bucket_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """TensorFlow's bucket limits; and for each cell, its lowest bucket and where that ends.

    Looking values up in these is several times as fast as a binary search.
    """
    positive = [1e-12]
    while positive[-1] * 1.1 < 1e20:
        positive.append(positive[-1] * 1.1)
    inner = [-_LARGEST, *(-x for x in reversed(positive)), 0.0, *positive]
    lowest = np.arange(2**16, dtype=np.uint64) << _CELL_SHIFT
    lowest[2**15 :] |= (1 << _CELL_SHIFT) - 1  # a negative cell's bits count downwards
    first_buckets = np.searchsorted(inner, lowest.view(np.float64), "right")
    return np.array([*inner, _LARGEST]), first_buckets, np.array([*inner, np.inf])[first_buckets]


def images(tag: bytes, batch: np.ndarray, most: int, bad_color: np.ndarray) -> bytes:
    """`bad_color` replaces each pixel that is not finite."""
    from PIL import Image

    if batch.ndim != 4 or batch.shape[3] not in (1, 3, 4) or 0 in batch.shape[1:]:
        raise ValueError(
            "Images must be [batch, height, width, channels] with 1, 3 or 4 channels and some "
            f"pixels, not {list(batch.shape)}"
        )
    _, height, width, channels = batch.shape
    summary = messages.Summary()
    for i, image in enumerate(batch[:most]):
        pixels = image if image.dtype == np.uint8 else _as_levels(image, bad_color[:channels])
        png = io.BytesIO()
        Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(png, "PNG")
        summary.value.add(
            tag=tag + (b"/image/%d" % i if most > 1 else b"/image"),
            image=messages.Summary.Image(
                height=height, width=width, colorspace=channels, encoded_image_string=png.getvalue()
            ),
        )
    return summary.SerializeToString()


@np.errstate(over="ignore")
def _as_levels(image: np.ndarray, bad_color: np.ndarray) -> np.ndarray:
    """Zero becomes black, or mid-grey if anything is negative, and the extreme fills the range."""
    is_good = np.isfinite(image.astype(np.float32)).all(axis=2, keepdims=True)
    image = np.where(is_good, image, 0)
    span, offset = (127, 128) if image.min() < 0 else (255, 0)
    extreme = np.float32(np.abs(image).max())
    scale = np.float32(span / extreme if extreme >= _DARKEST_SCALED else 0)
    levels = (image.astype(np.float32) * scale + offset).astype(np.uint8)
    return np.where(is_good, levels, bad_color)


def tensor(tag: bytes, array: np.ndarray, metadata: bytes) -> bytes:
    summary = messages.Summary()
    described = messages.parse(messages.SummaryMetadata, metadata)
    summary.value.add(tag=tag, tensor=tensors.to_proto(array), metadata=described)
    return summary.SerializeToString()


def merged(summaries: Iterable[bytes]) -> bytes:
    """Raises ValueError if a tag is used twice."""
    # Messages that follow one another are one message, with their lists joined.
    joined = b"".join(summaries)
    tags = [value.tag for value in messages.parse(messages.Summary, joined).value]
    if len(set(tags)) < len(tags):
        for tag, uses in Counter(tags).items():
            if tag and uses > 1:
                raise ValueError(f"Duplicate tag {tag} found in summary inputs")
    return joined
