"""Losses as objects, which weigh the examples and reduce them to one number."""

import inspect
from typing import Any, Self

from tensorlet import tf

from ..backend import ndim


class Reduction:
    AUTO = "auto"
    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


def weighted(values: Any, weights: Any) -> tuple[Any, Any]:
    """The values times their weights, and the weights in the same shape."""
    if weights is None:
        return values, tf.ones_like(values)
    weights = tf.cast(weights, values.dtype)
    if (ndim(weights) or 0) > len(values.shape):
        weights = tf.squeeze(weights, -1)
    while 0 < (ndim(weights) or 0) < len(values.shape):
        weights = tf.expand_dims(weights, -1)
    return values * weights, weights * tf.ones_like(values)


def aligned(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Gives a last axis of size 1 to whichever of the two lacks it."""
    y_true, y_pred = tf.convert_to_tensor(y_true), tf.convert_to_tensor(y_pred)
    if ndim(y_true) is None or ndim(y_pred) is None:
        return y_true, y_pred
    excess = len(y_pred.shape) - len(y_true.shape)
    if excess == 1 and y_pred.shape[-1].value == 1:
        y_true = tf.expand_dims(y_true, -1)
    elif excess == -1 and y_true.shape[-1].value == 1:
        y_pred = tf.expand_dims(y_pred, -1)
    return y_true, y_pred


class Loss:
    def __init__(self, reduction: str = Reduction.AUTO, name: str | None = None) -> None:
        if reduction not in ("auto", "none", "sum", "sum_over_batch_size"):
            raise ValueError(f"Invalid Reduction Key {reduction}.")
        self.reduction = reduction
        self.name = name

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no `call`.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        losses, _ = weighted(tf.convert_to_tensor(self.call(y_true, y_pred)), sample_weight)
        if self.reduction == Reduction.NONE:
            return losses
        return (tf.reduce_sum if self.reduction == Reduction.SUM else tf.reduce_mean)(losses)

    def get_config(self) -> dict[str, Any]:
        return {"reduction": self.reduction, "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class LossFunctionWrapper(Loss):
    def __init__(
        self, fn: Any, reduction: str = Reduction.AUTO, name: str | None = None, **options: Any
    ) -> None:
        super().__init__(reduction, name)
        self.fn = fn
        self._options = options

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return self.fn(*aligned(y_true, y_pred), **self._options)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._options


def loss_class(name: str, function: Any) -> type:
    """Its arguments are the function's options, then `reduction` and `name`."""
    order = [*list(inspect.signature(function).parameters)[2:], "reduction", "name"]
    if name == "SparseCategoricalCrossentropy":
        order.remove("axis")  # which only the function has in Keras

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        given = {"name": function.__name__} | dict(zip(order, args, strict=False)) | kwargs
        LossFunctionWrapper.__init__(self, function, **given)

    return type(name, (LossFunctionWrapper,), {"__init__": initialize})
