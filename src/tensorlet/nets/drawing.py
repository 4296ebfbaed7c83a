"""How pictures look. Everything here takes plain arrays and names, and knows no model."""

import io
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from tensorlet.formats.atomic import replacing

# Okabe and Ito's colours stay apart under the common kinds of colour blindness. Markers and dashes
# repeat the distinction, for print in grey and for more series than there are colours.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"]
_MARKERS = "o^sDvPX*"
_MARKER_AREAS = [1, 1.6, 0.9, 0.9, 1.6, 1.5, 1.5, 2.5]  # so that all look equally large
_DASHES = ["-", "--", "-.", ":"]
_MOST_NAMES = 15
_STYLE: dict[Any, Any] = {
    # Names come from users' files, where $ is money.
    "text.parse_math": False,
    "figure.figsize": (8, 5),
    "figure.constrained_layout.use": True,
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titlepad": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "lines.linewidth": 2.2,
    "savefig.dpi": 160,
}


@dataclass(frozen=True)
class Quantity:
    """What an axis or the colours show: numbers, days since 1970, or indices into `names`."""

    name: str
    values: np.ndarray
    names: Sequence[str] = ()
    is_date: bool = False

    def span(self, count: int) -> np.ndarray:
        """Evenly spaced places that cover the values, and a margin around them."""
        least, most = np.nanmin(self.values), np.nanmax(self.values)
        is_coarse = self.names or len(np.unique(self.values)) <= 2
        margin = (most - least) * (0.25 if is_coarse else 0.08) or 0.5
        return np.linspace(least - margin, most + margin, count)


@contextmanager
def _figure() -> Iterator[Figure]:
    # Starting from the default leaves out a user's matplotlibrc, which may send text through TeX.
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure()


@contextmanager
def picture(path: str, panels: int = 1) -> Iterator[Figure]:
    """A blank figure, saved when the block ends, in the format that the path's suffix names."""
    with _figure() as figure:
        figure.set_figwidth(5 + 3 * panels)
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower())


