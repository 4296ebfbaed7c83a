"""House prices."""

from typing import Any

import numpy as np

from ..utils.data_utils import get_file
from . import _ORIGIN


def load_data(path: str = "boston_housing.npz", test_split: float = 0.2, seed: int = 113) -> Any:
    with np.load(get_file(path, _ORIGIN + "boston_housing.npz")) as data:
        x, y = data["x"], data["y"]
    # Programs' later draws depend on Keras having seeded the global generator here.
    np.random.seed(seed)
    train, test = np.split(np.random.permutation(len(x)), [int(len(x) * (1 - test_split))])
    return (x[train], y[train]), (x[test], y[test])
