"""Changes to one image, which is an array with three axes. Angles are in degrees."""

from typing import Any

import numpy as np
from PIL import ImageEnhance

from .pictures import array_to_img, img_to_array


def apply_affine_transform(
    x: np.ndarray,
    theta: float = 0,
    tx: float = 0,
    ty: float = 0,
    shear: float = 0,
    zx: float = 1,
    zy: float = 1,
    row_axis: int = 0,
    col_axis: int = 1,
    channel_axis: int = 2,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    order: int = 1,
) -> np.ndarray:
    if (theta, tx, ty, shear, zx, zy) == (0, 0, 0, 0, 1, 1):
        return x
    try:
        from scipy import ndimage
    except ImportError:
        raise ImportError("Turning, moving and zooming images needs: pip install scipy") from None
    turn, slant = np.deg2rad([theta, shear])
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = rotation @ [[1, -np.sin(slant)], [0, np.cos(slant)]] @ np.diag([zx, zy])
    # Keras' centre is one pixel off the true one.
    centre = np.array([x.shape[row_axis], x.shape[col_axis]]) / 2 + 0.5
    offset = centre + rotation @ [tx, ty] - matrix @ centre
    planes = [
        ndimage.affine_transform(plane, matrix, offset, order=order, mode=fill_mode, cval=cval)
        for plane in np.moveaxis(x, channel_axis, 0)
    ]
    return np.stack(planes, channel_axis)


def _warp(x: np.ndarray, change: dict[str, Any], *args: Any, **kwargs: Any) -> np.ndarray:
    """The random transforms take the channels to come first, unless told otherwise."""
    names = "row_axis", "col_axis", "channel_axis", "fill_mode", "cval", "interpolation_order"
    settings = dict(zip(names, (1, 2, 0, "nearest", 0.0, 1), strict=True))
    settings |= dict(zip(names, args, strict=False)) | kwargs
    settings["order"] = settings.pop("interpolation_order")
    return apply_affine_transform(x, **change, **settings)  # type: ignore[arg-type]


def random_rotation(x: np.ndarray, rg: float, *args: Any, **kwargs: Any) -> np.ndarray:
    return _warp(x, {"theta": np.random.uniform(-rg, rg)}, *args, **kwargs)


def random_shift(
    x: np.ndarray,
    wrg: float,
    hrg: float,
    row_axis: int = 1,
    col_axis: int = 2,
    *args: Any,
    **kwargs: Any,
) -> np.ndarray:
    tx = np.random.uniform(-hrg, hrg) * x.shape[row_axis]
    ty = np.random.uniform(-wrg, wrg) * x.shape[col_axis]
    return _warp(x, {"tx": tx, "ty": ty}, row_axis, col_axis, *args, **kwargs)


def random_shear(x: np.ndarray, intensity: float, *args: Any, **kwargs: Any) -> np.ndarray:
    return _warp(x, {"shear": np.random.uniform(-intensity, intensity)}, *args, **kwargs)


def zooms(zoom_range: Any) -> Any:
    low, high = zoom_range
    return (1, 1) if low == high == 1 else np.random.uniform(low, high, 2)


def random_zoom(x: np.ndarray, zoom_range: Any, *args: Any, **kwargs: Any) -> np.ndarray:
    zx, zy = zooms(zoom_range)
    return _warp(x, {"zx": zx, "zy": zy}, *args, **kwargs)


def apply_channel_shift(x: np.ndarray, intensity: float, channel_axis: int = 0) -> np.ndarray:
    return np.clip(x + float(intensity), x.min(), x.max())


def random_channel_shift(x: Any, intensity_range: float, channel_axis: int = 0) -> np.ndarray:
    return apply_channel_shift(x, np.random.uniform(-intensity_range, intensity_range))


def apply_brightness_shift(x: np.ndarray, brightness: float) -> np.ndarray:
    image = ImageEnhance.Brightness(array_to_img(x, "channels_last")).enhance(brightness)
    return img_to_array(image, "channels_last")


def random_brightness(x: np.ndarray, brightness_range: Any) -> np.ndarray:
    return apply_brightness_shift(x, np.random.uniform(*brightness_range))
