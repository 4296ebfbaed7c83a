"""Where a model's tensors start, and the plain ops between its layers."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.tensor_shape import as_static_shape

from ..keras import backend, state
from .base import Layer
from .calls import History, Node


class InputLayer(Layer):
    def __init__(
        self,
        input_shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        input_tensor: Any = None,
        sparse: bool = False,
        name: str | None = None,
        ragged: bool = False,
        batch_input_shape: Any = None,
    ) -> None:
        errors.reject("Input", sparse=sparse, ragged=ragged)
        if input_shape is not None:
            if batch_input_shape is not None:
                raise ValueError("Give an input its shape or its batch shape, not both.")
            sizes = [input_shape] if isinstance(input_shape, int) else input_shape
            batch_input_shape = batch_size, *sizes
        name = name or f"input_{state.get_uid('input')}"
        x = input_tensor
        self.is_placeholder = x is None or x.op.type == "Placeholder"
        if x is None:
            x = tf.placeholder(dtype or backend.floatx(), batch_input_shape, name)
        super().__init__(name=name, dtype=x.dtype, batch_input_shape=as_static_shape(x.shape))
        self.built = True
        self.sparse = sparse
        Node(self, [x], [x]).histories.clear()
        vars(x)["_keras_history"] = History(self, 0, 0)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"sparse": False}
        del config["trainable"]
        return config


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    sparse: bool = False,
    tensor: Any = None,
    ragged: bool = False,
    batch_shape: Any = None,
) -> Any:
    if shape is None and batch_shape is None and tensor is None:
        raise ValueError("Input needs a `shape`, without the batch's size, or a `tensor`.")
    return InputLayer(shape, batch_size, dtype, tensor, sparse, name, ragged, batch_shape).output


class TensorFlowOpLayer(Layer):
    """An op that a program applied to a layer's output. Only the inputs at `positions` vary."""

    def __init__(self, op: Any, positions: list[int]) -> None:
        super().__init__(name=f"tf_op_layer_{op.name}")
        self._op = op
        self._positions = positions
        self.built = True
        Node(self, [op.inputs[i] for i in positions], list(op.outputs))

    def call(self, inputs: Any) -> Any:
        op = self._op
        given = dict(zip(self._positions, inputs, strict=True))
        if op.type in ("Switch", "Merge") or "While" in op.type:
            raise NotImplementedError(
                f"Tensorlet cannot call a model again that has {op.name} between its layers. "
                "Put control flow in a Lambda layer."
            )
        operands = [given.get(i, x) for i, x in enumerate(op.inputs)]
        with tf.name_scope(op.type) as scope:
            return list(type(op)(op.graph, scope[:-1], operands, dict(op.attrs)).outputs)

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError(
            f"Tensorlet cannot save the op {self._op.name} as a layer. "
            "Put it in a Lambda layer, or use `save_weights`."
        )
