"""Levenshtein's distance between the sequences of two sparse tensors."""

from typing import Any

import numpy as np

from tensorlet.graph import shapes
from tensorlet.graph.constants import constant_shape
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from .sparse import as_sparse


class EditDistance(HostOp):
    signature = (
        "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, "
        "truth_indices: int64, truth_values: T, truth_shape: int64 -> float32"
    )
    attributes = {"normalize": True}

    def infer(self) -> StaticShape:
        a, b = (constant_shape(self.inputs[i]) for i in (2, 5))
        is_known = shapes.is_known(a) and shapes.is_known(b)
        return tuple(map(max, a, b))[:-1] if is_known else None  # type: ignore[arg-type]

    def compute(self, resources: Resources, *parts: np.ndarray) -> list[Any]:
        result = np.zeros(np.maximum(parts[2], parts[5])[:-1], np.float32)
        guesses, truths = _sequences(*parts[:2]), _sequences(*parts[3:5])
        for place in guesses.keys() | truths.keys():
            if not all(0 <= i < size for i, size in zip(place, result.shape, strict=True)):
                raise ValueError(f"The index {list(place)} is out of bounds")
            truth = truths.get(place, [])
            distance = _levenshtein(guesses.get(place, []), truth)
            if not self.attrs["normalize"]:
                result[place] = distance
            else:
                result[place] = distance / len(truth) if truth else np.inf
        return [result]


def _sequences(indices: np.ndarray, values: np.ndarray) -> dict[tuple[int, ...], list[Any]]:
    found: dict[tuple[int, ...], list[Any]] = {}
    for index, value in zip(indices.tolist(), values.tolist(), strict=True):
        found.setdefault(tuple(index[:-1]), []).append(value)
    return found


def _levenshtein(a: list[Any], b: list[Any]) -> int:
    row = list(range(len(b) + 1))
    for count, x in enumerate(a, 1):
        above, row = row, [count]
        for i, y in enumerate(b):
            row.append(min(above[i] + (x != y), above[i + 1] + 1, row[i] + 1))
    return row[-1]


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str = "edit_distance"
) -> Tensor:
    pair = map(as_sparse, (hypothesis, truth))
    parts = [part for x in pair for part in (x.indices, x.values, x.dense_shape)]
    return EditDistance.apply(*parts, name=name, normalize=bool(normalize))
