import os
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tensorlet.nets import drawing, pictures

QUICK = "--hidden 4 --epochs 3"


def texts(path):
    """Matplotlib draws text as outlines, each after a comment that holds the text."""
    return set(re.findall(r"<!-- (.*) -->", Path(path).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("plot shop.csv --y colour --out", {"$x^{$", "$\\blue{$", "_$low^{$", "=high", "tier"}),
        (f"train shop.csv {QUICK} --plot", {"epoch", "loss", "accuracy", "train", "test"}),
        (
            f"train shop.csv {QUICK} --x price --y 3 --plot",
            {"price", "_green", "with the other columns at their usual values"},
        ),
        (f"train shop.csv {QUICK} --label price --kind regions --plot", {"$x^{$", "price"}),
        (f"train shop.csv {QUICK} --label price --drop colour,tier --plot", {"predicted"}),
        (f"train shop.csv {QUICK} --drop colour,price --plot", {"$x^{$", "tier"}),
    ],
)
def test_axes_and_legends_show_names_as_they_are(tensorlet, line, expected):
    """Most of these names would be errors as mathematical markup."""
    tensorlet(f"{line} out.svg")
    assert texts("out.svg") >= expected


def test_regions_lie_under_their_own_points(tensorlet):
    tensorlet("simulate linear --rows 100 --out linear.csv")
    tensorlet("train linear.csv --hidden 0 --save line.model --plot trained.png")
    tensorlet("plot line.model linear.csv --out saved.png")
    assert Path("saved.png").read_bytes() == Path("trained.png").read_bytes()
    pixels = np.asarray(Image.open("saved.png"), int)
    blueness = pixels[..., 2] - pixels[..., 0]
    assert blueness[600:680, 150:250].mean() > 20
    assert blueness[80:160, 950:1050].mean() < -20


def test_a_gif_has_a_frame_for_some_epochs(tensorlet, monkeypatch):
    titles, title = [], drawing.title
    monkeypatch.setattr(pictures, "MOST_FRAMES", 3)
    monkeypatch.setattr(drawing, "title", lambda *given: (titles.append(given[1]), title(*given)))
    tensorlet("train moon.csv --hidden 4 --epochs 30 --plot moon.gif")
    with Image.open("moon.gif") as film:
        assert film.n_frames == 3
    assert [text.split()[-1] for text in titles] == ["1", "6", "30"]


def test_pictures_of_a_sweep(tensorlet):
    options = "--hidden 10,2,1 --activation tanh,relu --epochs 3 --repeats 2"
    tensorlet(f"sweep moon.csv {options} --out runs.csv --plot runs.svg")
    assert texts("runs.svg") >= {"hidden units", "accuracy on held-out rows", "tanh", "relu"}
    assert re.findall(r"<!-- (\d+) -->", Path("runs.svg").read_text()) == ["1", "2", "10"]
    tensorlet("plot runs.csv --kind loss --out loss.svg")
    assert texts("loss.svg") >= {"loss", "epoch", "Training rows", "10, tanh", "1, relu"}
    assert "no setting 'depth'" in tensorlet.refusal("plot runs.csv --x depth --out a.png")
    Path("runs.curves.csv").unlink()
    assert "missing" in tensorlet.refusal("plot runs.csv --kind curves --out a.png")


def test_a_table_from_a_pipe_is_drawn_whole(tensorlet):
    tensorlet("simulate moon --rows 400 --out moon.csv")
    reading, writing = os.pipe()
    os.write(writing, Path("moon.csv").read_bytes())
    os.close(writing)
    tensorlet(f"plot /dev/fd/{reading} --out out.svg")
    os.close(reading)
    assert texts("out.svg") >= {"400 rows", "label"}


def test_a_kind_must_fit_the_file(tensorlet):
    assert "is a table" in tensorlet.refusal("plot moon.csv --kind regions --out a.png")
    tensorlet(f"train moon.csv {QUICK} --save moon.model")
    assert "name the DATA" in tensorlet.refusal("plot moon.model --out a.png")
