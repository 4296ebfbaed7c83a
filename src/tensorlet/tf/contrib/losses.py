"""`tf.contrib.losses`: those of `tf.losses`, with the predictions before the labels."""

from collections.abc import Callable
from typing import Any

from tensorlet.graph.tensor import Tensor

from .. import losses as _losses
from .._namespace import missing_names as _missing_names
from ..losses import add_loss, get_losses, get_regularization_losses, get_total_loss


def _swapped(loss: Callable[..., Tensor], first: str, second: str) -> Callable[..., Tensor]:
    def swapped(*args: Any, **kwargs: Any) -> Tensor:
        given = dict(zip((first, second), args, strict=False)) | kwargs
        return loss(given.pop(second), given.pop(first), *args[2:], **given)

    return swapped


absolute_difference, log_loss, mean_squared_error = (
    _swapped(loss, "predictions", "labels")
    for loss in (_losses.absolute_difference, _losses.log_loss, _losses.mean_squared_error)
)
sigmoid_cross_entropy = _swapped(_losses.sigmoid_cross_entropy, "logits", "multi_class_labels")
softmax_cross_entropy = _swapped(_losses.softmax_cross_entropy, "logits", "onehot_labels")
sparse_softmax_cross_entropy = _swapped(_losses.sparse_softmax_cross_entropy, "logits", "labels")

__getattr__ = _missing_names(__name__)
