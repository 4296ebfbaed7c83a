"""What the table subcommands print."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from tensorlet.nets.dataset import Dataset
from tensorlet.nets.scores import ClassScores, Scores

if TYPE_CHECKING:
    from tensorlet.nets.model import Model

_MOST_CLASSES_IN_A_MATRIX = 20


def say(*lines: str, file: TextIO | None = None) -> None:
    """Control characters from a table's cells would drive the terminal."""
    for line in lines:
        print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", line), file=file, flush=True)


def say_json(value: dict[str, Any]) -> None:
    print(json.dumps(_plain(value), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has neither arrays nor NaN."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress(unit: str, total: int | None = None, done: int = 0) -> Iterator[Any]:
    """A bar on a terminal, and None elsewhere."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit=unit, total=total, initial=done, leave=False) as bar:
        yield bar


def number(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else str(float(f"{value:.4g}"))


def table(rows: Iterable[Sequence[Any]]) -> list[str]:
    """The first column is set to the left, and the others to the right."""
    cells = [[number(cell).replace("\n", " ") for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in cells]


def notes(data: Dataset, test: Dataset | None = None) -> list[str]:
    return [*data.notes, *(() if test is None else test.notes)]


def table_object(data: Dataset) -> dict[str, Any]:
    return {"task": data.task, "label": data.label, "rows": data.rows_read}


def scores_object(data: Dataset, scores: Scores) -> dict[str, Any]:
    figures = asdict(scores)
    return {**table_object(data), "scored_rows": figures.pop("rows"), **figures}


def scores_lines(scores: Scores) -> list[str]:
    if not isinstance(scores, ClassScores):
        return [
            f"RMSE: {number(scores.rmse)}",
            f"Always guessing the mean: {number(scores.baseline)}",
            f"R²: {number(scores.r2)}",
        ]
    if len(scores.classes) <= _MOST_CLASSES_IN_A_MATRIX:
        header = ["true \\ predicted", *scores.classes, "precision", "recall"]
        counts = list(scores.confusion.T)
    else:
        header = ["true class", "precision", "recall"]
        counts = []
    rows = zip(scores.classes, *counts, scores.precision, scores.recall, strict=True)
    return [
        f"Accuracy: {number(scores.accuracy)}",
        f"Always guessing the commonest class: {number(scores.baseline)}",
        f"AUC: {number(scores.auc)}",
        "",
        *table([header, *rows]),
    ]


def weights_object(model: "Model") -> dict[str, Any]:
    layers = [layer._asdict() for layer in model.layers_in_own_units()]
    return {"inputs": model.encoder.names, "layers": layers, "line": model.separating_line()}


def weights_lines(model: "Model") -> list[str]:
    lines = []
    inputs = model.encoder.names
    for depth, (weights, biases) in enumerate(model.layers_in_own_units(), 1):
        outputs = [f"unit {unit}" for unit in range(1, len(biases) + 1)]
        if depth == len(model.layers):
            outputs = [*(model.schema.classes or [model.schema.label])][-len(biases) :]
        rows = [[name, *row] for name, row in zip(inputs, weights, strict=True)]
        lines += ["", *table([[f"Weights of layer {depth}", *outputs], *rows, ["bias", *biases]])]
        inputs = outputs
    if line := model.separating_line():
        lines += ["", f"Separating line: {_equation(*line)}"]
        if model.encoder.names != ["x", "y"]:
            lines.append("x is {}, and y is {}.".format(*model.encoder.names))
    return lines


def _equation(a: float, b: float, c: float) -> str:
    if b:
        return f"y = {_term(-a / b)}x {'+' if -c / b >= 0 else '-'} {_term(abs(c / b))}"
    return f"x = {_term(-c / a)}" if a else "none, since neither column has any weight"


def _term(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.1 else f"{value:.3g}"