class Film:
    """An animated GIF."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []

    @contextmanager
    def frame(self) -> Iterator[Figure]:
        with _figure() as figure:
            yield figure
            encoded = io.BytesIO()
            figure.savefig(encoded, format="png", dpi=90)
        self._frames.append(Image.open(encoded).convert("RGB"))

    def save(self, path: str) -> None:
        first, *later = self._frames
        milliseconds = [150] * len(later) + [2000]
        with replacing(path) as file:
            first.save(
                file, "GIF", save_all=True, append_images=later, duration=milliseconds, loop=0
            )


def points(axes: Axes, x: Quantity, y: Quantity, label: Quantity) -> None:
    size = np.clip(700 / len(label.values) ** 0.5, 12, 220)
    look: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.4, "zorder": 3}
    if label.names:
        marks: dict[str, Artist] = {}
        for index in np.unique(label.values):
            chosen = label.values == index
            marks[label.names[index]] = axes.scatter(
                x.values[chosen],
                y.values[chosen],
                size * _nth(_MARKER_AREAS, index),
                color=_nth(_COLOURS, index),
                marker=_nth(_MARKERS, index),
                **look,
            )
        _legend(axes, label.name, marks, markerscale=np.sqrt(70 / size))
    elif label is y:
        axes.scatter(x.values, y.values, size, color=_COLOURS[0], **look)
    else:
        dots = axes.scatter(x.values, y.values, size, c=label.values, **look)
        axes.figure.colorbar(dots, label=_fitting(label.name))
    _mark_axis(axes.xaxis, x)
    _mark_axis(axes.yaxis, y)
    axes.set(xlim=x.span(2), ylim=y.span(2))


def class_regions(axes: Axes, xs: np.ndarray, ys: np.ndarray, chances: np.ndarray) -> None:
    """Tints each place by its likeliest class, the more the surer. `chances` is [y, x, class]."""
    winners = chances.argmax(axis=2)
    second, first = np.moveaxis(np.sort(chances, axis=2)[..., -2:], 2, 0)
    lead = first - second
    tints = to_rgba_array(_COLOURS)[winners % len(_COLOURS)]
    tints[..., 3] = 0.27 * lead
    _backdrop(axes, xs, ys, tints)
    # A network that has learnt nothing ties everywhere, and its border would be rounding noise.
    if lead.max() > 0.01 and np.ptp(winners):
        for index in np.unique(winners)[:-1]:
            signed = np.where(winners == index, lead, -lead)
            axes.contour(xs, ys, signed, levels=[0], colors="#333333", linewidths=1.4)


def number_regions(
    axes: Axes, xs: np.ndarray, ys: np.ndarray, predicted: np.ndarray, label: Quantity
) -> None:
    """Colours each place by its prediction, on the scale that `points` gives to `label`."""
    _backdrop(axes, xs, ys, predicted, alpha=0.6, vmin=label.values.min(), vmax=label.values.max())


def fitted_line(axes: Axes, xs: np.ndarray, predicted: np.ndarray) -> None:
    (line,) = axes.plot(xs, predicted, color=_COLOURS[1], zorder=4)
    _legend(axes, "", {"predicted": line})


def curves(axes: Axes, series: Mapping[str, np.ndarray], measure: str, legend: str | None) -> None:
    """One line for each series, whose values start at epoch 1. `legend` is its heading, if any."""
    lines: dict[str, Artist] = {}
    for index, (name, values) in enumerate(series.items()):
        (lines[name],) = axes.plot(
            np.arange(1, len(values) + 1),
            values,
            color=_series_colour(index, len(series)),
            linestyle=_nth(_DASHES, index),
            marker="o" if len(values) <= 10 else "",
        )
    axes.set(xlabel="epoch", ylabel=measure)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    axes.grid(axis="y", alpha=0.3)
    if legend is not None:
        _legend(axes, legend, lines)


def runs(axes: Axes, x: Quantity, score: Quantity, group: Quantity) -> None:
    """A dot for each run, and for each group a line through its means."""
    lines: dict[str, Artist] = {}
    for index, name in enumerate(group.names):
        chosen = group.values == index
        places, scores = x.values[chosen], score.values[chosen]
        colour = _series_colour(index, len(group.names))
        marker = _nth(_MARKERS, index)
        # Equal scores are common, and would hide each other.
        jitter = np.random.default_rng(index).uniform(-0.12, 0.12, len(places))
        dots = axes.scatter(
            places + jitter, scores, s=30, color=colour, marker=marker, alpha=0.45, linewidths=0
        )
        visited = np.unique(places)
        means = [scores[places == place].mean() for place in visited]
        (lines[name],) = axes.plot(
            visited, means, color=colour, linestyle=_nth(_DASHES, index), marker=marker, ms=5
        )
    if len(lines) == 1:
        lines = {"one run": dots, "mean": lines[name]}
    _legend(axes, group.name, lines)
    _mark_axis(axes.xaxis, x)
    _mark_axis(axes.yaxis, score)
    axes.set_xlim(-0.5, len(x.names) - 0.5)
    axes.grid(axis="y", alpha=0.3)


def title(axes: Axes, *lines: str) -> None:
    axes.set_title("\n".join(_fitting(line, 60) for line in lines if line))


def _nth(cycle: Sequence[Any], index: int) -> Any:
    return cycle[index % len(cycle)]


def _series_colour(index: int, count: int) -> Any:
    if count <= len(_COLOURS):
        return _COLOURS[index]
    return matplotlib.colormaps["viridis"](0.9 * index / (count - 1))


def _fitting(text: str, most: int = 40) -> str:
    """The text on one line, and short enough to leave room for the picture."""
    line = re.sub(r"[\x00-\x1f]+", " ", text)
    return line if len(line) <= most else line[: most - 1] + "…"


def _backdrop(axes: Axes, xs: np.ndarray, ys: np.ndarray, image: np.ndarray, **look: Any) -> None:
    extent = (xs[0], xs[-1], ys[0], ys[-1])
    axes.imshow(
        image, extent=extent, origin="lower", aspect="auto", interpolation="bilinear", **look
    )


def _mark_axis(axis: Any, quantity: Quantity) -> None:
    axis.set_label_text(_fitting(quantity.name))
    if quantity.is_date:
        axis.set_major_locator(AutoDateLocator())
        axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator()))
    elif quantity.names:
        places = range(0, len(quantity.names), 1 + len(quantity.names) // 21)
        names = [_fitting(quantity.names[place], 20) for place in places]
        is_crowded = axis.axis_name == "x" and len(names) * max(map(len, names)) > 50
        axis.set_ticks(places, names, **({"rotation": 40, "ha": "right"} if is_crowded else {}))


def _legend(axes: Axes, heading: str, marks: Mapping[str, Artist], **look: Any) -> None:
    names = list(marks)[:_MOST_NAMES]
    heading = textwrap.fill(_fitting(heading, 80), 20)
    if len(names) < len(marks):
        heading += f"\n({len(names)} of {len(marks)})"
    axes.legend(
        [marks[name] for name in names],
        [_fitting(name, 26) for name in names],
        title=heading,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        **look,
    )
