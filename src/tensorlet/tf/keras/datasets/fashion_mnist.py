"""Pictures of clothes."""

import gzip
from typing import Any

import numpy as np

from ..utils.data_utils import get_file
from . import _ORIGIN


def _read(name: str, header: int) -> np.ndarray:
    with gzip.open(get_file(name, _ORIGIN + name, cache_subdir="datasets/fashion-mnist")) as file:
        return np.frombuffer(file.read(), np.uint8, offset=header)


def load_data() -> Any:
    return tuple(
        (
            _read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28),
            _read(f"{part}-labels-idx1-ubyte.gz", 8),
        )
        for part in ("train", "t10k")
    )
