"""Accuracies, as a value for each example."""

from typing import Any

from tensorlet import tf

from ..backend import floatx


def accuracy(y_true: Any, y_pred: Any) -> Any:
    y_true = tf.convert_to_tensor(y_true)
    return tf.cast(tf.equal(y_true, tf.cast(y_pred, y_true.dtype)), floatx())


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Any:
    return tf.reduce_mean(accuracy(y_true, tf.greater(y_pred, threshold)), -1)


def categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    return accuracy(tf.argmax(y_true, -1), tf.argmax(y_pred, -1))


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Any:
    chosen = tf.argmax(y_pred, -1)
    return accuracy(tf.reshape(y_true, tf.shape(chosen)), chosen)


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    labels = tf.cast(tf.reshape(y_true, [-1]), tf.int32)
    return tf.cast(tf.nn.in_top_k(y_pred, labels, k), floatx())


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Any:
    return sparse_top_k_categorical_accuracy(tf.argmax(y_true, -1), y_pred, k)


CLASSES = {
    "Accuracy": accuracy,
    "BinaryAccuracy": binary_accuracy,
    "CategoricalAccuracy": categorical_accuracy,
    "SparseCategoricalAccuracy": sparse_categorical_accuracy,
    "TopKCategoricalAccuracy": top_k_categorical_accuracy,
    "SparseTopKCategoricalAccuracy": sparse_top_k_categorical_accuracy,
}
