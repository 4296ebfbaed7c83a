"""The old functions of `table` that need more than a new name. Each imports its own library."""

from collections.abc import Callable
from typing import Any

import numpy as np


def taking_ragged(make: Callable[..., np.ndarray], *args: Any, **kwargs: Any) -> np.ndarray:
    """Sequences of unequal lengths used to become an array of objects."""
    try:
        return make(*args, **kwargs)
    except ValueError as error:
        if len(args) != 1 or kwargs.get("dtype") is not None or "inhomogeneous" not in str(error):
            raise
    return make(*args, **kwargs | {"dtype": object})


def taking_bytes(
    parse: Callable[..., Any], string: Any, dtype: Any = float, count: int = -1, sep: str = ""
) -> np.ndarray:
    """Without a separator, `np.fromstring` used to read binary data."""
    if sep:
        return parse(string, dtype, count, sep=sep)
    data = string.encode() if isinstance(string, str) else string
    return np.frombuffer(data, dtype, count).copy()


def taking_normed(histogram: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if "normed" in kwargs:
        kwargs.setdefault("density", bool(kwargs.pop("normed")))
    return histogram(*args, **kwargs)


def hold(b: bool | None = True) -> None:
    if not b:
        raise NotImplementedError("matplotlib now always holds. Call plt.cla() to clear the axes.")


def giving_matrix(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """networkx now gives sparse arrays, for which `*` is no matrix product."""
    import scipy.sparse

    array = function(*args, **kwargs)
    return getattr(scipy.sparse, f"{array.format}_matrix")(array)


def adj_matrix(*args: Any, **kwargs: Any) -> Any:
    import networkx

    return giving_matrix(networkx.adjacency_matrix, *args, **kwargs)


def to_scipy_sparse_matrix(*args: Any, **kwargs: Any) -> Any:
    import networkx

    return giving_matrix(networkx.to_scipy_sparse_array, *args, **kwargs)


def to_numpy_matrix(*args: Any, **kwargs: Any) -> np.ndarray:
    import networkx

    return networkx.to_numpy_array(*args, **kwargs).view(np.matrix)


def as_matrix(table: Any, columns: Any = None) -> np.ndarray:
    return (table if columns is None else table[list(columns)]).to_numpy(copy=True)


def append_rows(table: Any, other: Any, ignore_index: bool = False, **options: Any) -> Any:
    import pandas

    parts = other if isinstance(other, list) else [other]
    rows = [x if isinstance(x, pandas.DataFrame) else pandas.DataFrame([x]) for x in parts]
    return pandas.concat([table, *rows], ignore_index=ignore_index, **options)


class _MixedIndexer:
    """Takes labels, or positions along an axis whose labels are not integers."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __getitem__(self, key: Any) -> Any:
        return self._table.loc[self._labels(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._table.loc[self._labels(key)] = value

    def _labels(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        labels = tuple(
            axis[part] if axis.dtype.kind not in "iuf" and _holds_integers(part) else part
            for axis, part in zip(self._table.axes, keys, strict=False)
        )
        return labels if isinstance(key, tuple) else labels[0]


def _holds_integers(key: Any) -> bool:
    if isinstance(key, slice):
        key = [bound for bound in (key.start, key.stop) if bound is not None]
    return np.asarray(key).dtype.kind in "iu"


ix = property(_MixedIndexer)
