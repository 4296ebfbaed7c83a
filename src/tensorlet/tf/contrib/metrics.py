"""`tf.contrib.metrics`. Its streaming ones are those of `tf.metrics`, with predictions first."""

from typing import Any, cast

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .. import metrics as _metrics
from .._namespace import missing_names as _missing_names
from ..metrics import f1_score
from .losses import _swapped


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "accuracy", [predictions, labels]):
        hits = tf.cast(tf.equal(predictions, labels), tf.float32)
        weights = tf.ones_like(hits) * (1.0 if weights is None else weights)
        return tf.reduce_sum(hits * weights) / tf.reduce_sum(weights)


def aggregate_metric_map(names_to_tuples: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    """The values and the updates, each by name."""
    return tuple({name: pair[i] for name, pair in names_to_tuples.items()} for i in (0, 1))


streaming_mean = _metrics.mean
streaming_accuracy, streaming_auc, streaming_precision, streaming_recall = (
    _swapped(cast(Any, metric), "predictions", "labels")
    for metric in (_metrics.accuracy, _metrics.auc, _metrics.precision, _metrics.recall)
)

__getattr__ = _missing_names(__name__)
