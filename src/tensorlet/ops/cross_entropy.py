"""Cross-entropies, computed from logits."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import (
    activations,
    arithmetic,
    broadcasting,
    elementwise,
    filling,
    gradients,
    shaping,
    softmax,
)
from .families import counted_as, either


class _CrossEntropy(LoweredOp):
    """The outputs are each row's loss, and `softmax - labels`, which serves as its gradient."""

    allowed = {"T": dtypes.FLOATS, "Tlabels": dtypes.INDICES}

    def logits_gradient(self, grad: Tensor | None, second: Tensor | None) -> Tensor:
        parts = []
        if grad is not None:
            parts.append(shaping.expand_dims(grad, -1) * self.outputs[1])
        if second is not None:
            parts.append(softmax.pull_back(second, softmax.softmax(self.inputs[0])))
        return arithmetic.add_n(parts)


class SoftmaxCrossEntropyWithLogits(_CrossEntropy):
    signature = "features: T, labels: T -> T, T"
    advice = "Labels must be one-hot, with a row for each row of logits. Check the last reshape."

    def infer(self) -> list[StaticShape]:
        both = [shapes.with_rank(x.static_shape, 2) for x in self.inputs]
        shape = shapes.with_rank(shapes.broadcast(*both), 2)
        return [shape[:1], shape]

    def lower(self, logits: ir.Value, labels: ir.Value) -> list[ir.Value]:
        if (logits.rank, labels.rank) != (2, 2):
            raise ValueError("logits and labels must be 2-dimensional")
        logits = ir.broadcast(logits, ir.broadcast_shapes(logits.shape, labels.shape))
        loss = 0 - ir.reduce("add", labels * softmax.log_probabilities(logits), [1])
        return [loss, softmax.probabilities(logits) - labels]

    def gradient(self, grad: Tensor | None, second: Tensor | None) -> list[Tensor | None]:
        logits, labels = self.inputs
        for_logits = broadcasting.undo(
            self.logits_gradient(grad, second), logits, labels.static_shape
        )
        if grad is None:
            return [for_logits, None]
        for_labels = shaping.expand_dims(grad, -1) * -softmax.log_softmax(logits)
        return [for_logits, broadcasting.undo(for_labels, labels, logits.static_shape)]


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    axis = either(axis=axis, dim=dim)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits = convert_to_tensor(logits, name="logits")
        labels = convert_to_tensor(labels, name="labels")
        precise = _at_least_single(logits)
        labels = elementwise.cast(labels, precise.dtype)
        is_last = axis is None or axis == -1
        with counted_as(logits.graph, 31 if is_last else 53):
            if not is_last:
                precise, labels = _moved_last(precise, axis), _moved_last(labels, axis)
            loss = SoftmaxCrossEntropyWithLogits.apply(_rows(precise), _rows(labels), name=scope)
            loss = _one_per_row(loss, precise)
        if logits.dtype.base_dtype is dtypes.float16:
            return elementwise.cast(loss, dtypes.float16)
        return loss


def softmax_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    dim: Any = -1,
    name: str | None = None,
    axis: Any = None,
) -> Tensor:
    """As the second version, but no gradient reaches the labels."""
    if _sentinel is not None and isinstance(logits, int):
        # TensorFlow 0.x's `(logits, labels, dim, name)`, by position.
        name = dim if isinstance(dim, str) else name
        logits, dim = None, logits
    logits, name = _old_order(_sentinel, labels, logits, name)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = gradients.stop_gradient(labels, "labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(
        labels, logits, dim if axis is None else axis, scope
    )


class SparseSoftmaxCrossEntropyWithLogits(_CrossEntropy):
    signature = "features: T, labels: Tlabels -> T, T"
    advice = "Labels must be class numbers, one for each row of logits. Check the last reshape."
    attributes = {"Tlabels": dtypes.int64}

    def infer(self) -> list[StaticShape]:
        rows, classes = shapes.with_rank(self.inputs[0].static_shape, 2)
        rows = shapes.merge_sizes(rows, *shapes.with_rank(self.inputs[1].static_shape, 1))
        return [(rows,), (rows, classes)]

    def lower(self, logits: ir.Value, labels: ir.Value) -> list[ir.Value]:
        if logits.rank != 2 or labels.shape != logits.shape[:1]:
            raise ValueError(
                "There must be one label for each row of logits, but their shapes are "
                f"{ir.examples(labels.shape)} and {ir.examples(logits.shape)}"
            )
        rows, classes = logits.shape
        ir.check_indices(labels, classes, _explain_label)
        is_label = ir.equal(ir.reshape(labels, [rows, 1]), ir.iota(classes, labels.dtype))
        loss = 0 - ir.reduce("add", ir.select(is_label, softmax.log_probabilities(logits), 0), [1])
        return [loss, softmax.probabilities(logits) - ir.cast(is_label, logits.dtype)]

    def gradient(self, grad: Tensor | None, second: Tensor | None) -> list[Tensor | None]:
        return [self.logits_gradient(grad, second), None]


