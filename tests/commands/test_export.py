"""export, and train --logdir."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tensorlet import tf
from tensorlet.nets import model_file
from tensorlet.nets.settings import OPTIONS

NUMBERS = ["size", "Clip_1", "stamp"]
HEADER = "size,Clip_1,stamp,prediction,kind,big,price"
STRANGE_ROWS = """\
,1,1700000000.5,red
-1e6,,1700000030.5,
1e6,2,,never seen
3,-40,1700000001.5,RED
3,1,1700000001.5,N/A
3,1,1700000001.5,NaN
3,1,1700000001.5,Écru
3,1,1700000001.5,A
"""


@pytest.fixture
def tables(tensorlet):
    """Two columns have names that the ONNX graph would like for itself."""
    rows = []
    for n in range(60):
        size, colour = n * 37 % 60 - 30, ["red", "écru", "", "a"][n % 4]
        inputs = f"{size if n % 7 else ''},{n % 5}.5,{1.7e9 + n * 13 % 60 + 0.5},{colour}"
        rows.append(f"{inputs},k{n % 3},{size > 0},{1e5 + size + n % 4 + 0.5}\n")
    Path("train.csv").write_text(f"{HEADER}\n{''.join(rows)}", encoding="utf-8")
    Path("new.csv").write_text(f"{HEADER}\n{''.join(rows)}{STRANGE_ROWS}", encoding="utf-8")


def both_answers(tensorlet, label, options):
    dropped = ",".join({"kind", "big", "price"} - {label})
    tensorlet(f"train train.csv --label {label} --drop {dropped} --epochs 3 {options} --save m")
    assert "size (double), Clip_1 (double)" in tensorlet("export m m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    tensorlet("predict m new.csv --out answers.csv")
    rows = tensorlet.rows("new.csv")
    feeds = {name: np.array([float(row[name] or "nan") for row in rows]) for name in NUMBERS}
    feeds["prediction"] = np.array([row["prediction"] for row in rows], object)
    session = onnxruntime.InferenceSession("m.onnx")
    return session, session.run(None, feeds), tensorlet.rows("answers.csv")


@pytest.mark.parametrize(
    ("label", "options"),
    [
        *[("kind", f"--hidden 5x4 --activation {x}") for x in OPTIONS["activation"].kind.choices],
        ("kind", "--hidden 5 --loss sigmoid"),
        ("big", "--hidden 5 --loss squared"),
        ("big", "--hidden 0"),
    ],
)
def test_onnxruntime_gives_the_probabilities_of_predict(tensorlet, tables, label, options):
    session, (predictions, probabilities), answers = both_answers(tensorlet, label, options)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    expected = [[float(row[f"probability_{name}"]) for name in classes] for row in answers]
    np.testing.assert_allclose(probabilities, expected, atol=2e-6)
    assert predictions.tolist() == [row["prediction"] for row in answers]


@pytest.mark.parametrize("options", ["--hidden 5", "--hidden 0"])
def test_onnxruntime_gives_the_numbers_of_predict(tensorlet, tables, options):
    _, (numbers,), answers = both_answers(tensorlet, "price", options)
    expected = np.array([float(row["prediction"]) for row in answers])
    np.testing.assert_allclose(numbers - 1e5, expected - 1e5, atol=1e-4, rtol=1e-6)


def test_what_export_refuses(tensorlet, monkeypatch):
    days = [f"2024-01-{day:02},{day}.5,{day % 2}" for day in range(1, 9)]
    Path("days.csv").write_text("\n".join(["sold on,x,label", *days]))
    tensorlet("train days.csv --epochs 1 --save days.model")
    assert "reads them from: sold on." in tensorlet.refusal("export days.model out.onnx")
    assert "also an input" in tensorlet.refusal("export days.model days.model")
    assert "not a Tensorlet model" in tensorlet.refusal("export days.csv out.onnx")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "tensorlet[onnx]" in tensorlet.refusal("export days.model out.onnx")


def test_ctrl_c_leaves_the_old_export(tensorlet, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    tensorlet("train moon.csv --epochs 1 --save moon.model")
    Path("old.onnx").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    assert "interrupted" in tensorlet.refusal("export moon.model old.onnx")


def logged(folder):
    (path,) = Path(folder).iterdir()
    events = list(tf.train.summary_iterator(path))
    values = {(value.tag, event.step): value for event in events for value in event.summary.value}
    return values, [tf.GraphDef.FromString(e.graph_def) for e in events if e.graph_def]


def test_the_log_holds_curves_weights_and_the_graph(tensorlet):
    line = "train moon.csv --hidden 5 --epochs 3 --keep last --validation 0.2 --save m"
    found = tensorlet.json(f"{line} --logdir logs/a")
    assert found == tensorlet.json(line)
    assert sorted(os.listdir("logs/a")) == ["test", "train", "validation"]
    values, _ = logged("logs/a/test")
    assert set(values) == {(tag, epoch) for tag in ("loss", "accuracy") for epoch in (1, 2, 3)}
    for tag in "loss", "accuracy":
        assert values[tag, 3].simple_value == pytest.approx(found[tag], rel=1e-5)
    values, (graph,) = logged("logs/a/train")
    weights, histogram = model_file.load("m").layers[0].weights, values["layer_1_weights", 3].histo
    assert (histogram.num, histogram.min, histogram.max) == (10, weights.min(), weights.max())
    assert values["layer_1_weights", 1].histo != histogram
    scopes = {node.name.split("/")[0] for node in graph.node}
    assert scopes == {"inputs", "layer_1", "layer_2", "labels", "loss", "probabilities"}


def test_a_long_regression_logs_every_score_and_some_histograms(tensorlet):
    tensorlet("train shop.csv --label price --hidden 0 --epochs 301 --logdir logs")
    tags = [tag for tag, _ in logged("logs/train")[0]]
    assert (tags.count("rmse"), tags.count("layer_1_biases")) == (301, 77)


def test_a_log_that_cannot_be_written(tensorlet):
    assert "shop.csv" in tensorlet.refusal("train moon.csv --logdir shop.csv")
    Path("train").touch()
    assert "Cannot write the log" in tensorlet.refusal("train moon.csv --logdir .")
