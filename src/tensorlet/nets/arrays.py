"""Data sets from arrays and data frames, with no table reader loaded."""

import datetime
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from tensorlet.nets.dataset import Column, Dataset, InputError, Kind, Schema


def from_arrays(features: Any, labels: np.ndarray, classes: Sequence[str] = ()) -> Dataset:
    """A training set from a matrix or a pandas DataFrame, whose dtypes say what its columns are.

    With `classes`, the labels are indices into them. Without, they are numbers to predict.
    """
    named = _named_columns(features)
    kinds = {name: _kind(cells) for name, cells in named.items()}
    schema = Schema(
        names=tuple(named),
        kinds=kinds,
        label="label",
        task="classification" if len(classes) else "regression",
        classes=tuple(classes),
        has_header=hasattr(features, "iloc"),
    )
    return from_arrays_like(features, schema, labels)


def from_arrays_like(features: Any, schema: Schema, labels: np.ndarray | None = None) -> Dataset:
    """More rows for a trained model. The columns are those of `schema.kinds`, in that order."""
    given = _named_columns(features).values()
    if len(given) != len(schema.kinds):
        raise InputError(f"The model reads {len(schema.kinds)} columns, but got {len(given)}.")
    columns = {
        name: _column(name, cells, kind)
        for (name, kind), cells in zip(schema.kinds.items(), given, strict=True)
    }
    dtype = np.int32 if schema.classes else np.float64
    labels = np.asarray([] if labels is None else labels, dtype)
    return Dataset(schema, columns, np.arange(len(features)), labels, len(features))


def _named_columns(features: Any) -> dict[str, Any]:
    if not hasattr(features, "iloc"):
        return {f"column {n}": cells for n, cells in enumerate(np.asarray(features).T, 1)}
    named = {str(name): cells for name, cells in features.items()}
    if len(named) < features.shape[1]:
        raise InputError("Two columns of the data frame have the same name.")
    return named


def _kind(cells: Any) -> Kind:
    if cells.dtype.kind == "M":
        return "date"
    if cells.dtype.kind in "biufm":
        return "number"
    if cells.dtype.name == "object":
        types = set(map(type, cells[~_gaps(cells)]))
        if all(issubclass(each, Number | np.bool_) for each in types):
            return "number"
        if all(issubclass(each, datetime.date) for each in types):
            return "date"
    return "category"


def _gaps(cells: Any) -> np.ndarray:
    if hasattr(cells, "isna"):
        return cells.isna().to_numpy()
    return (cells != cells) | (cells.astype(object) == np.array(None))


def _column(name: str, cells: Any, kind: Kind) -> Column:
    if kind == "category":
        texts = np.where(_gaps(cells), "", np.asarray(cells, object)).tolist()
        texts = list(map(_category, texts))
        categories = sorted(set(texts) - {""})
        code_of = {text: code for code, text in enumerate(["", *categories], -1)}
        return Column(kind, np.array([code_of[t] for t in texts], np.int32), tuple(categories))
    try:
        values = _days(cells) if kind == "date" else _numbers(cells)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name!r} held {kind}s in training: {error}") from None
    if np.isinf(values).any():
        raise InputError(f"{name!r} holds infinity. Use NaN for a value that is missing.")
    return Column(kind, values)


def _category(cell: Any) -> str:
    """A gap turns a column's integers into floats, so 1.0 is the category 1."""
    is_whole = isinstance(cell, float) and cell.is_integer()
    return str(int(cell) if is_whole else cell)


def _days(cells: Any) -> np.ndarray:
    if cells.dtype.name == "object":
        cells = np.where(_gaps(cells), np.array(None), cells)
    return (np.asarray(cells, "datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _numbers(cells: Any) -> np.ndarray:
    if cells.dtype.kind == "m":
        return np.asarray(cells) / np.timedelta64(1, "D")
    if hasattr(cells, "isna"):
        return cells.to_numpy(np.float64, na_value=np.nan)
    return cells if cells.dtype.kind == "f" else cells.astype(np.float64)
