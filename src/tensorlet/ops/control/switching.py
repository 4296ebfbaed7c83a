"""Switch and Merge, of which conditionals are made."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from tensorlet import ir
from tensorlet.graph import blocks, dtypes, shapes
from tensorlet.graph.backprop import Gradient
from tensorlet.graph.blocks import Condition
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import Graph
from tensorlet.graph.operation import ControlOp, LoweredOp, origin
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Tensor

from .. import elementwise, filling, joining, resources, shaping


class Switch(LoweredOp):
    """Passes its data to the second output if the predicate holds, and else to the first."""

    signature = "data: T, pred: bool -> T, T"
    is_foldable = False
    forwards_variable = True
    takes_sparse_gradient = True

    def __init__(
        self, graph: Graph, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]
    ) -> None:
        graph.has_control_flow = True
        super().__init__(graph, name, inputs, attrs)

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[1].static_shape, 0)
        return [self.inputs[0].static_shape] * 2

    def output_conditions(self, index: int) -> tuple[Condition, ...]:
        return blocks.union([self.conditions, (Condition(self.inputs[1], bool(index)),)])

    def lower(self, data: ir.Value, pred: ir.Value) -> list[ir.Value]:
        return [data, data]

    def gradient(self, *grads: Gradient | None) -> list[Gradient | None]:
        data, pred = self.inputs
        given = next(grad for grad in grads if grad is not None)
        sides = [_nothing(data, given) if grad is None else grad for grad in grads]
        chosen = [gated(x, [Condition(pred, bool(i))]) for i, x in enumerate(sides)]
        return [merged(chosen), None]


class RefSwitch(Switch):
    signature = "data: &T, pred: bool -> &T, &T"


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> tuple[Any, Any]:
    data = convert_to_tensor(data, dtype, name="data")
    kind = RefSwitch if data.dtype.is_ref else Switch
    if_false, if_true = kind.build(data, pred, name=name or "Switch").outputs
    return if_false, if_true


def gated(value: Any, conditions: Sequence[Condition]) -> Any:
    """`value`, for ops that are to run only under `conditions`."""
    if isinstance(value, IndexedSlices):
        values, indices = gated(value.values, conditions), gated(value.indices, conditions)
        return IndexedSlices(values, indices, value.dense_shape)
    for predicate, side in conditions:
        value = switch(value, predicate)[side]
    return value


def full_shape(tensor: Tensor) -> Tensor:
    """The shape of a tensor, or of the variable that it is a handle for."""
    is_handle = tensor.dtype is dtypes.resource
    return resources.VariableShape.apply(tensor) if is_handle else shaping.shape(tensor)


def zeros_for(tensor: Tensor) -> Tensor:
    """The gradient for a tensor or a variable's handle that had no effect."""
    if tensor.dtype is not dtypes.resource:
        return filling.zeros_like(tensor)
    zeros = filling.zeros(full_shape(tensor), origin(tensor).op.attrs["dtype"])
    zeros.set_shape(resources.value_shape(tensor))
    return zeros


def _nothing(data: Tensor, other: Gradient) -> Gradient:
    """A zero gradient, which is sparse if the other branch's is."""
    if not isinstance(other, IndexedSlices):
        return zeros_for(data)
    shape = full_shape(data)
    values = filling.zeros(joining.concat([[0], shape[1:]], 0), other.dtype)
    return IndexedSlices(values, filling.zeros([0], other.indices.dtype), shape)


class Merge(LoweredOp):
    """The first of its inputs that has a value, and which one that is. Plans choose it."""

    signature = "inputs: [T] -> T, int32"
    is_foldable = False
    takes_sparse_gradient = True

    def find_conditions(self) -> tuple[Condition, ...]:
        first, *others = (x.conditions for x in self.inputs)
        shared = tuple(x for x in first if all(x in other for other in others))
        return blocks.union([shared, *(op.conditions for op in self.control_inputs)])

    def infer(self) -> list[StaticShape]:
        return [reduce(shapes.common, (x.static_shape for x in self.inputs)), ()]

    def conditions_for(self, tensor: Tensor) -> list[Condition]:
        """Those under which an input has a value, given that this op runs."""
        return [x for x in tensor.conditions if x not in self.conditions]

    def gradient(self, grad: Gradient, _: None) -> list[Gradient]:
        return [gated(grad, self.conditions_for(x)) for x in self.inputs]


class ControlTrigger(ControlOp):
    """Runs after its control inputs, even those in a branch that was not taken."""

    def infer(self) -> list[StaticShape]:
        return []

    def find_conditions(self) -> tuple[Condition, ...]:
        return ()


def merge(inputs: Sequence[Any], name: str | None = None) -> tuple[Tensor, Tensor]:
    value, index = Merge.build(list(inputs), name=name).outputs
    return value, index


def merged(values: Sequence[Any]) -> Any:
    """One of several tensors or IndexedSlices. It is dense unless they are all sparse."""
    if not all(isinstance(x, IndexedSlices) for x in values):
        return merge([convert_to_tensor(x) for x in values])[0]
    indices = [x.indices for x in values]
    if len({x.dtype.base_dtype for x in indices}) > 1:
        indices = [elementwise.cast(x, dtypes.int64) for x in indices]
    sizes = [x.dense_shape for x in values]
    shape = None
    if all(size is not None for size in sizes):
        # A shape may come from outside its branch, so it does not tell which one ran.
        pairs = zip(sizes, indices, strict=True)
        shape = merge([gated(elementwise.cast(n, dtypes.int32), x.conditions) for n, x in pairs])[0]
    return IndexedSlices(merge([x.values for x in values])[0], merge(indices)[0], shape)
