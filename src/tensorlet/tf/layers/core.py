"""Dense layers, embeddings and masks."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.dtypes import as_dtype
from tensorlet.graph.tensor import Tensor

from ..keras.regularizers import L1L2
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


class Embedding(Declared):
    input_dim: int
    output_dim: int
    embeddings_initializer: Any = "uniform"
    embeddings_regularizer: Any = None
    activity_regularizer: Any = None
    embeddings_constraint: Any = None
    mask_zero: bool = False
    input_length: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # The dtype is that of the table, and must not be taken from the indices.
        super().__init__(*args, **{"dtype": tf.keras.backend.floatx()} | kwargs)
        if not hasattr(self, "_batch_input_shape"):
            self._batch_input_shape = (kwargs.get("batch_size"), *nest.flatten(self.input_length))
        self.supports_masking = self.mask_zero

    def build(self, input_shape: Any) -> None:
        self.embeddings = self.weight("embeddings", [self.input_dim, self.output_dim])
        self.built = True

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return tf.not_equal(inputs, 0) if self.mask_zero else None

    def call(self, inputs: Any) -> Tensor:
        if inputs.dtype not in (tf.int32, tf.int64):
            inputs = tf.cast(inputs, tf.int32)
        return tf.nn.embedding_lookup(self.embeddings, inputs)


class Masking(Declared):
    """Masks the steps at which every feature is `mask_value`."""

    mask_value: float = 0.0

    supports_masking = True

    def compute_mask(self, inputs: Any, mask: Any = None) -> Tensor:
        return tf.reduce_any(tf.not_equal(inputs, self.mask_value), -1)

    def call(self, inputs: Any) -> Tensor:
        return inputs * tf.cast(tf.expand_dims(self.compute_mask(inputs), -1), inputs.dtype)


class ActivityRegularization(Declared):
    l1: float = 0.0
    l2: float = 0.0

    supports_masking = True

    def settle(self) -> None:
        self.activity_regularizer = L1L2(self.l1, self.l2)
