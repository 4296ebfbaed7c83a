"""Helpers for NumPy arrays."""

from typing import Any

import numpy as np


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> np.ndarray:
    labels = np.array(y).astype(int)
    if labels.ndim > 1 and labels.shape[-1] == 1:
        labels = labels[..., 0]
    result = np.zeros((labels.size, num_classes or labels.max() + 1), dtype)
    result[np.arange(labels.size), labels.ravel()] = 1
    return result.reshape(*labels.shape, result.shape[1])


def normalize(x: Any, axis: int = -1, order: int = 2) -> np.ndarray:
    lengths = np.atleast_1d(np.linalg.norm(x, order, axis))
    return x / np.expand_dims(np.where(lengths == 0, 1, lengths), axis)
