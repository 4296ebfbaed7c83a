"""From columns to a matrix, and from rows to a CSV file."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from tensorlet.nets import encoding
from tensorlet.nets.arrays import from_arrays, from_arrays_like
from tensorlet.nets.dataset import InputError, Schema
from tensorlet.nets.encoding import Encoder
from tensorlet.nets.writing import write_csv


def table(**columns):
    frame = pd.DataFrame(columns)
    return from_arrays(frame, np.zeros(len(frame)))


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("none", [0, 1, 2, 3, 4, 22]),
        ("linear", [-1, -0.5, 0, 0.5, 1, 10]),
        ("robust", [-1, -0.5, 0, 0.5, 1, 3 + np.log(8)]),
    ],
)
def test_scaling_is_fitted_on_training_rows(scaling, expected):
    data = table(x=[0, 1, 2, 3, 4, 22])
    matrix = Encoder.fit(data.take(slice(5)), scaling).encode(data)
    assert matrix.dtype == np.float32
    np.testing.assert_allclose(matrix[:, 0], expected, rtol=1e-7)


def test_large_offsets_constants_and_empty_columns():
    data = table(stamp=1e12 + np.arange(3), same=[7, 7, 7], empty=[np.nan] * 3)
    assert Encoder.fit(data).encode(data).tolist() == [[-1, 0, 0], [0, 0, 0], [1, 0, 0]]


def test_gaps_and_unseen_categories():
    data = table(city=["b", "a", None], x=[1, np.nan, 3])
    encoder = Encoder.fit(data)
    assert encoder.names == ["city is missing", "city is a", "city is b", "x", "x is missing"]
    assert {place: (n.column, n.centre, n.scale) for place, n in encoder.scaled.items()} == {
        3: ("x", 2, 1)
    }
    later = pd.DataFrame({"city": ["new", "b", None], "x": [np.nan, 3, 2]})
    matrix = encoder.encode(from_arrays_like(later, data.schema))
    assert matrix.tolist() == [[0, 0, 0, 0, 1], [0, 0, 1, 1, 0], [1, 0, 0, 0, 0]]


def test_limits(monkeypatch):
    data = table(word=[f"w{n}" for n in range(300)] + ["z", "z"])
    encoder = Encoder.fit(data)
    assert (encoder.width, encoder.names[-1]) == (encoding.MOST_CATEGORIES, "word is z")
    monkeypatch.setattr(encoding, "MOST_INPUTS", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        encoder.encode(data)
    with pytest.raises(InputError, match="infinity"):
        table(x=[1, np.inf])


def test_dates_give_a_trend_and_the_cycles_that_they_span():
    data = table(day=pd.date_range("2024-01-01", periods=15))
    encoder = Encoder.fit(data)
    matrix = encoder.encode(data)
    assert encoder.names == ["day", "day (sin week)", "day (cos week)"]
    assert matrix[[0, 7, 14], 0].tolist() == [-1, 0, 1]
    np.testing.assert_allclose(matrix[:8, 1:], matrix[7:, 1:], atol=1e-6)


def test_json_forms():
    days = pd.to_datetime(["2020-01-01", None, "2024-05-06"])
    data = table(day=days, city=["a", "b", "a"], x=[1, 2, np.nan])
    for value, kind in [(Encoder.fit(data), Encoder), (data.schema, Schema)]:
        assert kind.from_json(json.loads(json.dumps(value.to_json(), allow_nan=False))) == value


def test_text_is_never_a_formula_and_numbers_are_never_escaped(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1"]
    others = ["-1.5e-3", "+7", "-12%", "007", 'é,"', "a\r=1", -2.5]
    write_csv(path := tmp_path / "out.csv", ["=name"], [formulas, others])
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=name"], [f"'{cell}" for cell in formulas], [*map(str, others)]]
