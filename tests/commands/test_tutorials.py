"""Runs the commands of docs/tutorials.md, and checks what the page concludes from them."""

import re

import numpy as np
import pytest
from commands import manual
from PIL import Image

from tensorlet.nets import model_file, pictures
from tensorlet.nets.sweep.runs import Runs, column

PAGE = manual.ROOT / "docs" / "tutorials.md"


@pytest.fixture(scope="module")
def printed(command, tmp_path_factory):
    """What the one command that holds all the given pieces printed. Their files are at hand."""

    def find(*pieces):
        (text,) = (text for line, text in reader.printed.items() if all(p in line for p in pieces))
        return text

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("tutorials"))
        patch.setattr(pictures, "MOST_FRAMES", 2)
        reader = manual.Reader(command)
        reader.follow(PAGE)
        yield find


def accuracy(text):
    return float(re.search(r"Accuracy: (.*)", text)[1])


def accuracies(path, *settings):
    groups = Runs.read(path).grouped(settings)
    return {" ".join(key): np.array(column(rows, "accuracy")) for key, rows in groups.items()}


def test_every_picture_is_drawn(printed):
    names = re.findall(r"\S+\.(?:png|gif)", "".join(x.text for x in manual.blocks(PAGE)))
    assert len(names) > 15
    for name in names:
        with Image.open(name) as picture:
            assert picture.format == name[-3:].upper()


def test_a_line_splits_only_the_linear_set(printed):
    assert accuracy(printed("train linear.csv", "--epochs 1")) > 0.95
    assert accuracy(printed("train linear.csv", "--epochs 2")) > 0.98
    assert accuracy(printed("train linear.csv", "--epochs 5")) > 0.98
    assert 0.8 < accuracy(printed("train moon.csv")) < 0.9
    assert accuracy(printed("train saturn.csv")) < 0.65


def test_the_line_is_that_of_plain_gradient_descent(printed):
    table = np.loadtxt("linear.csv", delimiter=",", skiprows=1)
    weights = np.zeros((3, 2))
    for batch in np.split(table, 10) * 5:
        inputs = np.column_stack([batch[:, 1:], np.ones(100)])
        odds = np.exp(inputs @ weights)
        errors = odds / odds.sum(1, keepdims=True) - np.eye(2)[batch[:, 0].astype(int)]
        weights -= inputs.T @ errors / 100
    found = np.vstack(model_file.load("line.model").layers[0])
    np.testing.assert_allclose(found, weights, rtol=1e-5)
    a, b, c = weights[:, 0]
    assert f"y = {-a / b:.3f}x + {-c / b:.3f}" in printed("--save line.model")


def test_the_seed_decides_for_two_units_on_moons_but_not_for_three(printed):
    scores = accuracies("moon-widths.csv", "hidden")
    assert scores["2"].min() < 0.9 < 0.93 < scores["2"].max()
    assert min(*scores["3"], *scores["5"]) > 0.96


def test_wider_networks_vary_less_on_saturn(printed):
    scores = list(accuracies("saturn-widths.csv", "hidden").values())
    assert [len(runs) for runs in scores] == [10] * 15
    assert scores[1].min() > accuracy(printed("train saturn.csv")) + 0.2
    assert (scores[14] == 1).all()
    spreads = np.std(scores, axis=1)
    assert spreads[10:].max() < spreads[:5].min() / 2


def test_the_start_weights_matter_on_moons(printed):
    tanh = accuracies("moon-starts.csv", "init", "epochs")
    assert tanh["truncated-normal 20"].max() < 0.9
    assert tanh["xavier 20"].max() > 0.96
    assert tanh["truncated-normal 100"].min() > 0.96
    relu = {
        name: runs.mean() for name, runs in accuracies("moon-relu.csv", "init", "hidden").items()
    }
    assert max(relu["xavier 3"], relu["truncated-normal 3"]) < 0.92
    assert relu["xavier 30"] > relu["truncated-normal 30"] > 0.93


def test_a_line_cannot_learn_xor_and_a_hidden_layer_can(printed):
    assert accuracy(printed("train or.csv")) == accuracy(printed("train and.csv")) == 1
    chances = np.loadtxt(printed("predict xor-line.model").split()[1:], delimiter=",")[:, 1:]
    np.testing.assert_allclose(chances, np.full((4, 2), 0.5), atol=0.01)
    assert accuracy(printed("train xor.csv", "--hidden 4")) == 1


def test_two_units_cut_a_band_through_the_clusters(printed):
    assert accuracy(printed("train clusters.csv", "--verbose")) > 0.85


def test_a_linear_model_learns_iris(printed):
    assert "setosa, versicolor, virginica" in printed("run examples/iris_queues.py")
    assert accuracy(printed("train examples/iris.csv", "--hidden 0")) > 0.9


def test_a_larger_step_learns_iris_sooner(printed):
    assert accuracy(printed("--plot iris.png")) > 0.9
    runs = Runs.read("iris-steps.csv")
    small, middle, large = (
        np.mean([column(runs.curves[row["run"]][:15], "train_accuracy") for row in rows])
        for rows in runs.grouped(["learning_rate"]).values()
    )
    assert small < middle < large
