"""Metrics that add up over batches, in variables."""

import inspect
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import errors, nest

from ...layers.base import Layer
from .. import backend
from ..losses.classes import aligned, weighted


class Metric(Layer):
    def __init__(self, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name=name, dtype=dtype or backend.floatx(), **kwargs)
        self.built = self.stateful = True

    def add_weight(self, name: Any = None, shape: Any = (), *args: Any, **kwargs: Any) -> Any:
        with tf.init_scope():
            return super().add_weight(name, shape, *args, **kwargs | {"trainable": False})

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no `update_state`.")

    def result(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no `result`.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        graph = tf.get_default_graph()
        before = len(graph.get_operations())
        updates = [x for x in nest.flatten(self.update_state(*args, **kwargs)) if x is not None]
        # A subclass need not return its assignments.
        updates += [op for op in graph.get_operations()[before:] if op.type.startswith("Assign")]
        with tf.control_dependencies(updates):
            return tf.identity(self.result())

    def reset_states(self) -> None:
        backend.batch_set_value((v, np.zeros(v.shape.as_list())) for v in self.weights)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype}


class Sum(Metric):
    def __init__(self, name: Any = "sum", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        values, _ = weighted(tf.cast(values, self.dtype), sample_weight)
        return tf.group(self.total.assign_add(tf.reduce_sum(values)))

    def result(self) -> Any:
        return self.total.read_value()


class Mean(Metric):
    def __init__(self, name: Any = "mean", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")
        self.count = self.add_weight("count", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        total, count = map(tf.reduce_sum, weighted(tf.cast(values, self.dtype), sample_weight))
        return tf.group(self.total.assign_add(total), self.count.assign_add(count))

    def result(self) -> Any:
        return tf.div_no_nan(self.total.read_value(), self.count.read_value())


class MeanMetricWrapper(Metric):
    def __init__(self, fn: Any, name: Any = None, dtype: Any = None, **options: Any) -> None:
        super().__init__(name, dtype)
        self._function = fn
        self._options = options
        self._mean = Mean(self.name, dtype)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        pair = aligned(tf.cast(y_true, self.dtype), tf.cast(y_pred, self.dtype))
        return self._mean.update_state(self._function(*pair, **self._options), sample_weight)

    def result(self) -> Any:
        return self._mean.result()

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._options


class RootMeanSquaredError(MeanMetricWrapper):
    def __init__(self, name: Any = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(tf.squared_difference, name, dtype)

    def result(self) -> Any:
        return tf.sqrt(super().result())


class _ShareOfHits(Metric):
    """True positives, as a share of the cases that `_cases` picks."""

    def __init__(
        self,
        thresholds: float | None = None,
        top_k: Any = None,
        class_id: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        many = isinstance(thresholds, list | tuple) and thresholds
        errors.reject(type(self).__name__, top_k=top_k, thresholds=many or None)
        super().__init__(name, dtype)
        self.thresholds = thresholds
        self.class_id = class_id
        self._mean = Mean(self.name, dtype)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        y_true, y_pred = aligned(y_true, y_pred)
        if self.class_id is not None:
            y_true = y_true[..., self.class_id]
            y_pred = y_pred[..., self.class_id]
        limit = 0.5 if self.thresholds is None else self.thresholds
        actual = tf.cast(y_true, tf.bool)
        predicted = tf.cast(y_pred, self.dtype) > limit
        cases, _ = weighted(tf.cast(self._cases(actual, predicted), self.dtype), sample_weight)
        return self._mean.update_state(actual & predicted, cases)

    def _cases(self, actual: Any, predicted: Any) -> Any:
        raise NotImplementedError

    def result(self) -> Any:
        return self._mean.result()

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"thresholds": self.thresholds, "class_id": self.class_id}


class Precision(_ShareOfHits):
    def _cases(self, actual: Any, predicted: Any) -> Any:
        return predicted


class Recall(_ShareOfHits):
    def _cases(self, actual: Any, predicted: Any) -> Any:
        return actual


def metric_class(name: str, function: Any) -> type:
    """Its arguments are `name`, `dtype`, and the function's options, but `k` comes first."""
    options = list(inspect.signature(function).parameters)[2:]
    order = ["k", "name", "dtype"] if options == ["k"] else ["name", "dtype", *options]

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        given = {"name": function.__name__} | dict(zip(order, args, strict=False)) | kwargs
        MeanMetricWrapper.__init__(self, function, **given)

    return type(name, (MeanMetricWrapper,), {"__init__": initialize})
