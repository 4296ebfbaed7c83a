"""Handwritten digits."""

from typing import Any

import numpy as np

from ..utils.data_utils import get_file
from . import _ORIGIN


def load_data(path: str = "mnist.npz") -> Any:
    with np.load(get_file(path, _ORIGIN + "mnist.npz")) as data:
        return (data["x_train"], data["y_train"]), (data["x_test"], data["y_test"])
