"""What a layer asks of its inputs, and what it remembers of each call."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from tensorlet.graph import nest
from tensorlet.graph.tensor import Operand, Tensor
from tensorlet.graph.tensor_shape import TensorShape, as_static_shape


class InputSpec:
    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: dict[int, Any] | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.axes = axes or {}
        self.ndim = ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim

    def complaint(self, x: Any) -> str | None:
        shape = as_static_shape(x.shape)
        if self.dtype is not None and x.dtype != self.dtype:
            return f"expected dtype={self.dtype}, found dtype={x.dtype.name}"
        if shape is None:
            needs_rank = (self.ndim, self.min_ndim, self.max_ndim) != (None, None, None)
            return "its rank is undefined, but the layer needs it" if needs_rank else None
        rank = len(shape)
        if self.ndim is not None and rank != self.ndim:
            return f"expected ndim={self.ndim}, found ndim={rank}"
        if self.min_ndim is not None and rank < self.min_ndim:
            return f"expected min_ndim={self.min_ndim}, found ndim={rank}"
        if self.max_ndim is not None and rank > self.max_ndim:
            return f"expected max_ndim={self.max_ndim}, found ndim={rank}"
        sizes = dict(enumerate(as_static_shape(self.shape) or ())) | self.axes
        for axis, size in sizes.items():
            if not x.shape[int(axis)].is_compatible_with(size):
                return f"expected axis {axis} to have size {size}"
        return None


def check_inputs(specs: Any, inputs: Any, layer_name: str) -> None:
    if not specs:
        return
    specs, inputs = nest.flatten(specs), nest.flatten(inputs)
    if len(specs) != len(inputs):
        raise ValueError(f"Layer {layer_name} expects {len(specs)} inputs, but got {inputs}.")
    for index, (spec, x) in enumerate(zip(specs, inputs, strict=True)):
        if spec is not None and (complaint := spec.complaint(x)):
            raise ValueError(
                f"Input {index} of layer {layer_name} is incompatible with the layer: "
                f"{complaint}. Its shape is {x.shape}."
            )


class History(NamedTuple):
    """A tensor's `_keras_history`: which output of which call of which layer it is."""

    layer: Any
    node_index: int
    tensor_index: int


@dataclass(eq=False)
class Node:
    """One call of a layer. The tensors are nested as they were given and returned."""

    outbound_layer: Any
    input_tensors: Any
    output_tensors: Any
    arguments: dict[str, Any] = field(default_factory=dict)
    # For each of the flattened inputs, as it was then: an outer layer overwrites its outputs'.
    histories: list[History | None] = field(init=False)

    def __post_init__(self) -> None:
        layer = self.outbound_layer
        self.histories = [history_of(x) for x in nest.flatten(self.input_tensors)]
        for history in filter(None, self.histories):
            history.layer._outbound_nodes.append(self)
        for index, output in enumerate(nest.flatten(self.output_tensors)):
            if isinstance(output, Operand):
                vars(output)["_keras_history"] = History(layer, len(layer._inbound_nodes), index)
        layer._inbound_nodes.append(self)

    @property
    def inbound_layers(self) -> Any:
        layers = [history and history.layer for history in self.histories]
        return nest.pack_sequence_as(self.input_tensors, layers)

    @property
    def input_shapes(self) -> Any:
        return nest.map_structure(_sizes, self.input_tensors)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(_sizes, self.output_tensors)

    @property
    def input_masks(self) -> Any:
        return nest.map_structure(mask_of, self.input_tensors)

    @property
    def output_masks(self) -> Any:
        return nest.map_structure(mask_of, self.output_tensors)


def _sizes(x: Any) -> Any:
    return as_static_shape(x.shape)


def history_of(x: Any) -> History | None:
    return getattr(x, "_keras_history", None)


def mask_of(x: Any) -> Any:
    return getattr(x, "_keras_mask", None)


def shapes_of(inputs: Any) -> Any:
    return nest.map_structure(lambda x: TensorShape(getattr(x, "shape", None)), inputs)


def is_shape_list(shapes: Any) -> bool:
    """Tells the shapes of several inputs from one shape that is written as a list."""
    return isinstance(shapes, list) and all(
        isinstance(shape, list | tuple | TensorShape) for shape in shapes
    )


@lru_cache(maxsize=256)  # bounded, since a Lambda's function can keep a whole graph alive
def parameters_of(function: Callable[..., Any]) -> list[str]:
    """The names of its arguments, with `**` standing for any others."""
    parameters = inspect.signature(function).parameters.values()
    return ["**" if p.kind is p.VAR_KEYWORD else p.name for p in parameters]


def depending_on(inputs: Any, targets: Iterable[Any]) -> list[Any]:
    """Those of the tensors and ops in `targets` that are computed from any of `inputs`."""
    pending = [x for x in nest.flatten(inputs) if isinstance(x, Tensor)]
    reached: set[Any] = set(pending)
    while pending:
        for op in pending.pop().consumers():
            if op not in reached:
                reached.update((op, *op.outputs))
                pending.extend(op.outputs)
    return [target for target in targets if target in reached]


def _at(field_name: str) -> Callable[..., Any]:
    def get(self: "Connected", node_index: int) -> Any:
        if not self._inbound_nodes:
            raise RuntimeError(f"Layer {self.name} has never been called.")
        if node_index >= len(self._inbound_nodes):
            raise ValueError(f"Layer {self.name} has had only {len(self._inbound_nodes)} calls.")
        found = getattr(self._inbound_nodes[node_index], field_name)
        return found[0] if isinstance(found, list) and len(found) == 1 else found

    return get


def _first(field_name: str) -> Any:
    def get(self: "Connected") -> Any:
        if not self._inbound_nodes:
            raise AttributeError(f"Layer {self.name} has never been called.")
        if field_name.endswith("shapes"):
            shapes = {str(getattr(node, field_name)) for node in self._inbound_nodes}
            if len(shapes) > 1:
                raise AttributeError(f"The calls of layer {self.name} differ in their shapes.")
        return _at(field_name)(self, 0)

    return property(get)


class Connected:
    """The views that a layer gives of its calls."""

    name: Any
    _inbound_nodes: list[Node]
    _outbound_nodes: list[Node]

    input, get_input_at = _first("input_tensors"), _at("input_tensors")
    output, get_output_at = _first("output_tensors"), _at("output_tensors")
    input_shape, get_input_shape_at = _first("input_shapes"), _at("input_shapes")
    output_shape, get_output_shape_at = _first("output_shapes"), _at("output_shapes")
    input_mask, get_input_mask_at = _first("input_masks"), _at("input_masks")
    output_mask, get_output_mask_at = _first("output_masks"), _at("output_masks")

    @property
    def inbound_nodes(self) -> list[Node]:
        return self._inbound_nodes

    @property
    def outbound_nodes(self) -> list[Node]:
        return self._outbound_nodes
