"""What the settings come to for one table: defaults, splits, start weights, steps, row weights."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tensorlet.nets.dataset import Dataset, InputError
from tensorlet.nets.layers import Head, Layer
from tensorlet.nets.settings import Settings

HOLDOUT = 0.2
FEWEST_ROWS_TO_HOLD_OUT = 20
VALIDATION = 0.1
# Below this, the choice of epoch is mostly noise, and the rows are worth more in training.
FEWEST_ROWS_TO_VALIDATE = 200
VALIDATION_ROWS = 40, 10_000  # the fewest and the most
_RATES = {"adam": 0.005, "rmsprop": 0.005, "adagrad": 0.1, "sgd": 0.1, "momentum": 0.02}
_WARM_UP = 0.05
_STRATA_OF_NUMBERS = 10


def holdout_share(settings: Settings, rows: int) -> float:
    if settings.holdout is not None:
        return settings.holdout
    return HOLDOUT if rows >= FEWEST_ROWS_TO_HOLD_OUT else 0.0


def validation_share(settings: Settings, rows: int) -> float:
    if settings.validation is not None:
        return settings.validation
    if settings.keep == "last" or rows < FEWEST_ROWS_TO_VALIDATE:
        return 0.0
    return float(np.clip(VALIDATION * rows, *VALIDATION_ROWS)) / rows


def set_aside(data: Dataset, share: float, random: np.random.Generator) -> np.ndarray:
    """A mask over that share of each class, or each tenth of a number's range by rank.

    One row of each stays, so that every class can be learned.
    """
    rows = len(data)
    strata = data.labels
    chosen = np.zeros(rows, bool)
    if share == 0:
        return chosen
    if not data.classes:
        tenths = min(_STRATA_OF_NUMBERS, rows // 2)
        strata = strata.argsort(kind="stable").argsort() * tenths // rows
    # With the rows sorted by stratum, even strides from a random start take each one's share.
    order = np.lexsort((random.random(rows), strata))
    count = max(1, round(share * rows))
    chosen[order[(np.arange(count) * rows + random.integers(rows)) // count]] = True
    # A stratum that lost every row gets its first one back.
    emptied = np.bincount(strata, ~chosen) == 0
    firsts = order[np.flatnonzero(np.diff(strata[order], prepend=-1))]
    chosen[firsts[emptied[strata[firsts]]]] = False
    return chosen


def completed(settings: Settings, training: Dataset) -> Settings:
    """The settings with the defaults worked out for these rows."""
    rows = len(training)
    if not training.classes and settings.loss not in (None, "squared"):
        raise InputError(f"The {settings.loss} loss needs classes, but the label is a number.")
    if not training.classes and (settings.class_weight != "none" or settings.pos_weight):
        raise InputError("Weighting by class needs classes, but the label is a number.")
    loss_for_classes = "weighted" if settings.pos_weight else "softmax"
    batch_size = min(rows, settings.batch_size or _batch_size(rows))
    return replace(
        settings,
        init=settings.init or ("normal" if settings.stddev else "xavier"),
        stddev=settings.stddev or 0.1,
        loss=settings.loss or (loss_for_classes if training.classes else "squared"),
        batch_size=batch_size,
        epochs=settings.epochs or _epochs(rows),
        learning_rate=settings.learning_rate or _learning_rate(settings),
        l2=_l2(settings, training) if settings.l2 is None else settings.l2,
    )


def _batch_size(rows: int) -> int:
    """Evened out, since a last batch of a few rows would jolt the weights once per epoch."""
    largest = min(256, max(32, math.isqrt(rows)))
    return math.ceil(rows / math.ceil(rows / largest))


def _epochs(rows: int) -> int:
    steps = math.ceil(rows / _batch_size(rows))
    return max(math.ceil(500 / steps), min(100, max(10, 4_000_000 // rows)))


def _learning_rate(settings: Settings) -> float:
    """An update that is scaled per weight moves a wide layer's outputs further."""
    rate = _RATES[settings.optimizer]
    if settings.optimizer in ("adam", "rmsprop"):
        rate *= 128 / max([16, *settings.hidden])
    return rate


def _l2(settings: Settings, training: Dataset) -> float:
    """A fixed prior on the weights, which counts for less as the rows grow in number.

    A network with fewer weights than rows needs less of it. A truth table needs none.
    """
    rows = len(training)
    if settings.optimizer != "adam" or rows < FEWEST_ROWS_TO_HOLD_OUT:
        return 0.0
    weights = count_weights([len(training.schema.kinds), *settings.hidden, 1])
    return min(0.02, (2 if training.classes else 4) / rows * min(1, weights / rows))


def count_weights(sizes: list[int]) -> int:
    return sum(map(math.prod, pairwise(sizes)))


def schedule(kind: str, done: np.ndarray) -> np.ndarray:
    """The share of the learning rate to use when these shares of all steps are done."""
    if kind == "constant":
        return np.ones_like(done)
    return np.minimum(done / _WARM_UP, 0.5 + 0.5 * np.cos(np.pi * done))


def start_layers(settings: Settings, sizes: list[int], random: np.random.Generator) -> list[Layer]:
    return [
        Layer(_start_weights(settings, shape, random), np.full(shape[1], settings.bias_init))
        for shape in pairwise(sizes)
    ]


def _start_weights(
    settings: Settings, shape: tuple[int, int], random: np.random.Generator
) -> np.ndarray:
    if settings.init == "zeros":
        return np.zeros(shape)
    if settings.init == "xavier":
        return random.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))
    assert settings.stddev
    weights = random.standard_normal(shape)
    while settings.init == "truncated-normal" and (far := np.abs(weights) > 2).any():
        weights[far] = random.standard_normal(far.sum())
    return weights * settings.stddev


def class_weights(settings: Settings, classes: tuple[str, ...], totals: np.ndarray) -> np.ndarray:
    """`totals` says how much of each class the training rows hold."""
    given = settings.class_weight
    if given == "balanced":
        return totals.mean() / np.where(totals > 0, totals, totals.mean())
    named = {} if isinstance(given, str) else dict(given)
    if unknown := [name for name in named if name not in classes]:
        raise InputError(f"class_weight names {unknown}, but the classes are {list(classes)}.")
    return np.array([named.get(name, 1.0) for name in classes])


def pos_weights(settings: Settings, head: Head, totals: np.ndarray) -> np.ndarray:
    if head.loss != "weighted" or settings.pos_weight is not None:
        return np.full(head.outputs, settings.pos_weight or 1.0)
    positives = totals[-head.outputs :]
    return (totals.sum() - positives) / np.where(positives > 0, positives, totals.sum())
