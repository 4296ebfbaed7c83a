"""The splitters of `sklearn.cross_validation`, which took the data and were iterated over."""

from typing import Any

import numpy as np
from sklearn import model_selection

__all__ = ["KFold", "LeaveOneOut", "ShuffleSplit", "StratifiedKFold", "StratifiedShuffleSplit"]

Splits = list[tuple[np.ndarray, np.ndarray]]


def _splits(splitter: Any, labels: Any) -> Splits:
    return list(splitter.split(np.zeros(len(labels)), labels))


def _folds(kind: Any, labels: Any, n_folds: int, shuffle: bool, random_state: Any) -> Splits:
    seed = random_state if shuffle else None
    return _splits(kind(n_folds, shuffle=shuffle, random_state=seed), labels)


def KFold(n: int, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> Splits:
    return _folds(model_selection.KFold, range(n), n_folds, shuffle, random_state)


def StratifiedKFold(
    y: Any, n_folds: int = 3, shuffle: bool = False, random_state: Any = None
) -> Splits:
    return _folds(model_selection.StratifiedKFold, y, n_folds, shuffle, random_state)


def LeaveOneOut(n: int) -> Splits:
    return _splits(model_selection.LeaveOneOut(), range(n))


def ShuffleSplit(n: int, n_iter: int = 10, test_size: Any = 0.1, **options: Any) -> Splits:
    return _splits(model_selection.ShuffleSplit(n_iter, test_size=test_size, **options), range(n))


def StratifiedShuffleSplit(
    y: Any, n_iter: int = 10, test_size: Any = 0.1, **options: Any
) -> Splits:
    splitter = model_selection.StratifiedShuffleSplit(n_iter, test_size=test_size, **options)
    return _splits(splitter, y)
