"""Small colour pictures of ten kinds of thing."""

import os
import pickle
from typing import Any

import numpy as np

from ..utils.data_utils import get_file

_ARCHIVE = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
_SHA256 = "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce"


def _read(folder: str, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    batches = []
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            batches.append(pickle.load(file, encoding="bytes"))
    images, labels = (np.concatenate([x[key] for x in batches]) for key in (b"data", b"labels"))
    return images.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), labels.astype(np.uint8)[:, None]


def load_data() -> Any:
    folder = get_file("cifar-10-batches-py", _ARCHIVE, untar=True, file_hash=_SHA256)
    return _read(folder, [f"data_batch_{i}" for i in range(1, 6)]), _read(folder, ["test_batch"])
