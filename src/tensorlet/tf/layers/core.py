"""The densely connected layer."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.dtypes import as_dtype
from tensorlet.graph.tensor import Tensor

from .calls import InputSpec
from .declared import Declared, known_size


class Dense(Declared):
    units: int
    activation: Any = None
    use_bias: bool = True
    kernel_initializer: Any = "glorot_uniform"
    bias_initializer: Any = "zeros"
    kernel_regularizer: Any = None
    bias_regularizer: Any = None
    activity_regularizer: Any = None
    kernel_constraint: Any = None
    bias_constraint: Any = None

    supports_masking = True

    def settle(self) -> None:
        self.units = int(self.units)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        if not as_dtype(self.dtype or "float32").is_floating:
            raise TypeError(f"A dense layer needs floating-point inputs, not {self.dtype}.")
        size = known_size(self, input_shape, -1)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: size})
        self.kernel = self.weight("kernel", [size, self.units])
        self.bias = self.weight("bias", [self.units]) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        rank = len(inputs.shape)
        if rank > 2:
            outputs = tf.tensordot(inputs, self.kernel, [[rank - 1], [0]])
        else:
            outputs = tf.matmul(tf.cast(inputs, self.kernel.dtype.base_dtype), self.kernel)
        if self.use_bias:
            outputs = tf.nn.bias_add(outputs, self.bias)
        return outputs if self.activation is None else self.activation(outputs)
