"""`input_data` of the MNIST tutorials."""

import gzip
import math
import os
import zlib
from typing import Any, BinaryIO

import numpy as np

from tensorlet.graph import dtypes, errors
from tensorlet.graph.seeds import get_seed

from .base import Datasets, maybe_download

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FILES = [
    f"{part}-{kind}-ubyte.gz"
    for part in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]


def _read_idx(file: BinaryIO, rank: int) -> np.ndarray:
    try:
        data = gzip.decompress(file.read()) if str(file.name).endswith(".gz") else file.read()
        magic, *shape = np.frombuffer(data, ">u4", 1 + rank).tolist()
    except (OSError, EOFError, ValueError, zlib.error):
        magic = 0
        shape = []
    if magic != 0x800 + rank or len(data) != 4 + 4 * rank + math.prod(shape):
        raise ValueError(
            f"{file.name} is not a whole IDX file of rank {rank}. Delete it, and it is "
            "downloaded again."
        )
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape)


def extract_images(f: BinaryIO) -> np.ndarray:
    print("Extracting", f.name)
    return _read_idx(f, 3)[..., None]


def extract_labels(f: BinaryIO, one_hot: bool = False, num_classes: int = 10) -> np.ndarray:
    print("Extracting", f.name)
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def dense_to_one_hot(labels_dense: np.ndarray, num_classes: int) -> np.ndarray:
    return np.eye(num_classes)[labels_dense.ravel()]


class DataSet:
    """As in TensorFlow, making one seeds NumPy's global generator, with entropy if unseeded."""

    def __init__(
        self,
        images: np.ndarray,
        labels: np.ndarray,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        errors.reject("DataSet", fake_data=fake_data)
        seeds = get_seed(seed)
        np.random.seed(None if seeds == (0, 0) else seeds[0 if seed is None else 1])
        if dtypes.as_dtype(dtype) not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
        if reshape:
            images = images.reshape(len(images), math.prod(images.shape[1:]))
        if dtypes.as_dtype(dtype) is dtypes.float32:
            images = np.multiply(images, 1 / 255, dtype=np.float32)
        self._images = images
        self._labels = labels
        self._num_examples = len(images)
        self._epochs_completed = self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images = self._images[order]
        self._labels = self._labels[order]

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        errors.reject("next_batch", fake_data=fake_data)
        start = self._index_in_epoch
        if shuffle and start == self._epochs_completed == 0:
            self._shuffle()
        end = self._index_in_epoch = start + batch_size
        images = self._images[start:end]
        labels = self._labels[start:end]
        if end <= self._num_examples:
            return images, labels
        self._epochs_completed += 1
        if shuffle:
            self._shuffle()
        end = self._index_in_epoch = batch_size - len(images)
        images = np.concatenate([images, self._images[:end]])
        labels = np.concatenate([labels, self._labels[:end]])
        return images, labels


def _find(name: str, folder: str, source_url: str) -> str:
    """A file may have been unpacked, and browsers spell that name with a dot."""
    plain = name.removesuffix(".gz")
    for spelling in name, plain, plain.replace("-idx", ".idx"):
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return path
    return maybe_download(name, folder, source_url + name)


def read_data_sets(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:
    errors.reject("read_data_sets", fake_data=fake_data)
    arrays = []
    for name in _FILES:
        with open(_find(name, train_dir, source_url or DEFAULT_SOURCE_URL), "rb") as file:
            arrays.append(
                extract_images(file) if "images" in name else extract_labels(file, one_hot)
            )
    images, labels, *test = arrays
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size must be from 0 to {len(images)}, not {validation_size}.")
    train = images[validation_size:], labels[validation_size:]
    validation = images[:validation_size], labels[:validation_size]
    parts = train, validation, test
    return Datasets(*(DataSet(x, y, dtype=dtype, reshape=reshape, seed=seed) for x, y in parts))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)