def _explain_label(position: tuple[int, ...], label: int, classes: int) -> str:
    return (
        f"Received a label value of {label} which is outside the valid range of [0, {classes}), "
        f"in row {position[0]}. Count the classes from 0, and give the logits a column for each."
    )


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: Any = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    logits, name = _old_order(_sentinel, labels, logits, name)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        shape = shapes.with_rank_at_least(logits.static_shape, 1)
        rows = None if shape is None else shape[:-1]
        if not shapes.compatible(labels.static_shape, rows):
            raise ValueError(
                f"Labels of shape {labels.shape} do not fit logits of shape {logits.shape}: they "
                "are class numbers, so they lack the last axis."
            )
        precise = _at_least_single(logits)
        if logits.static_rank == 2:
            with counted_as(logits.graph, 2):
                loss = SparseSoftmaxCrossEntropyWithLogits.apply(precise, labels)
        else:
            loss = _sparse_of_any_rank(precise, labels, shapes.is_known(rows))
        return elementwise.cast(loss, logits.dtype)


def _sparse_of_any_rank(logits: Tensor, labels: Tensor, rows_are_known: bool) -> Tensor:
    is_checked = rows_are_known and shapes.is_known(labels.static_shape)
    with counted_as(logits.graph, 18 if is_checked else 34):
        shape = shaping.shape(labels)
        if not is_checked:
            # AddN does not broadcast, so this fails for labels of another shape.
            zeros = filling.zeros(shaping.shape(logits)[:-1], labels.dtype)
            labels = arithmetic.add_n([labels, zeros], "labels_must_fit_logits")
        loss = SparseSoftmaxCrossEntropyWithLogits.apply(
            _rows(logits), shaping.reshape(labels, [-1])
        )
        return shaping.reshape(loss, shape, "Reshape_2")


def sigmoid_cross_entropy_with_logits(
    _sentinel: Any = None,
    labels: Any = None,
    logits: Any = None,
    name: str | None = None,
    targets: Any = None,
) -> Tensor:
    labels = either(labels=labels, targets=targets)
    logits, name = _old_order(_sentinel, labels, logits, name)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _same_shape(logits, labels)
        # Both terms take the same side at zero, so their slopes add up to the true one there.
        positive = logits >= 0
        linear = logits * (elementwise.cast(positive, logits.dtype) - labels)
        tail = elementwise.exp(arithmetic.where(positive, -logits, logits))
        return arithmetic.add(linear, elementwise.log1p(tail), scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    pos_weight: Any = None,
    name: str | None = None,
    targets: Any = None,
) -> Tensor:
    if targets is not None and logits is None:
        # TensorFlow 0.x's `(logits, targets=...)`.
        labels, logits = None, labels
    labels = either(labels=labels, targets=targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _same_shape(logits, labels)
        weight = 1 + (pos_weight - 1) * labels
        # Softplus of `-logits`, in the pieces that give TensorFlow's slope at zero.
        tail = elementwise.log1p(elementwise.exp(-abs(logits)))
        return arithmetic.add(
            (1 - labels) * logits, weight * (tail + activations.relu(-logits)), scope
        )


def _old_order(first: Any, labels: Any, logits: Any, name: str | None) -> tuple[Any, str | None]:
    """The logits and the name. TensorFlow 0.x took `(logits, labels, name)` by position."""
    if first is not None:
        if logits is not None and not isinstance(logits, str):
            raise ValueError("Pass both `labels` and `logits` by name.")
        logits, name = first, logits or name
    if labels is None or logits is None:
        raise ValueError("Both labels and logits must be provided.")
    return logits, name


def _same_shape(logits: Any, labels: Any) -> tuple[Tensor, Tensor]:
    logits = convert_to_tensor(logits, name="logits")
    labels = convert_to_tensor(labels, name="labels")
    if not shapes.compatible(logits.static_shape, labels.static_shape):
        raise ValueError(
            f"logits and labels must have the same shape ({logits.shape} vs {labels.shape})"
        )
    return logits, labels


def _at_least_single(logits: Tensor) -> Tensor:
    is_half = logits.dtype.base_dtype is dtypes.float16
    return elementwise.cast(logits, dtypes.float32) if is_half else logits


def _moved_last(x: Tensor, axis: int) -> Tensor:
    if x.static_rank is None:
        raise NotImplementedError("Tensorlet needs a static rank for a cross-entropy's `axis`.")
    order = list(range(x.static_rank))
    order.append(order.pop(shapes.positive_axis(axis, x.static_rank)))
    return shaping.transpose(x, order)


def _rows(x: Tensor) -> Tensor:
    """A matrix with a column for each class."""
    return x if x.static_rank == 2 else shaping.reshape(x, [-1, shaping.shape(x)[-1]])


def _one_per_row(loss: Tensor, logits: Tensor) -> Tensor:
    """Undoes `_rows`, under the name that TensorFlow's result has."""
    shape = [-1] if logits.static_rank == 2 else shaping.shape(logits)[:-1]
    return shaping.reshape(loss, shape, "Reshape_2")
