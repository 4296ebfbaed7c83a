"""A model's answers as a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorlet.nets.dataset import Dataset
from tensorlet.nets.model import Model


def table(model: Model, data: Dataset) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """The header and rows: the columns that `data` carries, the prediction, and probabilities."""
    classes = model.schema.classes
    answers: dict[str, Any] = {}
    if classes:
        probabilities = model.probabilities(data)
        answers["prediction"] = np.array(classes, object)[probabilities.argmax(axis=1)]
        for name, column in zip(classes, probabilities.T, strict=True):
            answers[f"probability_{name}"] = map("{:.7g}".format, column)
    else:
        answers["prediction"] = map("{:.10g}".format, model.predict(data))
    columns: dict[str, Any] = dict(data.carried)
    for name, cells in answers.items():
        while name in columns:
            name += "_"
        columns[name] = cells
    return list(columns), zip(*columns.values(), strict=True)
