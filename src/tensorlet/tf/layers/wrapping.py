"""Layers that run another layer: at each step of time, or in both directions."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import nest

from ..conversion import size_of
from ..keras import objects
from .base import Layer
from .calls import mask_of
from .recurrent import parted, with_states


class Wrapper(Layer):
    supports_masking = True

    def __init__(self, layer: Any, **kwargs: Any) -> None:
        if not isinstance(layer, Layer):
            raise ValueError(f"{type(self).__name__} wraps a Layer, not {layer!r}.")
        super().__init__(**kwargs)
        self.layer: Any = layer

    def build(self, input_shape: Any = None) -> None:
        if input_shape is not None and not self.layer.built:
            self.layer.build(input_shape)
            self.layer.built = True
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"layer": objects.serialize_keras_object(self.layer)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        inner = config.keys() & {"layer", "backward_layer"}
        return cls(**config | {key: tf.keras.layers.deserialize(config[key]) for key in inner})


def _relead(x: Any, dropped: int, lead: list[Any]) -> Any:
    return tf.reshape(x, lead + [size_of(x, axis) for axis in range(dropped, len(x.shape))])


class TimeDistributed(Wrapper):
    def build(self, input_shape: Any = None) -> None:
        if len(shape := tf.TensorShape(input_shape)) < 3:
            raise ValueError(f"Layer {self.name} expects batch, time and features, not {shape}.")
        is_model = isinstance(self.layer, tf.keras.Model)
        super().build(None if is_model else shape[:1].concatenate(shape[2:]))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        steps = _relead(inputs, 2, [-1])
        if mask is not None and len(mask.shape) > 2:
            steps._keras_mask = _relead(mask, 2, [-1])
        with self._handing_on(training):
            flat = self.layer(steps)
        lead = [-1, size_of(inputs, 1)]
        outputs = _relead(flat, 1, lead)
        outputs.set_shape(inputs.shape[:2].concatenate(flat.shape[1:]))
        if mask_of(flat) is not None:
            outputs._keras_mask = _relead(mask_of(flat), 1, lead)
        return outputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None or len(mask.shape) == 2:
            return mask
        return tf.reduce_any(mask, list(range(2, len(mask.shape))))

    def compute_output_shape(self, input_shape: Any) -> Any:
        shape = tf.TensorShape(input_shape)
        inner = self.layer.compute_output_shape(shape[:1].concatenate(shape[2:]))
        return shape[:2].concatenate(tf.TensorShape(inner)[1:])


_MERGES: dict[Any, Any] = {
    "concat": lambda x, y: [tf.concat([x, y], -1)],
    "sum": lambda x, y: [x + y],
    "ave": lambda x, y: [(x + y) / 2],
    "mul": lambda x, y: [x * y],
    None: lambda x, y: [x, y],
}


class Bidirectional(Wrapper):
    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Any = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        if merge_mode not in _MERGES:
            raise ValueError(f"merge_mode must be one of {list(_MERGES)}, not {merge_mode!r}.")
        super().__init__(layer, weights=weights, **kwargs)
        self.merge_mode = merge_mode
        self._has_own_backward = backward_layer is not None
        self.forward_layer = self._twin(layer.go_backwards)
        self.backward_layer = backward_layer or self._twin(not layer.go_backwards)
        if self.forward_layer.go_backwards == self.backward_layer.go_backwards:
            raise ValueError("The two layers must differ in `go_backwards`.")
        for direction, each in zip(("forward", "backward"), self._sublayers(), strict=True):
            each.name = f"{direction}_{each.name}"
            each.zero_output_for_mask = True
        self.stateful = layer.stateful
        self.return_sequences = layer.return_sequences
        self.return_state = layer.return_state

    def _twin(self, go_backwards: bool) -> Any:
        kind = type(self.layer.cell)
        with objects.custom_object_scope({kind.__name__: kind}):
            return self.layer.from_config(self.layer.get_config() | {"go_backwards": go_backwards})

    def _sublayers(self) -> list[Any]:
        return [self.forward_layer, self.backward_layer]

    def __call__(self, inputs: Any, initial_state: Any = None, **kwargs: Any) -> Any:
        return super().__call__(with_states(inputs, initial_state, kwargs), **kwargs)

    def build(self, input_shape: Any = None) -> None:
        self.built = True

    def call(
        self, inputs: Any, training: Any = None, mask: Any = None, initial_state: Any = None
    ) -> Any:
        x, states = parted(inputs, initial_state)
        half = len(states) // 2
        mask = nest.flatten(mask)[0]
        layers = zip(self._sublayers(), (states[:half], states[half:]), strict=True)
        with self._handing_on(training):
            (ahead, *first), (back, *second) = (
                nest.flatten(layer([x, *own] if own else x, mask=mask)) for layer, own in layers
            )
        if self.return_sequences:
            back = tf.reverse(back, [0 if self.layer.time_major else 1])
        outputs = _MERGES[self.merge_mode](ahead, back) + first + second
        return outputs if len(outputs) > 1 else outputs[0]

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences else None
        return [kept] * (1 if self.merge_mode else 2)

    def reset_states(self) -> None:
        for layer in self._sublayers():
            layer.reset_states()

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"merge_mode": self.merge_mode}
        if self._has_own_backward:
            config["backward_layer"] = objects.serialize_keras_object(self.backward_layer)
        return config
