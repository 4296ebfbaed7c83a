"""Layers that declare their arguments once, for the constructor, the attributes and the config."""

import copy
import inspect
from typing import Any

from tensorlet.graph.graph import Graph
from tensorlet.graph.tensor_shape import TensorShape
from tensorlet.ops import sources

from ..keras import activations, constraints, initializers, regularizers
from ..variables import Variable
from .base import Layer
from .calls import is_shape_list

# By the last word of an argument's name: the module that looks its value up and serializes it.
_KINDS: dict[str, Any] = {
    "activation": activations,
    "initializer": initializers,
    "regularizer": regularizers,
    "constraint": constraints,
}


def _kind_of(argument: str) -> Any:
    return _KINDS.get(argument.rpartition("_")[2])


class Declared(Layer):
    """A class's annotations are all its arguments, in order, and its attributes their defaults.

    A class without annotations has the arguments of its base. `settle` checks them.
    """

    arguments: tuple[str, ...] = ()
    # Arguments that Keras leaves out of the config.
    unlisted: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        names = inspect.get_annotations(cls)
        if names and cls.__module__.startswith("tensorlet.") and "arguments" not in vars(cls):
            cls.arguments = tuple(names)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(self.arguments, args, strict=False))
        if twice := given.keys() & kwargs.keys():
            raise TypeError(f"{type(self).__name__} got two values for {', '.join(twice)}.")
        given |= {name: kwargs.pop(name) for name in self.arguments if name in kwargs}
        super().__init__(*args[len(self.arguments) :], **kwargs)
        for name in self.arguments:
            if name not in given and not hasattr(self, name):
                raise TypeError(f"{type(self).__name__} needs the argument `{name}`.")
            value = given[name] if name in given else getattr(self, name)
            kind = _kind_of(name)
            setattr(self, name, kind.get(value) if kind else value)
        self.settle()

    def settle(self) -> None:
        pass

    def weight(self, name: str, shape: Any, role: str | None = None, **options: Any) -> Variable:
        """A weight with the initializer, regularizer and constraint that are named after `role`."""
        for kind in "initializer", "regularizer", "constraint":
            options.setdefault(kind, getattr(self, f"{role or name}_{kind}", None))
        return self.add_weight(name, shape, **options)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        for name in self.arguments:
            kind = _kind_of(name)
            config[name] = kind.serialize(getattr(self, name)) if kind else getattr(self, name)
        return {name: value for name, value in config.items() if name not in self.unlisted}

    def compute_output_shape(self, input_shape: Any) -> Any:
        """Tries a copy of the layer, in a graph of its own."""
        twin = copy.copy(self)
        twin._start_empty()
        vars(twin).update(built=False, _initial_weights=None, _scope=None, _reuse=None)
        twin.activity_regularizer = None
        is_list = is_shape_list(input_shape)
        with Graph().as_default():
            shapes = input_shape if is_list else [input_shape]
            dtype = self.dtype or self._default_dtype()
            inputs = [sources.placeholder(dtype, shape) for shape in shapes]
            outputs = twin(inputs if is_list else inputs[0])
        return [y.shape for y in outputs] if isinstance(outputs, list | tuple) else outputs.shape


def known_size(layer: Layer, shape: Any, axis: int) -> int:
    size = TensorShape(shape)[axis].value
    if size is None:
        raise ValueError(f"Layer {layer.name} must know the size of axis {axis} of {shape}.")
    return size
