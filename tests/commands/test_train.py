"""train, predict and evaluate."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from tensorlet import cli
from tensorlet.cli import report
from tensorlet.nets import network
from tensorlet.nets.settings import OPTIONS

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "networks.md").read_text(encoding="utf-8")
QUICK = "--hidden 4 --epochs 3"


def test_the_report_and_the_json_agree(tensorlet):
    status, text, err = tensorlet.attempt(f"train moon.csv {QUICK}")
    found = tensorlet.json(f"train moon.csv {QUICK}")
    assert (status, err) == (0, "")
    assert (found["task"], found["label"], found["rows"]) == ("classification", "label", 200)
    assert found["loss"] > 0
    assert f"\nAccuracy: {found['accuracy']}\nAlways guessing the commonest class: 0.5\n" in text
    for name, counts in zip(found["classes"], found["confusion"], strict=True):
        assert re.search(rf"\n{name} +{counts[0]} +{counts[1]} ", text)


def test_regression(tensorlet):
    line = "train shop.csv --label price --drop tier --hidden 0"
    found = tensorlet.json(f"{line} --save shop.model")
    assert found["r2"] > 0.99
    assert found["rmse"] < found["baseline"] / 10
    assert re.search(r"RMSE: .*\nAlways guessing the mean: .*\nR²: ", tensorlet(line))
    tensorlet("predict shop.model shop.csv --out prices.csv")
    for row, answer in zip(tensorlet.rows("shop.csv"), tensorlet.rows("prices.csv"), strict=True):
        assert float(answer["prediction"]) == pytest.approx(float(row["price"]), abs=10)


@pytest.mark.parametrize("loss", ["softmax", "sigmoid"])
def test_a_class_never_seen_counts_as_wrong(tensorlet, loss):
    Path("more.csv").write_text(Path("moon.csv").read_text() + "7,0.5,0.5\n" * 50)
    line = f"moon.csv {QUICK} --loss {loss} --test"
    known = tensorlet.json(f"train {line} moon.csv")
    found = tensorlet.json(f"train {line} more.csv --save moon.model")
    assert found["accuracy"] == pytest.approx(known["accuracy"] * 200 / 250)
    assert found["loss"] == pytest.approx(known["loss"])
    assert (found["classes"], found["recall"][2]) == (["0", "1", "7"], 0)
    assert "50 rows with a class that the model never saw (7)" in found["notes"][-1]
    assert tensorlet.json("evaluate moon.model more.csv")["confusion"] == found["confusion"]
    tensorlet(f"sweep {line} more.csv --jobs 1 --out runs.csv")
    (run,) = tensorlet.rows("runs.csv")
    assert float(run["test_accuracy"]) == pytest.approx(found["accuracy"])
    assert float(run["test_loss"]) == pytest.approx(found["loss"], rel=1e-5)


def test_printing_in_a_locale_that_lacks_the_letters(tensorlet, monkeypatch):
    Path("size.csv").write_text("東,größe\n1.5,2.5\n2.5,3.5\n3.5,4.5\n", encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["tensorlet", "train", "size.csv", "--label", "2"])
    with open("report.txt", "w", encoding="ascii") as file, redirect_stdout(file):
        cli.main()
    assert "Label: gr\\xf6\\xdfe\n" in Path("report.txt").read_text()


def test_a_truth_table_needs_no_option(tensorlet):
    tensorlet("simulate xor --out xor.csv")
    assert "Accuracy: 1.0" in tensorlet("train xor.csv")


def test_the_options_of_old_scripts(tensorlet):
    new = tensorlet("train moon.csv --test moon.csv --epochs 2 --hidden 3 --verbose")
    old = "train --train moon.csv --test moon.csv --num_epochs 2 --num_hidden 3 --verbose"
    assert "Weights of layer 2" in new
    assert tensorlet(f"{old} True") == new
    assert "Weights" not in tensorlet(f"{old} False")
    assert tensorlet("train --verbose moon.csv --test moon.csv --epochs 2 --hidden 3") == new


def test_several_files(tensorlet):
    assert tensorlet.json(f"train moon.csv moon.csv {QUICK}")["rows"] == 400


def test_the_printed_line_splits_the_predictions(tensorlet):
    text = tensorlet("train moon.csv --hidden 0 --epochs 20 --verbose --save line.model")
    slope, height = re.search(r"y = (\S+)x (. \S+)", text).groups()
    slope, height = float(slope), float(height.replace(" ", ""))
    near = [f"{x},{slope * x + height + step}" for x in (-1, 2) for step in (-0.01, 0.01)]
    Path("near.csv").write_text("\n".join(["x,y", *near]))
    tensorlet("predict line.model near.csv --out sides.csv")
    assert [row["prediction"] for row in tensorlet.rows("sides.csv")] == ["1", "0", "1", "0"]


def test_predict_keeps_ids_and_order_and_matches_columns_by_name(tensorlet):
    trained = tensorlet.json("train shop.csv --test shop.csv --hidden 0 --save shop.model")
    lines = [line.split(",") for line in Path("shop.csv").read_text().split()]
    Path("new.csv").write_text("\n".join(",".join(line[-2::-1]) for line in lines))
    tensorlet("predict shop.model new.csv --out answers.csv")
    answers, rows = tensorlet.rows("answers.csv"), tensorlet.rows("shop.csv")
    assert list(answers[0]) == ["id", "prediction", "probability_=high", "probability__$low^{$"]
    assert [answer["id"] for answer in answers] == [row["id"] for row in rows]
    assert {answer["prediction"] for answer in answers} == {"'=high", "_$low^{$"}
    right = [a["prediction"].lstrip("'") == r["tier"] for a, r in zip(answers, rows, strict=True)]
    assert sum(right) / 60 == trained["accuracy"] > 0.9
    assert tensorlet("predict shop.model new.csv") == Path("answers.csv").read_text()
    scored = tensorlet.json("evaluate shop.model shop.csv")
    assert [scored[key] for key in ("loss", "confusion")] == [trained["loss"], trained["confusion"]]
    assert "Accuracy: " in tensorlet("evaluate shop.model shop.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train", "name the DATA"),
        ("train absent.csv", "absent.csv"),
        ("train moon.csv --hidden 3,4", "hidden must be a width"),
        ("train moon.csv --label nothing", "nothing"),
        ("train moon.csv --test-labels shop.csv", "needs --test"),
        ("train moon.csv --kind curves", "--plot"),
        ("train moon.csv --plot out.jpg", "must end in .png"),
        ("train shop.csv --label price --optimizer sgd --learning-rate 1e9 --save m", "diverged"),
        ("predict moon.csv shop.csv --out answers.csv", "not a Tensorlet model"),
        ("simulate moon --out moon.xlsx", "written as .csv"),
        ("evaluate absent.model moon.csv", "absent.model: No such file"),
    ],
)
def test_bad_input_gets_a_message(tensorlet, line, cause):
    assert cause in tensorlet.refusal(line)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--save ./moon.csv", "also an input"),
        ("--save link.csv", "also an input"),
        ("--test shop.csv --save shop.csv", "also an input"),
        ("--save a.png --plot a.png", "also another output"),
        ("--save absent/a.model", "No such file"),
        ("--save .", "not a folder"),
        ("--plot a.png --x depth", "Cannot plot 'depth'"),
        ("--plot a.gif --kind curves", "A GIF shows regions"),
    ],
)
def test_a_bad_output_is_refused_before_training(tensorlet, monkeypatch, options, cause):
    os.link("moon.csv", "link.csv")
    monkeypatch.delattr(network.Network, "train")
    assert cause in tensorlet.refusal(f"train moon.csv {options}")


@pytest.mark.parametrize("stopped", [(network.Network, "train"), (os, "fsync")])
def test_ctrl_c_leaves_the_old_model(tensorlet, monkeypatch, stopped):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("old.model").write_text("old")
    monkeypatch.setattr(*stopped, interrupt)
    message = tensorlet.refusal(f"train moon.csv {QUICK} --save old.model")
    assert message == "tensorlet train: interrupted.\n"


@pytest.mark.parametrize(("name", "unit"), [("train", "epoch"), ("sweep", "run")])
def test_progress_on_a_terminal(tensorlet, monkeypatch, name, unit):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(io, "StringIO", Terminal)
    status, _, err = tensorlet.attempt(f"{name} moon.csv {QUICK}")
    assert status == 0
    assert f"{unit}/s" in err


def test_cells_cannot_drive_the_terminal(capsys):
    report.say("red\x1b[31m")
    assert capsys.readouterr().out == "red [31m\n"


@pytest.mark.parametrize("name", ["train", "sweep"])
def test_help_and_manual_have_every_setting(tensorlet, name):
    text = tensorlet(f"{name} --help")
    for flag in (f"--{setting.replace('_', '-')}" for setting in OPTIONS):
        assert flag in text
        assert flag in MANUAL


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        ("--help", ["tensorlet.nets", "numpy"]),
        ("run empty.py", ["tensorlet.nets"]),
        (f"train moon.csv {QUICK}", ["matplotlib", "sklearn", "tqdm", "dask", "onnx"]),
    ],
)
def test_nothing_loads_until_it_is_used(tensorlet, line, unused):
    Path("empty.py").touch()
    arguments = [sys.executable, "-X", "importtime", "-m", "tensorlet", *line.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\S+)\n", done.stderr))
    assert "tensorlet.cli" in loaded
    assert not loaded & set(unused)
