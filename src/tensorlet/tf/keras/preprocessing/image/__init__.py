"""`tf.keras.preprocessing.image`."""

from ...._namespace import missing_names as _missing_names
from .augmenting import ImageDataGenerator
from .iterators import DirectoryIterator, Iterator, NumpyArrayIterator
from .pictures import array_to_img, img_to_array, load_img, save_img
from .transforms import (
    apply_affine_transform,
    apply_brightness_shift,
    apply_channel_shift,
    random_brightness,
    random_channel_shift,
    random_rotation,
    random_shear,
    random_shift,
    random_zoom,
)

__getattr__ = _missing_names(__name__)
