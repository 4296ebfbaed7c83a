"""How good predictions are, beside those of a guess that ignores the features."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ClassScores:
    """A figure that these rows leave undefined is NaN, such as the recall of an absent class."""

    rows: int
    loss: float  # the loss that was trained on, without class weights, l2 or unknown classes
    accuracy: float
    baseline: float  # the accuracy of always guessing the commonest class of the training rows
    classes: tuple[str, ...]
    confusion: np.ndarray  # counts by [true class, predicted class]
    precision: np.ndarray
    recall: np.ndarray
    auc: float  # beyond two classes, the mean over each known class against the rest


@dataclass(frozen=True)
class NumberScores:
    rows: int
    loss: float  # the mean squared error
    rmse: float
    r2: float  # NaN if the labels are all equal
    baseline: float  # the RMSE of always guessing the mean of the training rows


Scores = ClassScores | NumberScores


def of_classes(
    truth: np.ndarray,
    probabilities: np.ndarray,
    classes: tuple[str, ...],
    commonest: int,
    loss: float,
) -> ClassScores:
    """`classes` may end in some that the model does not know, and has no probabilities for."""
    count = len(classes)
    pairs = truth * count + probabilities.argmax(axis=1)
    confusion = np.bincount(pairs, minlength=count * count).reshape(count, count)
    right = confusion.diagonal()
    actual = confusion.sum(axis=1)
    predicted = confusion.sum(axis=0)
    areas = [
        _area_under_curve(column, truth == index)
        for index, column in enumerate(probabilities.T)
        if 0 < actual[index] < len(truth)
    ]
    with np.errstate(invalid="ignore"):
        return ClassScores(
            rows=len(truth),
            loss=loss,
            accuracy=float(right.sum() / len(truth)),
            baseline=float(actual[commonest] / len(truth)),
            classes=classes,
            confusion=confusion,
            precision=right / predicted,
            recall=right / actual,
            auc=sum(areas) / len(areas) if areas else math.nan,
        )


def _area_under_curve(scores: np.ndarray, is_positive: np.ndarray) -> float:
    """The chance that a positive row scores above a negative one. A tie counts half."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    twice_below = sum(negatives.searchsorted(positives, side).sum() for side in ("left", "right"))
    return float(twice_below / (2 * len(positives) * len(negatives)))


def of_numbers(truth: np.ndarray, predicted: np.ndarray, training_mean: float) -> NumberScores:
    error = float(np.mean(np.square(truth - predicted)))
    return NumberScores(
        rows=len(truth),
        loss=error,
        rmse=math.sqrt(error),
        r2=1 - error / float(truth.var()) if np.ptp(truth) else math.nan,
        baseline=math.sqrt(np.mean(np.square(truth - training_mean))),
    )
