"""The image functions of `scipy.misc`. All but `imread` stretch other types than uint8 to 0-255."""

from typing import Any

import numpy as np
from PIL import Image

__all__ = ["bytescale", "fromimage", "imread", "imresize", "imrotate", "imsave", "toimage"]

_FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}


def bytescale(
    data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0
) -> np.ndarray:
    data = np.asarray(data)
    if data.dtype == np.uint8:
        return data
    least = float(data.min() if cmin is None else cmin)
    most = float(data.max() if cmax is None else cmax)
    if most < least or not 0 <= low <= high <= 255:
        raise ValueError("bytescale needs cmin <= cmax and 0 <= low <= high <= 255.")
    stretched = (data - least) * ((high - low) / (most - least or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    data = np.asarray(arr)
    if data.ndim == 2 and mode in ("F", "I"):
        return Image.fromarray(data.astype(np.float32 if mode == "F" else np.int32))
    if data.ndim == 2 and mode == "1":
        return Image.fromarray(data > high)
    pixels = bytescale(data, cmin, cmax, high, low)
    if data.ndim == 2:
        image = Image.fromarray(pixels)
        if pal is not None:
            image.putpalette(np.asarray(pal, np.uint8).tobytes())
        return image.convert("P") if mode == "P" else image
    axes = [data.shape.index(count) for count in (3, 4) if count in data.shape]
    if data.ndim != 3 or not axes:
        raise ValueError(f"An image has 2 axes, or 3 with 3 or 4 channels, not {data.shape}.")
    pixels = np.moveaxis(pixels, axes[0] if channel_axis is None else channel_axis, -1)
    height, width, channels = pixels.shape
    return Image.frombytes(mode or "RGBA"[:channels], (width, height), pixels.tobytes())


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    image = im.convert(mode) if mode else im
    if flatten or image.mode == "1":
        image = image.convert("F" if flatten else "L")
    return np.array(image)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """`size` is a percentage, a fraction, or the rows and columns."""
    image = toimage(arr, mode=mode)
    if np.ndim(size) == 0:
        scale = size / 100 if isinstance(size, int | np.integer) else size
        size = image.height * scale, image.width * scale
    return fromimage(image.resize((int(size[1]), int(size[0])), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
