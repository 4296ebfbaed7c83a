"""What goes into each picture of a table, a model or a training run."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from tensorlet.nets import drawing
from tensorlet.nets.dataset import Dataset, InputError
from tensorlet.nets.drawing import Quantity
from tensorlet.nets.model import Model
from tensorlet.nets.settings import OPTIONS
from tensorlet.nets.tables.names import find
from tensorlet.nets.training import Epoch, Fit

MOST_POINTS = 5000
MOST_FRAMES = 40
_GRID = 200


class Plane:
    """A table's rows over two of its columns, or over its only column and the label."""

    def __init__(self, data: Dataset, x: str | None = None, y: str | None = None) -> None:
        self._rows = len(data)
        if len(data) > MOST_POINTS:
            data = data.take(np.random.default_rng(0).choice(len(data), MOST_POINTS, replace=False))
        self._data = data
        self._label = Quantity(data.label, data.labels, data.classes)
        self._shown = _axis_columns(data, x, y)
        self._x = _quantity(data, self._shown[0])
        self._y = _quantity(data, self._shown[1]) if len(self._shown) > 1 else self._label

    def save_points(self, path: str) -> None:
        count = f"{self._rows:,} rows"
        with drawing.picture(path) as figure:
            axes = figure.subplots()
            drawing.points(axes, self._x, self._y, self._label)
            is_sample = self._rows > MOST_POINTS
            drawing.title(axes, f"{MOST_POINTS:,} of {count}" if is_sample else count)

    def save_regions(self, path: str, model: Model) -> None:
        with drawing.picture(path) as figure:
            self.draw_regions(figure.subplots(), model, _described(model))

    def draw_regions(self, axes: Axes, model: Model, title: str) -> None:
        drawing.points(axes, self._x, self._y, self._label)
        xs, ys = self._x.span(_GRID), self._y.span(_GRID)
        grid = self._grid(xs, ys)
        if self._data.classes:
            drawing.class_regions(axes, xs, ys, model.probabilities(grid).reshape(_GRID, _GRID, -1))
        elif self._y is self._label:
            drawing.fitted_line(axes, xs, model.predict(grid.take(slice(_GRID))))
        else:
            predicted = model.predict(grid).reshape(_GRID, _GRID)
            drawing.number_regions(axes, xs, ys, predicted, self._label)
        is_slice = len(self._data.schema.kinds) > len(self._shown)
        remark = "with the other columns at their usual values" if is_slice else ""
        drawing.title(axes, title, remark)

    def _grid(self, xs: np.ndarray, ys: np.ndarray) -> Dataset:
        """A row for each place. Other columns hold their median, or their commonest category."""
        places = dict(zip(self._shown, np.meshgrid(xs, ys), strict=False))
        count = len(xs) * len(ys)
        columns = {}
        for name in self._data.schema.kinds:
            column = self._data.column(name)
            is_category = column.kind == "category"
            if name in places and is_category:
                nearest = places[name].ravel().round().astype(int)
                values = nearest.clip(0, len(column.categories) - 1)
            elif name in places:
                values = places[name].ravel()
            elif is_category:
                values = np.bincount(column.values + 1).argmax(0, keepdims=True) - 1
            else:
                known = column.values[~np.isnan(column.values)]
                values = np.median(known if len(known) else [np.nan], keepdims=True)
            columns[name] = replace(column, values=np.broadcast_to(values, count))
        return Dataset(self._data.schema, columns, np.arange(count), self._data.labels[:0], count)


class TrainingPicture:
    """Made before training, so that a picture which cannot be drawn costs no work."""

    def __init__(
        self, path: str, data: Dataset, kind: str | None, x: str | None, y: str | None
    ) -> None:
        self._path = path
        self._is_film = path.lower().endswith(".gif")
        is_flat = len(data.schema.kinds) <= 2
        self._kind = kind or ("regions" if is_flat or x or y or self._is_film else "curves")
        if self._is_film and self._kind != "regions":
            raise InputError(f"A GIF shows regions. Draw {kind} as .png or .svg.")
        self._plane = Plane(data, x, y)
        self._frames: dict[int, Model] = {}
        self._wanted: set[int] = set()

    def note(self, epoch: Epoch) -> None:
        """Most frames come from the early epochs, when the model changes most."""
        if self._is_film and epoch.number == 1:
            frames = min(epoch.epochs, MOST_FRAMES)
            strides = np.geomspace(1, epoch.epochs - frames + 1, frames).round().astype(int)
            self._wanted = set((strides + np.arange(frames)).tolist())
        if epoch.number in self._wanted:
            self._frames[epoch.number] = epoch.model()

    def save(self, fit: Fit) -> None:
        if self._is_film:
            self._save_film()
        elif self._kind == "curves":
            self._save_curves(fit)
        elif self._kind == "regions":
            self._plane.save_regions(self._path, fit.model)
        else:
            self._plane.save_points(self._path)

    def _save_film(self) -> None:
        film = drawing.Film()
        for number, model in self._frames.items():
            with film.frame() as figure:
                title = f"{_described(model)}: epoch {number:,}"
                self._plane.draw_regions(figure.subplots(), model, title)
        film.save(self._path)

    def _save_curves(self, fit: Fit) -> None:
        losses = {part: np.array(curve.loss) for part, curve in fit.curves.items()}
        scores = {part: np.array(curve.score) for part, curve in fit.curves.items()}
        with drawing.picture(self._path, panels=2) as figure:
            left, right = figure.subplots(1, 2)
            drawing.curves(left, losses, "loss", legend=None)
            drawing.curves(
                right, scores, "accuracy" if fit.model.schema.classes else "RMSE", "rows"
            )
            drawing.title(left, _described(fit.model))


def _described(model: Model) -> str:
    settings = model.settings
    widths = OPTIONS["hidden"].text(settings.hidden).replace("x", " + ")
    return f"{widths} hidden units, {settings.activation}" if settings.hidden else "No hidden layer"


def _axis_columns(data: Dataset, x: str | None, y: str | None) -> list[str]:
    kinds = data.schema.kinds
    usable = [name for name in kinds if not np.isnan(_quantity(data, name).values).all()]
    if not usable:
        raise InputError("No column has a value to plot.")
    numbered = {str(number): name for number, name in enumerate(data.schema.names, 1)}
    asked = [given and (find(given, kinds) or numbered.get(given, given)) for given in (x, y)]
    for name in asked:
        if name is not None and name not in usable:
            raise InputError(f"Cannot plot {name!r}. The columns are: {', '.join(usable)}.")
    if x is not None and asked[0] == asked[1]:
        raise InputError("The two axes need different columns.")
    numbers_first = sorted(usable, key=lambda name: kinds[name] == "category")
    others = (name for name in numbers_first if name not in asked)
    chosen = [name or next(others, None) for name in asked]
    return [name for name in chosen if name]


def _quantity(data: Dataset, name: str) -> Quantity:
    column = data.column(name)
    if column.kind == "category":
        return Quantity(name, np.where(column.values < 0, np.nan, column.values), column.categories)
    return Quantity(name, column.values.astype(float), is_date=column.kind == "date")
