"""`ImageDataGenerator`. It draws from NumPy's generator in Keras' order, so seeds carry over."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import backend
from ...settings import is_channels_first
from . import iterators, transforms

_TINY = 1e-6
_AFFINE = "theta", "tx", "ty", "shear", "zx", "zy"


def _within(limit: float) -> float:
    return np.random.uniform(-limit, limit) if limit else 0


def _shift(limit: Any, size: int) -> float:
    """A float bounds the shift, and an integer or a list gives choices. Below 1, it is a share."""
    if not np.any(limit):
        return 0
    if isinstance(limit, float | np.floating):
        shift = _within(float(limit))
    else:
        shift = np.random.choice(limit) * np.random.choice([-1, 1])
    return shift * size if np.max(limit) < 1 else shift


@dataclass(eq=False)
class ImageDataGenerator:
    featurewise_center: bool = False
    samplewise_center: bool = False
    featurewise_std_normalization: bool = False
    samplewise_std_normalization: bool = False
    zca_whitening: bool = False
    zca_epsilon: float = 1e-6
    rotation_range: float = 0
    width_shift_range: Any = 0.0
    height_shift_range: Any = 0.0
    brightness_range: Any = None
    shear_range: float = 0.0
    zoom_range: Any = 0.0
    channel_shift_range: float = 0.0
    fill_mode: str = "nearest"
    cval: float = 0.0
    horizontal_flip: bool = False
    vertical_flip: bool = False
    rescale: float | None = None
    preprocessing_function: Any = None
    data_format: str | None = None
    validation_split: float = 0.0
    dtype: Any = None

    def __post_init__(self) -> None:
        self.data_format = self.data_format or backend.image_data_format()
        self.dtype = self.dtype or backend.floatx()
        # Of one image, not of a batch.
        self._axes = (1, 2, 0) if is_channels_first(self.data_format) else (0, 1, 2)
        if np.isscalar(self.zoom_range):
            self.zoom_range = [1 - self.zoom_range, 1 + self.zoom_range]  # type: ignore[operator]
        for name in "zoom_range", "brightness_range":
            if getattr(self, name) is not None and np.shape(getattr(self, name)) != (2,):
                raise ValueError(f"{name} must be two numbers, not {getattr(self, name)!r}.")
        if not 0 <= (self.validation_split or 0) < 1:
            raise ValueError(f"validation_split must be in [0, 1), not {self.validation_split}.")
        self.featurewise_std_normalization &= not self.zca_whitening
        self.featurewise_center |= self.zca_whitening or self.featurewise_std_normalization
        self.samplewise_center |= self.samplewise_std_normalization
        self.mean: Any = None
        self.std: Any = None
        self.principal_components: Any = None

    def flow(self, x: Any, y: Any = None, *args: Any, **kwargs: Any) -> iterators.Iterator:
        if len(args) < 2:
            kwargs.setdefault("shuffle", True)
        return iterators.NumpyArrayIterator(x, y, self, *args, **kwargs)

    def flow_from_directory(self, directory: Any, *args: Any, **kwargs: Any) -> iterators.Iterator:
        return iterators.DirectoryIterator(directory, self, *args, **kwargs)

    def fit(self, x: Any, augment: bool = False, rounds: int = 1, seed: int | None = None) -> None:
        x = np.array(x, self.dtype)
        if x.ndim != 4:
            raise ValueError(f"A batch of images has four axes, not the shape {x.shape}.")
        if seed is not None:
            np.random.seed(seed)
        if self.rescale:
            x *= self.rescale
        if augment:
            x = np.array([self.random_transform(a) for _ in range(rounds) for a in x], self.dtype)
        over = 0, self._axes[0] + 1, self._axes[1] + 1
        if self.featurewise_center:
            self.mean = x.mean(over, keepdims=True)[0]
            x -= self.mean
        if self.featurewise_std_normalization:
            self.std = x.std(over, keepdims=True)[0]
        if self.zca_whitening:
            rows = x.reshape(len(x), -1)
            vectors, variances, _ = np.linalg.svd(rows.T @ rows / len(rows))
            self.principal_components = vectors / np.sqrt(variances + self.zca_epsilon) @ vectors.T

    def standardize(self, x: np.ndarray) -> np.ndarray:
        """As in Keras, this changes `x` in place where it can."""
        if self.preprocessing_function:
            x = self.preprocessing_function(x)
        if self.rescale:
            x *= self.rescale
        if self.samplewise_center:
            x -= x.mean()
        if self.samplewise_std_normalization:
            x /= x.std() + _TINY
        if self.featurewise_center and self.mean is None:
            warnings.warn(
                "Call `fit` first: until then, featurewise settings do nothing.", stacklevel=2
            )
        elif self.featurewise_center:
            x -= self.mean
        if self.featurewise_std_normalization and self.std is not None:
            x /= self.std + _TINY
        if self.zca_whitening and (components := self.principal_components) is not None:
            x = (x.reshape(-1, len(components)) @ components).reshape(x.shape)
        return x

    def get_random_transform(self, img_shape: Any, seed: int | None = None) -> dict[str, Any]:
        if seed is not None:
            np.random.seed(seed)
        affine = (
            _within(self.rotation_range),
            _shift(self.height_shift_range, img_shape[self._axes[0]]),
            _shift(self.width_shift_range, img_shape[self._axes[1]]),
            _within(self.shear_range),
            *transforms.zooms(self.zoom_range),
        )
        light = self.brightness_range
        return dict(zip(_AFFINE, affine, strict=True)) | {
            "flip_horizontal": (np.random.random() < 0.5) * self.horizontal_flip,
            "flip_vertical": (np.random.random() < 0.5) * self.vertical_flip,
            "channel_shift_intensity": _within(self.channel_shift_range) or None,
            "brightness": None if light is None else np.random.uniform(*light),
        }

    def apply_transform(self, x: np.ndarray, transform_parameters: dict[str, Any]) -> np.ndarray:
        given = transform_parameters
        rows, columns, channels = self._axes
        x = transforms.apply_affine_transform(
            x,
            **{name: given[name] for name in _AFFINE if name in given},
            row_axis=rows,
            col_axis=columns,
            channel_axis=channels,
            fill_mode=self.fill_mode,
            cval=self.cval,
        )
        if given.get("channel_shift_intensity") is not None:
            x = transforms.apply_channel_shift(x, given["channel_shift_intensity"])
        for name, axis in ("flip_horizontal", columns), ("flip_vertical", rows):
            if given.get(name):
                x = np.flip(x, axis)
        if given.get("brightness") is not None:
            lit = transforms.apply_brightness_shift(
                np.moveaxis(x, channels, 2), given["brightness"]
            )
            x = np.moveaxis(lit, 2, channels)
        return x

    def random_transform(self, x: np.ndarray, seed: int | None = None) -> np.ndarray:
        return self.apply_transform(x, self.get_random_transform(x.shape, seed))
