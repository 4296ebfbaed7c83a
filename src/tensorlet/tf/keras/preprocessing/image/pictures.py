"""Between image files, Pillow's images and arrays."""

import os
from typing import Any

import numpy as np
from PIL import Image

from tensorlet.formats import atomic

from ... import backend
from ...settings import is_channels_first

_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}
CHANNELS = {"grayscale": 1, "rgb": 3, "rgba": 4}


def array_to_img(
    x: Any, data_format: str | None = None, scale: bool = True, dtype: Any = None
) -> Image.Image:
    x = np.asarray(x, dtype or backend.floatx())
    if x.ndim != 3:
        raise ValueError(f"An image has three axes, but this array has the shape {x.shape}.")
    if is_channels_first(data_format):
        x = np.moveaxis(x, 0, -1)
    if x.shape[2] not in CHANNELS.values():
        raise ValueError(f"An image has 1, 3 or 4 channels, not {x.shape[2]}.")
    if scale:
        x = x - x.min()
        x = x / (x.max() or 1) * 255
    if x.shape[2] > 1:
        return Image.fromarray(x.astype(np.uint8))
    return Image.fromarray(x[..., 0].astype(np.int32 if x.max() > 255 else np.uint8))


def img_to_array(img: Any, data_format: str | None = None, dtype: Any = None) -> np.ndarray:
    x = np.array(img, dtype or backend.floatx())
    if x.ndim not in (2, 3):
        raise ValueError(f"An image has two or three axes, not the shape {x.shape}.")
    x = np.atleast_3d(x)
    return np.moveaxis(x, -1, 0) if is_channels_first(data_format) else x


def load_img(
    path: Any,
    grayscale: bool = False,
    color_mode: str = "rgb",
    target_size: Any = None,
    interpolation: str = "nearest",
) -> Image.Image:
    mode = "L" if grayscale else _MODES.get(color_mode)
    if mode is None:
        raise ValueError(f"color_mode must be one of {list(_MODES)}, not {color_mode!r}.")
    if interpolation.upper() not in Image.Resampling.__members__:
        raise ValueError(f"Pillow has no interpolation named {interpolation!r}.")
    with Image.open(path) as file:
        is_deep_gray = mode == "L" and file.mode in ("I", "I;16")
        image = file.copy() if is_deep_gray else file.convert(mode)
    if target_size is None:
        return image
    return image.resize((target_size[1], target_size[0]), Image.Resampling[interpolation.upper()])


def save_img(
    path: Any,
    x: Any,
    data_format: str | None = None,
    file_format: str | None = None,
    scale: bool = True,
    **kwargs: Any,
) -> None:
    image = array_to_img(x, data_format, scale)
    ending = f".{file_format}" if file_format else os.path.splitext(path)[1]
    kind = Image.registered_extensions().get(ending.lower())
    if kind is None:
        raise ValueError(f"Unknown image format: {ending!r}")
    if (kind, image.mode) == ("JPEG", "RGBA"):
        image = image.convert("RGB")
    if hasattr(path, "write"):
        return image.save(path, kind, **kwargs)
    with atomic.replacing(path) as file:
        image.save(file, kind, **kwargs)
