"""A layer made of layers: a model, apart from its training."""

import warnings
from functools import partial
from typing import Any

from tensorlet import tf
from tensorlet.graph import nest

from ...layers.base import Layer
from ...layers.calls import Node, history_of, is_shape_list, parameters_of
from .. import backend
from .wiring import Wiring, comes_from_layers


class Network(Layer):
    """Given `inputs` and `outputs`, it repeats the calls between them. A subclass has a `call`."""

    inputs: Any = None
    outputs: Any = None
    input_names: list[str]
    output_names: list[str]
    _wiring: Wiring | None = None
    _is_in_call = False
    # The tensors that `add_loss` gave the wired model, and the layers that only they need.
    _loss_ends: tuple[Any, ...] = ()
    _loss_layers: tuple[Layer, ...] = ()

    def __init__(
        self, inputs: Any = None, outputs: Any = None, name: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        if inputs is not None or outputs is not None:
            self._wire(inputs, outputs)

    def _wire(self, inputs: Any, outputs: Any) -> None:
        inputs, outputs = (
            x[0] if isinstance(x, list | tuple) and len(x) == 1 else x for x in (inputs, outputs)
        )
        self._wiring = Wiring(nest.flatten(inputs), nest.flatten(outputs))
        self._set_ends(inputs, outputs)
        self.input_names = [x._keras_history.layer.name for x in self.inputs]
        names = [y._keras_history.layer.name for y in self.outputs]
        self.output_names = []
        for i, name in enumerate(names):
            earlier_uses = names[:i].count(name)
            self.output_names.append(f"{name}_{earlier_uses}" if earlier_uses else name)
        # The model's own first call, whose outputs still belong to the layers that made them.
        histories = list(map(history_of, self.outputs))
        earlier, self._inbound_nodes = self._inbound_nodes, []
        Node(self, inputs, outputs)
        self._inbound_nodes += earlier[1:]
        for y, history in zip(self.outputs, histories, strict=True):
            y._keras_history = history

    def _set_ends(self, inputs: Any, outputs: Any) -> None:
        self._nested_outputs = outputs
        self.built = True
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)

    def _set_inputs(self, inputs: Any) -> None:
        """Calls a subclass's `call` on the placeholders that training will feed."""
        takes_training = "training" in parameters_of(type(self).call)
        options = {"training": backend.learning_phase()} if takes_training else {}
        self._set_ends(inputs, self(inputs, **options))
        numbered = [f"input_{i + 1}" for i in range(len(self.inputs))]
        self.input_names = sorted(inputs) if isinstance(inputs, dict) else numbered
        self.output_names = [f"output_{i + 1}" for i in range(len(self.outputs))]

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        super().add_loss(losses, inputs)
        if self._wiring is not None and not self._is_in_call:
            ends = list(filter(comes_from_layers, nest.flatten(losses)))
            self._loss_ends += tuple(ends)
            owned = set(self.weights)
            needed = Wiring(self.inputs, ends).layers
            self._loss_layers += tuple(x for x in needed if not owned.issuperset(x.weights))

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        self._is_in_call = True
        try:
            return super().__call__(inputs, *args, **kwargs)
        finally:
            self._is_in_call = False

    def build(self, input_shape: Any) -> None:
        """Called by a program, it makes the weights by calling the model on placeholders."""
        if self.inputs is None and not self._is_in_call:
            is_many = is_shape_list(input_shape)
            shapes = input_shape if is_many else [input_shape]
            inputs = [backend.placeholder(shape) for shape in shapes]
            self.built = True
            self._set_inputs(inputs if is_many else inputs[0])
        self.built = True

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if self._wiring is None:
            raise NotImplementedError("A subclass of Model must have a `call` method.")
        given = nest.flatten(inputs)
        if len(given) != len(self.inputs):
            raise ValueError(f"{self.name} expects {len(self.inputs)} inputs, not {len(given)}.")
        for x, x_mask in zip(given, nest.flatten(mask), strict=False):
            if x_mask is not None:
                x._keras_mask = x_mask
        known = dict(zip(self.inputs, given, strict=True))
        with self._handing_on(training):
            outputs = self._wiring.run(known, self._nested_outputs)
            super().add_loss([self._loss_for(known, end) for end in self._loss_ends], inputs)
        return outputs

    def _loss_for(self, known: dict[Any, Any], end: Any) -> Any:
        """An added loss, for another call. One that cannot be built again fails only if it runs."""
        try:
            return Wiring(self.inputs, [end]).run(known, end)
        except NotImplementedError as error:
            given = [known[x] for x in self.inputs]
            return tf.py_func(partial(_refuse, str(error)), given, end.dtype)

    def compute_output_shape(self, input_shape: Any) -> Any:
        is_many = is_shape_list(input_shape)
        shapes = input_shape if is_many else [input_shape]
        inputs = [backend.placeholder(tf.TensorShape(shape)) for shape in shapes]
        outputs = self.call(inputs if is_many else inputs[0])
        return nest.map_structure(lambda y: y.shape, outputs)

    def _sublayers(self) -> list[Layer]:
        wired = self._wiring.layers if self._wiring else []
        return list(dict.fromkeys(wired + super()._sublayers()))

    @property
    def layers(self) -> list[Any]:
        return self._sublayers()

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        if index is not None:
            if index >= len(self.layers):
                raise ValueError(f"There is no layer {index}: the model has {len(self.layers)}.")
            return self.layers[index]
        for layer in self.layers:
            if layer.name == name:
                return layer
        raise ValueError(f"No such layer: {name}")

    @property
    def weights(self) -> list[Any]:
        """Layer by layer, so the order does not depend on which of them are frozen."""
        return self._gather([], "weights") + self._own_weights(True) + self._own_weights(False)

    @property
    def stateful(self) -> bool:  # type: ignore[override]
        return any(layer.stateful for layer in self.layers)

    @property
    def state_updates(self) -> list[Any]:
        return [
            update
            for layer in self.layers
            if layer.stateful
            for update in getattr(layer, "state_updates", layer.updates)
        ]

    def reset_states(self) -> None:
        for layer in self.layers:
            if layer.stateful:
                layer.reset_states()

    def summary(self, line_length: Any = None, positions: Any = None, print_fn: Any = None) -> None:
        from .summary import lines_of

        if not self.built:
            raise ValueError(
                "This model has not yet been built. Call `build` or `fit` first, "
                "or give its first layer an `input_shape`."
            )
        for line in lines_of(self, line_length, positions):
            (print_fn or print)(line)

    def _warn_of_added_losses(self) -> None:
        if self._loss_ends:
            warnings.warn(
                f"The config of {self.name} lacks the losses from `add_loss`. "
                "To train it further, build it in code and call `load_weights`.",
                stacklevel=3,
            )

    def get_config(self) -> dict[str, Any]:
        from .configs import config_of

        self._warn_of_added_losses()
        return config_of(self)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        from .configs import rewired

        return cls(*rewired(config, custom_objects), name=config.get("name"))

    def to_json(self, **options: Any) -> str:
        from .configs import as_json, described

        return as_json(described(self), **options)

    def save(self, filepath: Any, *args: Any, **kwargs: Any) -> None:
        from .hdf5 import save_model

        save_model(self, filepath, *args, **kwargs)

    def save_weights(self, filepath: Any, overwrite: bool = True, save_format: Any = None) -> None:
        from .weight_files import save_weights

        save_weights(self, filepath, overwrite, save_format)

    def load_weights(self, filepath: Any, by_name: bool = False) -> None:
        from .weight_files import load_weights

        load_weights(self, filepath, by_name)


def _refuse(message: str, *inputs: Any) -> None:
    raise NotImplementedError(message)
