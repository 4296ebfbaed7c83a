"""Downloading, and the CSV files of TensorFlow's own examples."""

import csv
import os
from typing import Any, NamedTuple

import numpy as np

from ....downloads import download


class Dataset(NamedTuple):
    data: np.ndarray
    target: np.ndarray


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


def maybe_download(filename: str, work_directory: str, source_url: str) -> str:
    path = os.path.join(work_directory, filename)
    if not os.path.exists(path):
        download(source_url, path)
        print("Successfully downloaded", filename, os.path.getsize(path), "bytes.")
    return path


def _read(filename: str, types: tuple[Any, Any], target_column: int, skipped: int) -> Dataset:
    with open(filename, newline="", encoding="utf-8-sig") as file:
        rows = list(filter(None, csv.reader(file)))[skipped:]
    targets = [row.pop(target_column) for row in rows]
    return Dataset(np.array(rows, types[1]), np.array(targets, types[0]))


def load_csv_with_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    return _read(filename, (target_dtype, features_dtype), target_column, 1)


def load_csv_without_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    return _read(filename, (target_dtype, features_dtype), target_column, 0)
