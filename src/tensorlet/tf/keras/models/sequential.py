"""`Sequential`: a model in which each layer feeds the next."""

from typing import Any

import numpy as np

from tensorlet.graph import nest

from ...layers.base import Layer
from ...layers.calls import history_of
from ...layers.inputs import Input, InputLayer
from .configs import deserialize, serialize
from .model import Model
from .network import Network


def _declared_input(layer: Any) -> tuple[Any, Any]:
    while isinstance(layer, Network) and layer._sublayers():
        layer = layer._sublayers()[0]
    return getattr(layer, "_batch_input_shape", None), layer.dtype


class Sequential(Model):
    def __init__(self, layers: Any = None, name: str | None = None) -> None:
        super().__init__(name=name)
        self._stack: list[Layer] = []
        for layer in layers or ():
            self.add(layer)

    @property
    def layers(self) -> list[Any]:
        return [*self._stack, *self._loss_layers]

    def add(self, layer: Any) -> None:
        if (history := history_of(layer)) and isinstance(history.layer, InputLayer):
            layer = history.layer
        if not isinstance(layer, Layer):
            raise TypeError(f"The added layer must be an instance of class Layer. Found: {layer}")
        if isinstance(layer, InputLayer):
            if self._stack:
                raise ValueError("An InputLayer can only be the first layer.")
            self._wire(layer.output, layer.output)
            return
        shape, dtype = _declared_input(layer)
        if not self._stack and self.inputs is None and shape is not None:
            first = Input(batch_shape=shape, dtype=dtype, name=f"{layer.name}_input")
            self._wire(first, first)
        if self.inputs is not None:
            output = layer(self.outputs[0])
            if len(nest.flatten(output)) != 1:
                raise TypeError("Each layer of a Sequential model must have a single output.")
            self._wire(self.inputs, output)
        self._stack.append(layer)

    def pop(self) -> None:
        if not self._stack:
            raise TypeError("There are no layers in the model.")
        self._stack.pop()
        if self._wiring is not None:
            self._wire(self.inputs, self._wiring.nodes[-1].input_tensors)

    def _wire(self, inputs: Any, outputs: Any) -> None:
        super()._wire(inputs, outputs)
        self._objective = None
        self._functions = {}

    def _set_inputs(self, inputs: Any) -> None:
        first = Input(tensor=nest.flatten(inputs)[0])
        with self._name_scope():
            self._wire(first, self.call(first))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if self._loss_ends:
            return super().call(inputs, training, mask)
        if isinstance(inputs, list) and len(inputs) == 1:
            inputs, mask = inputs[0], nest.flatten(mask)[0]
        if mask is not None:
            inputs._keras_mask = mask
        with self._handing_on(training):
            for layer in self._stack:
                inputs = layer(inputs)
        return inputs

    def predict_proba(self, x: Any, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
        return self.predict(x, batch_size, verbose)

    def predict_classes(self, x: Any, batch_size: int = 32, verbose: int = 0) -> np.ndarray:
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")

    def get_config(self) -> dict[str, Any]:
        self._warn_of_added_losses()
        layers = list(map(serialize, self._stack))
        if layers and self.inputs and not isinstance(self._stack[0], Network):
            layers[0]["config"].setdefault("batch_input_shape", self.inputs[0].shape.as_list())
        return {"name": self.name, "layers": layers}

    @classmethod
    def from_config(cls, config: Any, custom_objects: Any = None) -> Any:
        config = {"layers": config} if isinstance(config, list) else config
        model = cls([deserialize(x, custom_objects) for x in config["layers"]], config.get("name"))
        if shape := config.get("build_input_shape"):
            model.build(tuple(shape))
        return model
