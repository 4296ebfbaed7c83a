"""Endless batches of augmented images, from arrays or from folders."""

import os
import threading
from typing import Any

import numpy as np

from ...utils.data_utils import Sequence
from ...utils.np_utils import to_categorical
from . import pictures

_ENDINGS = ".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff"


class Iterator(Sequence):
    def __init__(self, n: int, batch_size: int, shuffle: bool, seed: int | None) -> None:
        self.n = n
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.seed = seed
        self.batch_index = self.total_batches_seen = 0
        self.index_array: Any = None
        self.lock = threading.Lock()

    def __len__(self) -> int:
        return -(-self.n // self.batch_size)

    def on_epoch_end(self) -> None:
        self.index_array = np.random.permutation(self.n) if self.shuffle else np.arange(self.n)

    def _indices(self, batch: int, reorder: bool) -> np.ndarray:
        if self.seed is not None:
            np.random.seed(self.seed + self.total_batches_seen)
        self.total_batches_seen += 1
        if reorder:
            Iterator.on_epoch_end(self)
        return self.index_array[batch * self.batch_size :][: self.batch_size]

    def __getitem__(self, index: int) -> Any:
        if index >= len(self):
            raise ValueError(f"There is no batch {index}: there are only {len(self)}.")
        indices = self._indices(index, self.index_array is None)
        return self._get_batches_of_transformed_samples(indices)

    def reset(self) -> None:
        self.batch_index = 0

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return self.next()

    def next(self) -> Any:
        with self.lock:
            indices = self._indices(self.batch_index, self.batch_index == 0)
            self.batch_index = (self.batch_index + 1) % max(len(self), 1)
        return self._get_batches_of_transformed_samples(indices)

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        """Programs override this, so it has Keras' name."""
        raise NotImplementedError


class _Augmented(Iterator):
    image_data_generator: Any
    image_shape: tuple[int, ...]
    _saving: tuple[Any, str, str]

    def _image(self, index: int) -> np.ndarray:
        raise NotImplementedError

    def _images(self, indices: np.ndarray) -> np.ndarray:
        generator = self.image_data_generator
        batch = np.zeros((len(indices), *self.image_shape), generator.dtype)
        for slot, index in zip(batch, indices, strict=True):
            slot[...] = generator.standardize(generator.random_transform(self._image(index)))
        folder, prefix, ending = self._saving
        if folder:
            for image, index in zip(batch, indices, strict=True):
                name = f"{prefix}_{index}_{np.random.randint(10**4)}.{ending}"
                pictures.save_img(os.path.join(folder, name), image, generator.data_format)
        return batch


def _part(count: int, subset: str | None, generator: Any) -> slice:
    """Validation takes the first samples."""
    split = int(count * (generator.validation_split or 0))
    parts = {None: slice(None), "validation": slice(split), "training": slice(split, None)}
    if subset not in parts:
        raise ValueError(f"subset must be 'training' or 'validation', not {subset!r}.")
    return parts[subset]


class NumpyArrayIterator(_Augmented):
    def __init__(
        self,
        x: Any,
        y: Any,
        image_data_generator: Any,
        batch_size: int = 32,
        shuffle: bool = False,
        sample_weight: Any = None,
        seed: int | None = None,
        save_to_dir: Any = None,
        save_prefix: str = "",
        save_format: str = "png",
        subset: str | None = None,
    ) -> None:
        others: list[Any] = []
        if isinstance(x, list | tuple) and np.ndim(x[0]) == 4:
            others = x[1] if isinstance(x[1], list) else [x[1]]
            x = x[0]
        part = _part(len(x), subset, image_data_generator)

        def rows(array: Any) -> Any:
            if array is not None and len(array) != len(x):
                raise ValueError(f"There are {len(x)} images, but {len(array)} rows go with them.")
            return None if array is None else np.asarray(array)[part]

        self.x = rows(x).astype(image_data_generator.dtype, copy=False)
        if self.x.ndim != 4:
            raise ValueError(f"A batch of images has four axes, not the shape {self.x.shape}.")
        self.y = rows(y)
        self.sample_weight = rows(sample_weight)
        self.x_misc = list(map(rows, others))
        self.image_data_generator = image_data_generator
        self.image_shape = self.x.shape[1:]
        self._saving = save_to_dir, save_prefix, save_format
        super().__init__(len(self.x), batch_size, shuffle, seed)

    def _image(self, index: int) -> np.ndarray:
        return self.x[index].copy()

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        x: Any = self._images(index_array)
        if self.x_misc:
            x = [x, *(other[index_array] for other in self.x_misc)]
        if self.y is None:
            return x
        return x, *(part[index_array] for part in (self.y, self.sample_weight) if part is not None)


class DirectoryIterator(_Augmented):
    """Each folder in `directory` holds the images of one class."""

    def __init__(
        self,
        directory: Any,
        image_data_generator: Any,
        target_size: Any = (256, 256),
        color_mode: str = "rgb",
        classes: Any = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
        save_to_dir: Any = None,
        save_prefix: str = "",
        save_format: str = "png",
        follow_links: bool = False,
        subset: str | None = None,
        interpolation: str = "nearest",
    ) -> None:
        if class_mode not in ("categorical", "binary", "sparse", "input", None):
            raise ValueError(f"Unknown class_mode: {class_mode!r}")
        if color_mode not in pictures.CHANNELS:
            raise ValueError(f"Unknown color_mode: {color_mode!r}")
        self.directory = directory
        self.image_data_generator = image_data_generator
        self.target_size = tuple(target_size)
        self.interpolation = interpolation
        self.color_mode = color_mode
        self.class_mode = class_mode
        shape = *self.target_size, pictures.CHANNELS[color_mode]
        is_first = image_data_generator.data_format == "channels_first"
        self.image_shape = (shape[2], *shape[:2]) if is_first else shape
        self._saving = save_to_dir, save_prefix, save_format
        classes = classes or sorted(entry.name for entry in os.scandir(directory) if entry.is_dir())
        self.class_indices = {name: index for index, name in enumerate(classes)}
        self.num_classes = len(classes)
        self.filepaths: list[str] = []
        labels = []
        for name, index in self.class_indices.items():
            paths = _image_files(os.path.join(directory, name), follow_links)
            paths = paths[_part(len(paths), subset, image_data_generator)]
            self.filepaths += paths
            labels += [index] * len(paths)
        self.filenames = [os.path.relpath(path, directory) for path in self.filepaths]
        self.classes = self.labels = np.array(labels, np.int32)
        self.samples = len(labels)
        print(f"Found {self.samples} images belonging to {self.num_classes} classes.")
        super().__init__(self.samples, batch_size, shuffle, seed)

    def _image(self, index: int) -> np.ndarray:
        settings = self.color_mode, self.target_size, self.interpolation
        image = pictures.load_img(self.filepaths[index], False, *settings)
        return pictures.img_to_array(image, self.image_data_generator.data_format)

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        x = self._images(index_array)
        labels = self.classes[index_array]
        if self.class_mode is None:
            return x
        if self.class_mode == "categorical":
            return x, to_categorical(labels, self.num_classes, x.dtype)
        return x, x.copy() if self.class_mode == "input" else labels.astype(x.dtype)


def _image_files(top: str, follow_links: bool) -> list[str]:
    return [
        os.path.join(folder, name)
        for folder, _, names in sorted(os.walk(top, followlinks=follow_links))
        for name in sorted(names)
        if name.lower().endswith(_ENDINGS)
    ]
