"""What goes into each picture of a sweep."""

import numpy as np

from tensorlet.nets import drawing
from tensorlet.nets.dataset import InputError
from tensorlet.nets.drawing import Quantity
from tensorlet.nets.settings import OPTIONS
from tensorlet.nets.sweep.runs import Row, Runs, column

_WORDS = {"rmse": "RMSE", "hidden": "hidden units", "holdout": "held-out", "train": "training"}


def save(path: str, runs: Runs, kind: str | None = None, x: str | None = None) -> None:
    if kind in ("curves", "loss"):
        _save_curves(path, runs, "loss" if kind == "loss" else runs.measure)
    else:
        _save_runs(path, runs, x)


def _save_runs(path: str, runs: Runs, x: str | None) -> None:
    """The setting `x` runs along the axis; by default, that with the most values."""
    scored = _scored(runs)
    if x is None:
        x = max(runs.varied, key=lambda name: len(runs.grouped([name])), default="hidden")
    x = x.replace("-", "_")
    if x not in OPTIONS:
        raise InputError(f"There is no setting {x!r}. This sweep varies {_listed(runs.varied)}.")
    others = [name for name in runs.varied if name != x]
    score_name = f"{_word(runs.measure)} on {_word(scored[0]['scored_on'])} rows"
    with drawing.picture(path) as figure:
        axes = figure.subplots()
        drawing.runs(
            axes,
            _settings(runs, [x], scored),
            Quantity(score_name, np.array(column(scored, runs.measure))),
            _settings(runs, others, scored),
        )
        diverged = len(runs.rows) - len(scored)
        left_out = f"{diverged:,} more diverged" if diverged else ""
        drawing.title(axes, f"{len(scored):,} runs, and the mean at each setting", left_out)


def _save_curves(path: str, runs: Runs, measure: str) -> None:
    """A panel for the training rows and one for the test rows, with a curve for each setting."""
    scored, varied = _scored(runs), runs.varied
    panels = {}
    for part in ("train", "test"):
        means = {
            ", ".join(key): _mean_curve(runs, rows, f"{part}_{measure}")
            for key, rows in runs.grouped(varied).items()
        }
        if series := {name: mean for name, mean in means.items() if len(mean)}:
            panels[part if part == "train" else scored[0]["scored_on"]] = series
    if not panels:
        raise InputError("The file of this sweep's curves is missing or empty.")
    with drawing.picture(path, panels=len(panels)) as figure:
        (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
        for axes, (part, series) in zip(row, panels.items(), strict=True):
            legend = _listed(varied) if varied and axes is row[-1] else None
            drawing.curves(axes, series, _word(measure) if axes is row[0] else "", legend)
            drawing.title(axes, f"{_word(part).capitalize()} rows")


def _scored(runs: Runs) -> list[Row]:
    scored = [row for row in runs.rows if row.get(runs.measure)]
    if not scored:
        raise InputError("There is nothing to plot: no run has a score.")
    return scored


def _mean_curve(runs: Runs, rows: list[Row], name: str) -> np.ndarray:
    """Over the runs that did not diverge, as far as the shortest goes."""
    curves = [column(runs.curves[row["run"]], name) for row in rows if row["status"] == "ok"]
    return np.array([np.mean(epoch) for epoch in zip(*filter(None, curves), strict=False)])


def _settings(runs: Runs, names: list[str], rows: list[Row]) -> Quantity:
    """Which combination of these settings each of the rows has."""
    places = {key: place for place, key in enumerate(runs.grouped(names))}
    values = np.array([places[tuple(row[name] for name in names)] for row in rows])
    return Quantity(_listed(names), values, [", ".join(key) for key in places])


def _word(name: str) -> str:
    return _WORDS.get(name, name.replace("_", " "))


def _listed(names: list[str]) -> str:
    return ", ".join(map(_word, names))
