"""`tf.metrics`. Each gives a value and the op that updates it, and keeps local variables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import places
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.tensor import Tensor

from ._namespace import missing_names as _missing_names
from .losses import spread_weights, without_last_one

Metric = tuple[Tensor, Tensor]
_CELLS = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}
_EPSILON = 1e-7


def _total(name: str, amount: Tensor) -> Metric:
    """A sum over all updates, before and after this one."""
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    variable = tf.Variable(lambda: tf.zeros(amount.shape, amount.dtype), False, keys, name=name)
    return variable.value(), tf.assign_add(variable, amount)


def _finish(
    formula: Callable[..., Tensor], totals: Sequence[Metric], collections: Sequence[Any]
) -> Metric:
    results = []
    for parts, keys, name in zip(
        zip(*totals, strict=True), collections, ("value", "update_op"), strict=True
    ):
        results.append(tf.identity(formula(*parts), name))
        if keys:
            tf.add_to_collections(keys, results[-1])
    return results[0], results[1]


def _aligned(labels: Any, predictions: Any) -> tuple[Tensor, Tensor]:
    predictions = without_last_one(predictions, tf.convert_to_tensor(labels).static_rank)
    labels = without_last_one(labels, predictions.static_rank)
    places.check_same_shape(predictions, labels)
    return labels, predictions


def _weights(weights: Any, values: Tensor) -> Tensor:
    weights = without_last_one(1.0 if weights is None else weights, values.static_rank)
    if weights.static_rank and weights.static_rank + 1 == values.static_rank:
        weights = tf.expand_dims(weights, -1)
    return spread_weights(weights, values)


def _mean(
    values: Any,
    weights: Any,
    collections: Sequence[Any],
    finish: Any = tf.identity,
    axis: Any = None,
) -> Metric:
    values = tf.cast(values, tf.float32)
    weights = _weights(weights, values)
    amounts = {"total": values * weights, "count": weights}
    totals = [_total(name, tf.reduce_sum(x, axis)) for name, x in amounts.items()]
    return _finish(lambda total, count: finish(tf.div_no_nan(total, count)), totals, collections)


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with tf.variable_scope(name, "mean", [values]):
        return _mean(values, weights, (metrics_collections, updates_collections))


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    with tf.variable_scope(name, "mean", [values]):
        return _mean(values, weights, (metrics_collections, updates_collections), axis=[])


def _metric(default_name: str, build: Callable[..., Metric]) -> Any:
    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        with tf.variable_scope(name, default_name, [predictions, labels]):
            return build(
                *_aligned(labels, predictions), weights, (metrics_collections, updates_collections)
            )

    return metric


def _averaging(name: str, measure: Callable[..., Tensor], finish: Any = tf.identity) -> Any:
    def build(labels: Tensor, predictions: Tensor, weights: Any, collections: Any) -> Metric:
        return _mean(measure(labels, predictions), weights, collections, finish)

    return _metric(name, build)


accuracy = _averaging("accuracy", lambda a, b: tf.equal(a, tf.cast(b, a.dtype)))
mean_absolute_error = _averaging("mean_absolute_error", lambda a, b: abs(a - b))
mean_squared_error = _averaging("mean_squared_error", tf.squared_difference)
root_mean_squared_error = _averaging("root_mean_squared_error", tf.squared_difference, tf.sqrt)


def _ones_where(flags: Tensor, wanted: bool) -> Tensor:
    return tf.cast(tf.equal(tf.cast(flags, tf.bool), wanted), tf.float32)


def _cell(
    name: str, labels: Tensor, predictions: Tensor, weights: Any, thresholds: Any = None
) -> Tensor:
    """How much falls in one cell of the confusion matrix, at each of the thresholds if any."""
    is_true, is_predicted = _CELLS[name]
    scores = tf.cast(predictions, tf.float32)
    rows = _weights(weights, scores) * _ones_where(labels, is_true)
    if thresholds is None:
        return tf.reduce_sum(rows * _ones_where(predictions, is_predicted))
    is_above = tf.reshape(scores, [-1]) > np.array(thresholds, np.float32)[:, None]
    return tf.reduce_sum(tf.reshape(rows, [-1]) * _ones_where(is_above, is_predicted), 1)


def _counting(name: str, cells: list[str], formula: Callable[..., Tensor]) -> tuple[Any, Any]:
    """A metric of some cells of the confusion matrix, and the same at thresholds."""
    default_name = name if len(cells) == 1 else f"{name}_at_thresholds"

    def build(labels: Tensor, predictions: Tensor, weights: Any, collections: Any) -> Metric:
        names = ["count"] if len(cells) == 1 else [f"{cell}/count" for cell in cells]
        amounts = [_cell(cell, labels, predictions, weights) for cell in cells]
        return _finish(formula, list(map(_total, names, amounts)), collections)

    def at_thresholds(
        labels: Any,
        predictions: Any,
        thresholds: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        with tf.variable_scope(name, default_name, [predictions, labels]):
            totals = _curve(cells, labels, predictions, weights, thresholds)
            return _finish(formula, totals, (metrics_collections, updates_collections))

    return _metric(name, build), at_thresholds


def _curve(
    cells: Any, labels: Any, predictions: Any, weights: Any, thresholds: Any
) -> list[Metric]:
    labels, predictions = _aligned(labels, predictions)
    in_range = tf.reduce_all((predictions >= 0) & (predictions <= 1))
    with tf.control_dependencies([tf.Assert(in_range, ["predictions must be in [0, 1]"])]):
        predictions = tf.identity(predictions)
    return [_total(cell, _cell(cell, labels, predictions, weights, thresholds)) for cell in cells]


def _share(part: Tensor, rest: Tensor) -> Tensor:
    return tf.div_no_nan(part, part + rest)


true_positives, true_positives_at_thresholds = _counting(
    "true_positives", ["true_positives"], tf.identity
)
true_negatives, true_negatives_at_thresholds = _counting(
    "true_negatives", ["true_negatives"], tf.identity
)
false_positives, false_positives_at_thresholds = _counting(
    "false_positives", ["false_positives"], tf.identity
)
false_negatives, false_negatives_at_thresholds = _counting(
    "false_negatives", ["false_negatives"], tf.identity
)
precision, precision_at_thresholds = _counting(
    "precision", ["true_positives", "false_positives"], _share
)
recall, recall_at_thresholds = _counting("recall", ["true_positives", "false_negatives"], _share)


def _thresholds(inner: Any) -> list[float]:
    return [-_EPSILON, *inner, 1 + _EPSILON]


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Metric:
    if curve not in ("ROC", "PR"):
        raise ValueError(f'curve must be "ROC" or "PR", not {curve!r}.')
    heights: dict[str, Any] = {
        "trapezoidal": lambda a, b: (a + b) / 2,
        "minoring": tf.minimum,
        "majoring": tf.maximum,
    }
    if summation_method not in heights:
        raise NotImplementedError(
            f"Tensorlet does not implement summation_method={summation_method!r}."
        )

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        found = (tp + 1e-6) / (tp + fn + 1e-6)
        if curve == "ROC":
            x, y = fp / (fp + tn + 1e-6), found
        else:
            x, y = found, (tp + 1e-6) / (tp + fp + 1e-6)
        return tf.reduce_sum((x[:-1] - x[1:]) * heights[summation_method](y[:-1], y[1:]))

    with tf.variable_scope(name, "auc", [labels, predictions]):
        inner = (
            np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
        )
        totals = _curve(_CELLS, labels, predictions, weights, _thresholds(inner))
        return _finish(area, totals, (metrics_collections, updates_collections))


def f1_score(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """From `tf.contrib.metrics`: the best over the thresholds."""

    def best(tp: Tensor, fn: Tensor, fp: Tensor) -> Tensor:
        return tf.reduce_max(_share(2 * tp, fn + fp))

    with tf.variable_scope(name, "f1", [labels, predictions]):
        cells = [cell for cell in _CELLS if cell != "true_negatives"]
        thresholds = _thresholds(np.linspace(0, 1, num_thresholds)[1:-1])
        totals = _curve(cells, labels, predictions, weights, thresholds)
        return _finish(best, totals, (metrics_collections, updates_collections))


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The update gives the confusion matrix."""
    with tf.variable_scope(name, "mean_iou", [labels, predictions]):
        counts = tf.confusion_matrix(labels, predictions, num_classes, tf.float64, weights=weights)
        counts.set_shape([num_classes, num_classes])
        matrix, update = _total("total_confusion_matrix", counts)
        shared = tf.diag_part(matrix)
        unions = tf.reduce_sum(matrix, 0) + tf.reduce_sum(matrix, 1) - shared
        value = tf.div_no_nan(
            tf.reduce_sum(tf.div_no_nan(shared, unions)), tf.reduce_sum(tf.sign(unions))
        )
        totals = [(tf.cast(value, tf.float32), update)]
        return _finish(tf.identity, totals, (metrics_collections, updates_collections))


__getattr__ = _missing_names(__name__)
