"""`Lambda`: any function as a layer."""

import base64
import importlib
import marshal
import sys
import types
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor_shape import TensorShape

from ..keras import objects, state
from .calls import parameters_of
from .declared import Declared

_PYTHON = sys.implementation.cache_tag


class Lambda(Declared):
    def __init__(
        self,
        function: Any,
        output_shape: Any = None,
        mask: Any = None,
        arguments: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.function = function
        self.mask = mask
        self._output_shape = output_shape
        self.keywords = arguments or {}
        self.supports_masking = mask is not None

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        offered = {"mask": mask, "training": training}
        taken = {key: x for key, x in offered.items() if key in parameters_of(self.function)}
        variables = tf.get_collection_ref(tf.GraphKeys.GLOBAL_VARIABLES)
        count = len(variables)
        kept = state.state_of()
        outer, kept.shared = kept.shared, self._shared
        try:
            outputs = self.function(inputs, **taken | self.keywords)
        finally:
            kept.shared = outer
        self._adopt(variables[count:])
        return outputs

    def _start_empty(self) -> None:
        super()._start_empty()
        self._shared: dict[Any, Any] = {}

    def _adopt(self, variables: list[Any]) -> None:
        """The variables that the function makes are the layer's weights."""
        if variables and (self._trainable_weights or self._non_trainable_weights):
            raise NotImplementedError(
                f"The function of the Lambda layer {self.name} makes variables, and Tensorlet "
                "cannot share them between calls. Make them in the `build` of a Layer."
            )
        for v in variables:
            (self._trainable_weights if v.trainable else self._non_trainable_weights).append(v)
            state.track_variable(v)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def compute_output_shape(self, input_shape: Any) -> Any:
        if self._output_shape is None:
            return super().compute_output_shape(input_shape)
        if callable(self._output_shape):
            return TensorShape(self._output_shape(input_shape))
        first = input_shape[0] if isinstance(input_shape, list) else input_shape
        return TensorShape(first)[:1].concatenate(self._output_shape)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"arguments": self.keywords}
        config |= _described("function", self.function)
        config |= _described("output_shape", self._output_shape)
        return config | (_described("mask", self.mask) if self.mask is not None else {})

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "Lambda":
        config = dict(config)
        with objects.custom_object_scope(custom_objects):
            parts = {key: _restored(key, config) for key in ("function", "output_shape", "mask")}
        return cls(**config, **parts)


def _module_key(key: str) -> str:
    return "module" if key == "function" else f"{key}_module"


def _public_name(function: Any) -> tuple[str, str] | None:
    """The name and the module under which Tensorlet offers a function of its own."""
    for module in tf, tf.nn, tf.math, tf.keras.backend, tf.keras.activations:
        for name, member in vars(module).items():
            if member is function:
                return name, module.__name__
    return None


def _described(key: str, value: Any) -> dict[str, Any]:
    kind = "raw"
    module = getattr(value, "__module__", None)
    if callable(value) and (found := _public_name(value)):
        kind = "function"
        value, module = found
    elif isinstance(value, types.FunctionType):
        kind = "lambda"
        code = base64.b64encode(marshal.dumps(value.__code__)).decode()
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        value = code, value.__defaults__, cells, _PYTHON
    elif callable(value):
        kind = "function"
        value = value.__name__
    return {key: value, f"{key}_type": kind, _module_key(key): module}


def _restored(key: str, config: dict[str, Any]) -> Any:
    """Takes the entries that `_described` made out of `config`."""
    value = config.pop(key, None)
    kind = config.pop(f"{key}_type", "raw")
    home = config.pop(_module_key(key), None) or ""
    if kind == "raw":
        return value
    if kind == "function":
        is_ours = home.startswith(tf.__name__)
        known = {value: getattr(importlib.import_module(home), value, None)} if is_ours else {}
        return objects.find(value, known, "function of a Lambda layer")
    code, defaults, cells, *python = value
    # Another version's bytecode would crash the interpreter.
    if python != [_PYTHON]:
        raise ValueError(
            f"The Lambda layer {config.get('name')} was saved as bytecode of another Python. "
            "Build the model in code, and call `load_weights`."
        )
    module = sys.modules.get(home)
    names = {"tf": tf, "K": tf.keras.backend} | (vars(module) if module else {})
    return types.FunctionType(
        marshal.loads(base64.b64decode(code)),
        names | objects.get_custom_objects(),
        argdefs=tuple(defaults or ()),
        closure=tuple(map(types.CellType, cells)),
    )
