"""A model as an ONNX file, which repeats `encoding` and `layers` in ONNX's operators."""

import itertools
import json
from os import PathLike
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tensorlet.formats.atomic import replacing
from tensorlet.nets.dataset import InputError
from tensorlet.nets.encoding import KNEE, LARGEST, Categories, Numbers
from tensorlet.nets.layers import Layer
from tensorlet.nets.model import Model
from tensorlet.nets.tables import cells
from tensorlet.nets.tables.notes import listed

_ML = "ai.onnx.ml"
# Old enough for most runtimes that are in use.
_OPERATOR_SETS = [helper.make_opsetid("", 13), helper.make_opsetid(_ML, 2)]
_ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "relu": ("Relu", {}),
    "tanh": ("Tanh", {}),
    "sigmoid": ("Sigmoid", {}),
    "elu": ("Elu", {}),
    "selu": ("Selu", {}),
    "softplus": ("Softplus", {}),
    "leaky-relu": ("LeakyRelu", {"alpha": 0.2}),
}


class _Graph:
    """Gathers nodes. A value is known by its name, and the user's columns have first pick."""

    def __init__(self, columns: list[str]) -> None:
        self.proto = onnx.GraphProto(name="tensorlet")
        self._columns = set(columns)
        self._numbers = itertools.count()

    def _unused(self, name: str) -> str:
        while name in self._columns:
            name += "_"
        return name

    def _named(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = self._unused(f"constant_{next(self._numbers)}")
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> str:
        inputs = list(map(self._named, operands))
        name = self._unused(f"{operator}_{next(self._numbers)}")
        self.proto.node.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def cast(self, value: str, dtype: int) -> str:
        return self.apply("Cast", value, to=dtype)

    def input(self, column: str, dtype: int) -> str:
        """The column's cells, by [row, 1]."""
        self.proto.input.append(helper.make_tensor_value_info(column, dtype, ["rows"]))
        return self.apply("Unsqueeze", column, [1])

    def output(self, name: str, value: str, dtype: int, *shape: int) -> None:
        name = self._unused(name)
        self.proto.node.append(helper.make_node("Identity", [value], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, dtype, ["rows", *shape]))


def save(model: Model, path: str | PathLike[str]) -> list[str]:
    """Returns lines that tell the user what goes in and what comes out."""
    kinds = model.schema.kinds
    if dates := [name for name in kinds if kinds[name] == "date"]:
        raise InputError(
            f"ONNX has no dates, and this model reads them from: {listed(dates)}. "
            "Train it again with those in --drop, or with the dates written as numbers."
        )
    graph = _Graph(list(kinds))
    _answer(graph, model, _outputs(graph, model, _encoded(graph, model)))
    proto = helper.make_model_gen_version(
        graph.proto, opset_imports=_OPERATOR_SETS, producer_name="tensorlet"
    )
    about = {"label": model.schema.label, "classes": json.dumps(model.schema.classes)}
    helper.set_model_props(proto, about)
    with replacing(path) as file:
        file.write(proto.SerializeToString())
    return [
        f"{title}: {listed(list(map(_described, values)), 100)}"
        for title, values in [("Inputs", graph.proto.input), ("Outputs", graph.proto.output)]
    ]


def _described(value: onnx.ValueInfoProto) -> str:
    dtype = TensorProto.DataType.Name(value.type.tensor_type.elem_type)
    return f"{value.name[:50]} ({dtype.lower()})"


def _encoded(graph: _Graph, model: Model) -> str:
    """In doubles, since a number may be far larger than the spread of its column."""
    parts = [
        _numbers(graph, part) if isinstance(part, Numbers) else _categories(graph, part)
        for part in model.encoder.parts
    ]
    return graph.apply("Concat", *parts, axis=1)


def _numbers(graph: _Graph, part: Numbers) -> str:
    apply = graph.apply
    values = graph.input(part.column, TensorProto.DOUBLE)
    gaps = apply("IsNaN", values)
    centred = apply("Sub", apply("Where", gaps, part.fill, values), part.centre)
    scaled = apply("Div", centred, part.scale)
    if part.tames_tails:
        near = apply("Clip", scaled, -KNEE, KNEE)
        beyond = apply("Sub", scaled, near)
        tail = apply("Log", apply("Add", apply("Abs", beyond), 1.0))
        scaled = apply("Add", near, apply("Mul", apply("Sign", beyond), tail))
    scaled = apply("Clip", scaled, -LARGEST, LARGEST)
    if not part.flags_gaps:
        return scaled
    return apply("Concat", scaled, graph.cast(gaps, TensorProto.DOUBLE), axis=1)


def _categories(graph: _Graph, part: Categories) -> str:
    place_of = {category: place for place, category in enumerate(part.categories)}
    for place, category in enumerate(part.categories):
        for spelling in _spellings(category):
            place_of.setdefault(spelling, place)
    places = graph.apply(
        "LabelEncoder",
        graph.input(part.column, TensorProto.STRING),
        domain=_ML,
        keys_strings=list(place_of),
        values_int64s=list(place_of.values()),
        default_int64=-1,
    )
    matches = graph.apply("Equal", places, np.arange(len(part.categories)))
    return graph.cast(matches, TensorProto.DOUBLE)


def _spellings(category: str) -> list[str]:
    """ONNX folds case only through the system's locales, so the usual spellings are listed."""
    words = [category] if category else sorted(cells.GAPS)
    # As in tables, a and A differ.
    spellings = [word for word in words if len(word) <= 1]
    for word in words:
        if len(word) > 1:
            spellings += [word.lower(), word.upper(), word.title()]
    if not category:
        spellings.append("NaN")
    if category.removeprefix("-").isdecimal():
        spellings.append(f"{category}.0")
    return spellings


def _outputs(graph: _Graph, model: Model, inputs: str) -> str:
    """Runtimes have most activations for floats only. The last layer is in the label's units."""
    *hidden, last = model.layers
    operator, attributes = _ACTIVATIONS[model.settings.activation]
    if hidden:
        inputs = graph.cast(inputs, TensorProto.FLOAT)
        for layer in hidden:
            floats = Layer(*(array.astype(np.float32) for array in layer))
            inputs = graph.apply(operator, graph.apply("Gemm", inputs, *floats), **attributes)
        inputs = graph.cast(inputs, TensorProto.DOUBLE)
    return graph.apply("Gemm", inputs, *last)


def _answer(graph: _Graph, model: Model, outputs: str) -> None:
    apply, head = graph.apply, model.head
    if not head.classes:
        graph.output("prediction", apply("Squeeze", outputs, [1]), TensorProto.DOUBLE)
        return
    logits = graph.cast(outputs, TensorProto.FLOAT)
    if head.outputs == 1:
        logits = apply("Concat", apply("Neg", logits), logits, axis=1)
    if head.loss != "softmax":
        logits = apply("Neg", apply("Softplus", apply("Neg", logits)))
    likeliest = apply(
        "LabelEncoder",
        apply("ArgMax", logits, axis=1, keepdims=0),
        domain=_ML,
        keys_int64s=list(range(head.classes)),
        values_strings=model.schema.classes,
    )
    graph.output("prediction", likeliest, TensorProto.STRING)
    graph.output("probabilities", apply("Softmax", logits), TensorProto.FLOAT, head.classes)
