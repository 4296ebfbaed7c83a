"""Activation functions as layers."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor

from ..keras import activations
from .declared import Declared, known_size


class _Elementwise(Declared):
    supports_masking = True


class Activation(_Elementwise):
    activation: Any

    def call(self, inputs: Any) -> Tensor:
        return self.activation(inputs)


class LeakyReLU(_Elementwise):
    alpha: float = 0.3

    def call(self, inputs: Any) -> Tensor:
        return activations.relu(inputs, self.alpha)


class ELU(_Elementwise):
    alpha: float = 1.0

    def call(self, inputs: Any) -> Tensor:
        return activations.elu(inputs, self.alpha)


class ThresholdedReLU(_Elementwise):
    theta: float = 1.0

    def call(self, inputs: Any) -> Tensor:
        return inputs * tf.cast(inputs > self.theta, inputs.dtype)


class Softmax(_Elementwise):
    axis: int = -1

    def call(self, inputs: Any) -> Tensor:
        return tf.nn.softmax(inputs, self.axis)


class ReLU(_Elementwise):
    max_value: Any = None
    negative_slope: float = 0.0
    threshold: float = 0.0

    def settle(self) -> None:
        if self.negative_slope < 0 or (self.max_value or 0) < 0:
            raise ValueError("Neither max_value nor negative_slope may be negative.")

    def call(self, inputs: Any) -> Tensor:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class PReLU(_Elementwise):
    alpha_initializer: Any = "zeros"
    alpha_regularizer: Any = None
    alpha_constraint: Any = None
    shared_axes: Any = None

    def settle(self) -> None:
        self.shared_axes = self.shared_axes and nest.flatten(self.shared_axes)

    def build(self, input_shape: Any) -> None:
        shared = self.shared_axes or ()
        axes = range(1, len(input_shape))
        shape = [1 if axis in shared else known_size(self, input_shape, axis) for axis in axes]
        self.alpha = self.weight("alpha", shape)
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        return tf.nn.relu(inputs) + -self.alpha * tf.nn.relu(-inputs)
