"""What has been found in a file."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tensorlet.formats import atomic, tensors
from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.shapes import StaticShape

Row = Sequence[str]


class Section(NamedTuple):
    title: str
    rows: list[Row]


class Report:
    def __init__(self) -> None:
        self.sections: list[Section] = []
        # Each is read only when it is exported.
        self.weights: dict[str, Callable[[], np.ndarray]] = {}
        self.folders_with_weights: list[str] = []  # inside the one that was examined
        self.failure: errors.OpError | None = None

    def say(self, line: str) -> None:
        self.sections.append(Section(line, []))

    def add_list(self, title: str, rows: Iterable[Row]) -> None:
        """An empty list is left out."""
        if rows := list(rows):
            self.sections.append(Section(f"{title} ({len(rows):,}):", rows))

    def add_tensors(self, title: str, found: Sequence[tuple[str, int, StaticShape]]) -> None:
        """Takes the name, DataType and shape of each."""
        if found:
            values = sum(shapes.count(shape) or 0 for _, _, shape in found)
            rows = [tensor_row(*tensor) for tensor in found]
            self.sections.append(Section(f"{title} ({len(rows):,}; {values:,} values):", rows))

    def export(self, path: str) -> list[str]:
        """Writes the weights one by one as an .npz file. Returns those that NumPy cannot hold."""
        if not self.weights:
            raise ValueError("there are no weights to export. A checkpoint holds those of a graph.")
        if len(self.folders_with_weights) > 1:
            folders = ", ".join(self.folders_with_weights)
            raise ValueError(f"several folders hold weights. Name the one to export: {folders}")
        left_out = []
        with atomic.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, read in self.weights.items():
                try:
                    array = read()
                except TypeError:
                    left_out.append(name)
                    continue
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    # An array of objects would need pickle.
                    np.save(member, array.astype(bytes) if array.dtype == object else array)
        return left_out


def tensor_row(name: str, number: int, shape: StaticShape) -> Row:
    with suppress(TypeError):
        return name, dtypes.as_dtype(number).base_dtype.name, shapes.describe(shape)
    return name, tensors.type_name(number), shapes.describe(shape)
