"""The gradient ops that programs call in gradients of their own, as in guided backpropagation."""

from typing import Any

from tensorlet.graph.tensor import Tensor
from tensorlet.ops import imported_gradients

__all__ = ["relu_grad"]


def relu_grad(gradients: Any, features: Any, name: str | None = None) -> Tensor:
    return imported_gradients.ReluGrad.apply(gradients, features, name=name)


# Its name in earlier versions of TensorFlow.
_relu_grad = relu_grad
