"""The base of all layers, with Keras' names and variables. `scoped.py` has those of `tf.layers`."""

import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from tensorlet.graph import errors, nest
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import as_dtype
from tensorlet.graph.scopes import graph_of, name_scope
from tensorlet.graph.tensor import Operand, Tensor
from tensorlet.graph.tensor_shape import TensorShape
from tensorlet.ops import elementwise, shaping, sources

from ..keras import constraints, initializers, regularizers, session, settings, state
from ..variables import Variable
from .calls import Connected, Node, check_inputs, depending_on, mask_of, parameters_of, shapes_of


class _Enclosing(threading.local):
    """What a layer's call hands on to the layers that it calls."""

    training: Any = None
    is_frozen = False


_enclosing = _Enclosing()


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=.)(?=[A-Z][a-z0-9])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return "private" + words if words.startswith("_") else words


def training_or_phase(training: Any) -> Any:
    """A Python bool or a boolean tensor, for a `training` argument that may be None."""
    training = state.learning_phase() if training is None else training
    return elementwise.cast(training, "bool") if isinstance(training, Operand) else bool(training)


class Layer(Connected):
    """Makes its weights in `build`, at the first call, and its outputs in `call`.

    Layers and variables among its attributes, or in lists and dictionaries there, count as its own.
    """

    built = False
    stateful = False
    supports_masking = False
    input_spec: Any = None
    activity_regularizer: Any = None
    dynamic = False

    def __init__(
        self,
        trainable: bool = True,
        name: Any = None,
        dtype: Any = None,
        dynamic: bool = False,
        *,
        input_shape: Any = None,
        input_dim: int | None = None,
        batch_input_shape: Any = None,
        batch_size: int | None = None,
        weights: Any = None,
        activity_regularizer: Any = None,
        autocast: bool | None = None,
    ) -> None:
        errors.reject("Layer", dynamic=dynamic)
        self._name = self._choose_name(name)
        self._trainable = trainable
        self._dtype = None if dtype is None else as_dtype(dtype).base_dtype.name
        self._initial_weights = weights
        if activity_regularizer is not None:
            self.activity_regularizer = regularizers.get(activity_regularizer)
        if input_shape is None and input_dim is not None:
            input_shape = (input_dim,)
        if batch_input_shape is None and input_shape is not None:
            batch_input_shape = (batch_size, *input_shape)
        if batch_input_shape is not None:
            self._batch_input_shape = tuple(batch_input_shape)
        self._start_empty()

    def _start_empty(self) -> None:
        self._trainable_weights: list[Variable] = []
        self._non_trainable_weights: list[Variable] = []
        self._updates: list[Any] = []
        # Tensors, and functions that make one each time that the losses are asked for.
        self._losses: list[Any] = []
        # The updates and losses that depend on a call's inputs.
        self._conditional: set[Any] = set()
        self._added_metrics: list[tuple[str, Tensor]] = []
        self._inbound_nodes, self._outbound_nodes = [], []

    def _choose_name(self, name: Any) -> str:
        return name or state.unique_name(snake_case(type(self).__name__))

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def dtype(self) -> Any:
        return self._dtype

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._trainable = value
        for layer in self._sublayers():
            layer.trainable = value

    def build(self, input_shape: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def compute_output_shape(self, input_shape: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no `compute_output_shape`.")

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if not self.supports_masking and any(m is not None for m in nest.flatten(mask)):
            raise TypeError(f"Layer {self.name} does not support masking, but was given {mask}.")
        return mask if self.supports_masking else None

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "_inbound_nodes"):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call `super().__init__()`.")
        with graph_of(nest.flatten(inputs)).as_default():
            inputs = nest.map_structure(_as_tensor, inputs)
            names = parameters_of(type(self).call)
            # The first two are `self` and the inputs.
            positional = dict(zip(names[2:], args, strict=False))
            given = positional | kwargs
            mask = given.get("mask")
            if mask is None and any(mask_of(x) is not None for x in nest.flatten(inputs)):
                mask = nest.map_structure(mask_of, inputs)
                if "mask" in names and "mask" not in positional:
                    kwargs["mask"] = mask
            training = given.get("training")
            if training is None and _enclosing.training is not None:
                training = _enclosing.training
                if ("training" in names or "**" in names) and "training" not in positional:
                    kwargs["training"] = training
            with self._name_scope(), self._enclose(training):
                self._maybe_build(inputs)
                outputs = self._record(inputs, self.call(inputs, *args, **kwargs), given)
                self._regularize_activity(inputs, outputs)
                self._pass_mask(inputs, outputs, mask)
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return self(inputs, *args, **kwargs)

    def _name_scope(self) -> AbstractContextManager[Any]:
        return name_scope(self.name)

    @contextmanager
    def _enclose(self, training: Any) -> Iterator[None]:
        outer = _enclosing.training, _enclosing.is_frozen
        _enclosing.training = training
        _enclosing.is_frozen |= not self.trainable and not self.stateful
        try:
            yield
        finally:
            _enclosing.training, _enclosing.is_frozen = outer

    def _handing_on(self, training: Any) -> AbstractContextManager[None]:
        """For a `call` that calls other layers, since programs also call it directly."""
        return nullcontext() if training is None else self._enclose(training)

    def _maybe_build(self, inputs: Any) -> None:
        check_inputs(self.input_spec, inputs, self.name)
        if not self.built:
            first = next(iter(nest.flatten(inputs)), None)
            if self._dtype is None and isinstance(first, Operand):
                self._dtype = first.as_graph_element().dtype.base_dtype.name
            self.build(shapes_of(inputs))
            self.built = True
            for variable in self._assigned_variables():
                state.track_variable(variable)
        if self._initial_weights is not None:
            self.set_weights(self._initial_weights)
            self._initial_weights = None

    def _record(self, inputs: Any, outputs: Any, arguments: dict[str, Any]) -> Any:
        if outputs is None:
            raise ValueError(f"The `call` of layer {self.name} returned None.")
        # An input that passed straight through would lose its own history.
        given = {id(x) for x in nest.flatten(inputs) if isinstance(x, Operand)}
        outputs = nest.map_structure(
            lambda y: sources.identity(y) if id(y) in given else y, outputs
        )
        Node(self, inputs, outputs, {key: x for key, x in arguments.items() if key != "mask"})
        return outputs

    def _regularize_activity(self, inputs: Any, outputs: Any) -> None:
        if self.activity_regularizer is not None:
            with name_scope("ActivityRegularizer"):
                for output in nest.flatten(outputs):
                    loss = self.activity_regularizer(output)
                    examples = elementwise.cast(shaping.shape(output)[0], loss.dtype)
                    self.add_loss(loss / examples, inputs)

    def _pass_mask(self, inputs: Any, outputs: Any, mask: Any) -> None:
        flat = nest.flatten(outputs)
        if not self.supports_masking and type(self).compute_mask is Layer.compute_mask:
            return
        if all(mask_of(y) is not None for y in flat):
            return
        for y, y_mask in zip(flat, nest.flatten(self.compute_mask(inputs, mask)), strict=False):
            if isinstance(y, Operand):
                vars(y)["_keras_mask"] = y_mask

    def add_weight(
        self,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        **options: Any,
    ) -> Variable:
        dtype = as_dtype(dtype or self.dtype or self._default_dtype()).base_dtype
        self._dtype = self._dtype or dtype.name
        trainable = trainable is None or trainable
        # `get_variable` takes a value in place of an initializer.
        if isinstance(initializer, str | Mapping | type):
            initializer = initializers.get(initializer)
        variable = self._make_variable(
            name,
            TensorShape(() if shape is None else shape),
            initializer,
            regularizers.get(regularizer),
            dtype=dtype,
            trainable=trainable and self.trainable,
            constraint=constraints.get(constraint),
            **options,
        )
        (self._trainable_weights if trainable else self._non_trainable_weights).append(variable)
        return variable

    def _default_dtype(self) -> str:
        return settings.floatx()

    def add_variable(self, *args: Any, **kwargs: Any) -> Variable:
        return self.add_weight(*args, **kwargs)

    def _make_variable(
        self, name: Any, shape: TensorShape, initializer: Any, regularizer: Any, **options: Any
    ) -> Variable:
        errors.reject("add_weight", partitioner=options.pop("partitioner", None))
        dtype = options["dtype"]
        if initializer is None:
            initializer = initializers.get("glorot_uniform" if dtype.is_floating else "zeros")
        if callable(initializer):
            initializer = partial(initializer, shape.as_list(), dtype=dtype)
        options["use_resource"] = options.get("use_resource") is not False
        variable = Variable(initializer, name=name, **options)
        state.track_variable(variable)
        if regularizer is not None:
            self._losses.append(partial(penalty, regularizer, variable, variable.op.name))
        return variable

    def _sublayers(self) -> list["Layer"]:
        return _unique(_held(vars(self).values(), Layer))

    def _gather(self, own: list[Any], attribute: str) -> list[Any]:
        return _unique(own + [x for layer in self._sublayers() for x in getattr(layer, attribute)])

    def _assigned_variables(self) -> list[Variable]:
        """Those among its attributes that `add_weight` did not make."""
        added = set(self._trainable_weights + self._non_trainable_weights)
        return [v for v in _held(vars(self).values(), Variable) if v not in added]

    def _own_weights(self, trainable: bool) -> list[Variable]:
        added = self._trainable_weights if trainable else self._non_trainable_weights
        return added + [v for v in self._assigned_variables() if v.trainable == trainable]

    @property
    def trainable_weights(self) -> list[Variable]:
        return self._gather(self._own_weights(True), "trainable_weights") if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Variable]:
        if self.trainable:
            return self._gather(self._own_weights(False), "non_trainable_weights")
        return self._gather(self._own_weights(True) + self._own_weights(False), "weights")

    @property
    def weights(self) -> list[Variable]:
        return _unique(self.trainable_weights + self.non_trainable_weights)

    variables = property(lambda self: self.weights)
    trainable_variables = property(lambda self: self.trainable_weights)
    non_trainable_variables = property(lambda self: self.non_trainable_weights)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"Layer {self.name} has no parameters to count until it is built.")
        return sum(math.prod(map(int, weight.shape)) for weight in self.weights)

    def get_weights(self) -> list[np.ndarray]:
        return session.batch_get_value(self.weights)

    def set_weights(self, weights: Any) -> None:
        expected = [tuple(weight.shape.as_list()) for weight in self.weights]
        if (found := [np.shape(value) for value in weights]) != expected:
            raise ValueError(f"Layer {self.name} has weights of shapes {expected}, not {found}.")
        session.batch_set_value(zip(self.weights, weights, strict=True))

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Functions among `updates` are called, unless the layer is frozen."""
        for update in nest.flatten(updates):
            if callable(update):
                if _enclosing.is_frozen:
                    continue
                update = update()
            self._updates.append(update)
            if inputs is not None:
                self._conditional.add(update)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        for loss in nest.flatten(losses):
            if loss is not None:
                self._losses.append(loss if callable(loss) else convert_to_tensor(loss))
                if inputs is not None:
                    self._conditional.add(self._losses[-1])

    def add_metric(self, value: Any, aggregation: str | None = None, name: Any = None) -> None:
        if aggregation != "mean" or name is None:
            raise ValueError("add_metric needs a name, and aggregation='mean'.")
        self._added_metrics.append((name, value))

    @property
    def updates(self) -> list[Any]:
        return self._gather(self._updates, "updates") if self.trainable or self.stateful else []

    @property
    def losses(self) -> list[Tensor]:
        made = [x() if callable(x) else x for x in self._losses]
        return self._gather([loss for loss in made if loss is not None], "losses")

    def get_updates_for(self, inputs: Any) -> list[Any]:
        return self._select(self.updates, inputs)

    def get_losses_for(self, inputs: Any) -> list[Tensor]:
        return self._select(self.losses, inputs)

    def _select(self, items: list[Any], inputs: Any) -> list[Any]:
        """Those that come from `inputs`, or for None, those that need no inputs."""
        if inputs is not None:
            return depending_on(inputs, items)
        return [item for item in items if not self._is_conditional(item)]

    def _is_conditional(self, item: Any) -> bool:
        return item in self._conditional or any(x._is_conditional(item) for x in self._sublayers())

    def get_config(self) -> dict[str, Any]:
        config: dict[str, Any] = {"name": self.name, "trainable": self.trainable}
        if hasattr(self, "_batch_input_shape"):
            config["batch_input_shape"] = self._batch_input_shape
        return config | {"dtype": self.dtype}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config)


def penalty(regularizer: Callable[..., Any], variable: Variable, name: str) -> Tensor | None:
    with name_scope(f"{name}/Regularizer", values=[variable]):
        loss = regularizer(variable)
        return None if loss is None else convert_to_tensor(loss)


def _as_tensor(value: Any) -> Any:
    return convert_to_tensor(value) if isinstance(value, np.ndarray | float | int) else value


def _held(values: Iterable[Any], kind: type) -> Iterator[Any]:
    for value in values:
        if isinstance(value, kind):
            yield value
        elif isinstance(value, list | tuple | dict):
            yield from _held(value.values() if isinstance(value, dict) else value, kind)


def _unique(items: Iterable[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())
