"""The training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tensorlet.nets import network, recipe
from tensorlet.nets.dataset import Dataset, InputError
from tensorlet.nets.encoding import Encoder, Scaling
from tensorlet.nets.layers import Head, Layer
from tensorlet.nets.model import Model
from tensorlet.nets.network import MEASURED_AT_ONCE, Batches, Network
from tensorlet.nets.settings import Settings

MOST_WEIGHTS = 100_000_000
MOST_ROWS_IN_A_CURVE = 10_000
# Rows are shuffled into batches this many at a time, so that they stay in the cache.
_BLOCK = 4096
# With fewer calls of `Session.run` than this, compiling costs more than it saves.
_CALLS_WORTH_COMPILING = 100
# Steps that are too large need not overflow, so a loss that ends this many times higher counts too.
_GROWTH_OF_DIVERGENCE = 1000


class Diverged(InputError):
    """The loss is no longer finite, or training has only made it far worse."""


@dataclass(frozen=True)
class Curve:
    """One entry after each epoch, measured without dropout on at most MOST_ROWS_IN_A_CURVE rows."""

    loss: list[float] = field(default_factory=list)  # weighted as in training, without l2
    score: list[float] = field(default_factory=list)  # accuracy, or RMSE


class Epoch(NamedTuple):
    """What a callback learns after each epoch."""

    number: int  # from 1
    epochs: int
    curves: dict[str, Curve]  # so far, as in `Fit`
    model: Callable[[], Model]  # gives the model as it is now, if called during the callback


OnEpoch = Callable[[Epoch], object]


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    curves: dict[str, Curve]  # for "train", and for "validation" and "test" if they have rows
    kept_epoch: int  # from 1
    rows: dict[str, int]  # how many each of those parts has


class _Rows(NamedTuple):
    """Rows as the network reads them."""

    inputs: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def batches(self, chosen: np.ndarray, size: int) -> Batches:
        spare = -len(chosen) % size
        padded = np.concatenate([chosen, chosen[:1].repeat(spare)]).reshape(-1, size)
        inputs, labels, weights = (array.take(padded, axis=0) for array in self)
        labels[-1, size - spare :] = -1
        weights[-1, size - spare :] = 0
        return Batches(inputs, labels, weights)


class _Task:
    """What is learned from the training rows before the first step."""

    def __init__(self, training: Dataset, weights: np.ndarray, settings: Settings) -> None:
        labels = training.labels
        self.schema = training.schema
        self.settings = settings
        self.head = Head(str(settings.loss), len(training.classes))
        # A linear model stays linear in the data's own units.
        scaling: Scaling = "robust" if settings.hidden else "linear"
        self.encoder = Encoder.fit(training, scaling if settings.scale else "none")
        self.sizes = [self.encoder.width, *settings.hidden, self.head.outputs]
        self.centre, self.spread = 0.0, 1.0
        totals: np.ndarray = np.zeros(0)
        if training.classes:
            totals = np.bincount(labels, weights, len(training.classes))
            self.usual = float(totals.argmax())
        else:
            self.usual = float(np.average(labels, weights=weights))
            if settings.scale:
                self.centre = self.usual
                self.spread = float(labels.std()) or 1.0
        self.class_weights = recipe.class_weights(settings, training.classes, totals)
        self.pos_weight = recipe.pos_weights(settings, self.head, totals)

    def rows(self, data: Dataset, weights: np.ndarray) -> _Rows:
        """The weights come out with a mean of 1, unless all are 0."""
        if self.head.classes:
            labels = data.labels.astype(np.int32)
            # A test row of a class that training never had can only be wrong, and has no loss.
            weights = weights * np.append(self.class_weights, 0).take(labels, mode="clip")
        else:
            with np.errstate(over="ignore"):
                labels = ((data.labels - self.centre) / self.spread).astype(np.float32)
        weights = (weights / (weights.mean() or 1)).astype(np.float32)
        return _Rows(self.encoder.encode(data), labels, weights)

    def model(self, trained: list[Layer]) -> Model:
        *layers, last = (Layer(*(x.astype(np.float64) for x in layer)) for layer in trained)
        layers.append(Layer(last.weights * self.spread, last.biases * self.spread + self.centre))
        pos_weight = tuple(self.pos_weight.tolist())
        return Model(
            self.schema, self.encoder, self.settings, tuple(layers), pos_weight, self.usual
        )


class _Gauge:
    """Draws the curve of one part of the rows."""

    def __init__(
        self, task: _Task, data: Dataset, weights: np.ndarray, random: np.random.Generator
    ) -> None:
        if len(data) > MOST_ROWS_IN_A_CURVE:
            sample = np.sort(random.choice(len(data), MOST_ROWS_IN_A_CURVE, replace=False))
            data, weights = data.take(sample), weights[sample]
        self.curve = Curve()
        self.batches = task.rows(data, weights).batches(np.arange(len(data)), MEASURED_AT_ONCE)
        self._task = task
        self._count = len(data)

    def read(self, net: Network) -> tuple[float, float]:
        """The loss and the score."""
        loss, right = net.totals(self.batches)
        loss *= self._task.spread**2 / self._count
        score = right / self._count if self._task.head.classes else math.sqrt(loss)
        return loss, score

    def record(self, net: Network) -> None:
        loss, score = self.read(net)
        self.curve.loss.append(loss)
        self.curve.score.append(score)


def fit(
    data: Dataset,
    settings: Settings,
    *,
    weights: np.ndarray | None = None,
    test: Dataset | None = None,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """Trains on `data`, less its validation rows. `test` gets a curve and decides nothing."""
    weights = np.ones(len(data)) if weights is None else weights
    if not weights.all():
        data, weights = data.take(weights > 0), weights[weights > 0]
    _check_labels(data)
    splitting, starting, shuffling, sampling = np.random.default_rng(settings.seed).spawn(4)
    share = recipe.validation_share(settings, len(data))
    aside = recipe.set_aside(data, share, splitting)
    parts = {"train": (data.take(~aside), weights[~aside])}
    if aside.any():
        parts["validation"] = data.take(aside), weights[aside]
    if test is not None:
        parts["test"] = test, np.ones(len(test))
    settings = recipe.completed(replace(settings, validation=share), parts["train"][0])
    task = _Task(*parts["train"], settings)
    _check_sizes(task.sizes)
    rows = task.rows(*parts["train"])
    if not rows.weights.any():
        raise InputError("class_weight gives every row a weight of zero.")
    gauges = {name: _Gauge(task, *part, sampling) for name, part in parts.items()}
    with network.borrowed(_structure(task, len(rows.labels), gauges)) as net:
        start = recipe.start_layers(settings, task.sizes, starting)
        net.start(start, settings.l2 or 0.0, task.pos_weight)
        layers, kept_epoch = _train(net, task, rows, gauges, shuffling, on_epoch)
    curves = {name: gauge.curve for name, gauge in gauges.items()}
    counts = {name: len(part) for name, (part, _) in parts.items()}
    return Fit(task.model(layers), curves, kept_epoch, counts)


def _train(
    net: Network,
    task: _Task,
    rows: _Rows,
    gauges: dict[str, _Gauge],
    random: np.random.Generator,
    on_epoch: OnEpoch | None,
) -> tuple[list[Layer], int]:
    """Runs every epoch, and returns the layers and the number of the one to keep."""
    settings = task.settings
    assert settings.epochs
    curves = {name: gauge.curve for name, gauge in gauges.items()}
    chooser = curves.get("validation") if settings.keep == "best" else None
    untrained, _ = gauges["train"].read(net)
    least = math.inf
    for epoch in range(1, settings.epochs + 1):
        _train_epoch(net, rows, settings, epoch, random)
        for gauge in gauges.values():
            gauge.record(net)
        if not math.isfinite(curves["train"].loss[-1]):
            raise _diverged(settings, f"in epoch {epoch} the loss stopped being finite")
        # Where there is nothing to choose by, each epoch ties, and a tie goes to the later.
        judged = chooser.loss[-1] if chooser else 0.0
        if not judged > least:  # which also holds for NaN
            kept, kept_epoch, least = net.layers(), epoch, judged
        if on_epoch:
            on_epoch(Epoch(epoch, settings.epochs, curves, lambda: task.model(net.layers())))
    loss = curves["train"].loss[kept_epoch - 1]
    if loss > _GROWTH_OF_DIVERGENCE * max(untrained, task.spread**2):
        raise _diverged(settings, f"the loss grew from {untrained:.3g} to {loss:.3g}")
    if not all(np.isfinite(array).all() for layer in kept for array in layer):
        raise _diverged(settings, "some weights are no longer finite")
    return kept, kept_epoch


def _diverged(settings: Settings, sign: str) -> Diverged:
    return Diverged(
        f"Training diverged: {sign}. Try a learning rate below {settings.learning_rate:g}"
        + ("." if settings.scale else ", or leave scaling on.")
    )


def _check_labels(data: Dataset) -> None:
    if not len(data):
        raise InputError("There is nothing to learn from: no row has a weight above zero.")
    if data.classes and not np.ptp(data.labels):
        raise InputError(
            f"There is nothing to learn: {data.label!r} has only one class, "
            f"{data.classes[data.labels[0]]!r}, in the training rows."
        )


def _check_sizes(sizes: list[int]) -> None:
    count = recipe.count_weights(sizes)
    if count > MOST_WEIGHTS:
        raise InputError(
            f"Layers of {sizes} units have {count:,} weights, and the limit is {MOST_WEIGHTS:,}."
        )


def _structure(task: _Task, rows: int, gauges: dict[str, _Gauge]) -> network.Structure:
    settings = task.settings
    assert settings.batch_size and settings.epochs
    measurements = sum(len(gauge.batches.labels) for gauge in gauges.values())
    calls = settings.epochs * (math.ceil(rows / settings.batch_size) + measurements)
    return network.Structure(
        inputs=task.encoder.width,
        hidden=network.rounded(settings.hidden),
        activation=settings.activation,
        head=task.head,
        optimizer=settings.optimizer,
        batch_size=settings.batch_size,
        has_l2=bool(settings.l2),
        dropout=settings.dropout,
        dropout_seed=settings.seed if settings.dropout else None,
        compiles=calls >= _CALLS_WORTH_COMPILING,
    )


def _train_epoch(
    net: Network, rows: _Rows, settings: Settings, epoch: int, random: np.random.Generator
) -> None:
    assert settings.batch_size and settings.epochs and settings.learning_rate
    count = len(rows.labels)
    size = settings.batch_size
    order = random.permutation(count) if settings.shuffle else np.arange(count)
    steps = math.ceil(count / size)
    at_once = math.ceil(_BLOCK / size)
    done = (epoch - 1 + np.arange(0.5, steps) / steps) / settings.epochs
    rates = (settings.learning_rate * recipe.schedule(settings.schedule, done)).tolist()
    for step in range(0, steps, at_once):
        chosen = order[step * size : (step + at_once) * size]
        batches = rows.batches(chosen, size)
        # Each step descends the mean over its rows, however few the last one has.
        batches.weights[:-1] /= size
        batches.weights[-1] /= len(chosen) % size or size
        net.train(batches, rates[step : step + at_once])
