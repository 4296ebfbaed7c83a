"""What a loop is made of. `ops.control` builds loops, and `runtime` runs them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from . import dtypes
from .blocks import Block
from .graph import Graph
from .operation import Operation
from .shapes import StaticShape
from .tensor import Tensor


class Parameter(Operation):
    """A value that each trip of a loop starts with."""

    signature = "-> dtype"

    def infer(self) -> StaticShape:
        return self.attrs["shape"]


class Output(NamedTuple):
    """How the values of `tensor` leave a loop.

    "last" is a carried value after all trips. "stacked" has a row for each trip, and "joined" has
    each trip's rows end to end. "history" is as "stacked", but its rows may differ in shape.
    """

    tensor: Tensor
    form: str


class Loop(Block):
    """It stops after `limit` trips, or before a trip for which `predicate` is false."""

    def __init__(self, graph: Graph, limit: Tensor | None, reverse: bool = False) -> None:
        """`reverse` makes `index` count down, and is for loops without a predicate."""
        super().__init__(graph)
        self.loop = self
        self.limit = limit
        self.reverse = reverse
        self.predicate: Tensor | None = None
        # For each carried parameter, its first value and its next.
        self.initial: dict[Tensor, Tensor] = {}
        self.next: dict[Tensor, Tensor] = {}
        # For each other parameter, the tensor whose row number `index` it is.
        self.rows: dict[Tensor, Tensor] = {}
        # Carried parameters that are computed although no result may need them.
        self.kept: list[Tensor] = []
        self.ops: list[Operation] = []  # those of inner blocks included
        self.waits_for: dict[Operation, None] = {}
        self.index = self._parameter("index", dtypes.int32, ())

    def carry(self, initial: Tensor, shape: StaticShape) -> Tensor:
        parameter = self._parameter("carried", initial.dtype, shape)
        self.initial[parameter] = super().bring_in(initial)
        return parameter

    def row_of(self, stack: Tensor) -> Tensor:
        parameter = self._parameter(
            "row", stack.dtype, stack.static_shape and stack.static_shape[1:]
        )
        self.rows[parameter] = super().bring_in(stack)
        return parameter

    def _parameter(self, name: str, dtype: dtypes.DType, shape: StaticShape) -> Tensor:
        with self.graph.control_dependencies(None), self.inside():
            attrs = {"dtype": dtype.base_dtype, "shape": shape}
            return Parameter(self.graph, self.graph.unique_name(name), [], attrs).outputs[0]

    def bring_in(self, tensor: Tensor) -> Tensor:
        self.graph.node_count += 1  # TensorFlow's Enter node
        return super().bring_in(tensor)

    @property
    def free_tensors(self) -> list[Tensor]:
        """Those from outside that the body uses."""
        return list(dict.fromkeys(x for x in self.captured.values() if not self.contains(x.op)))

    def enlist(self, op: Operation) -> None:
        self.ops.append(op)
        self.waits_for.update({x: None for x in op.control_inputs if not self.contains(x)})
        op.control_inputs = [x for x in op.control_inputs if self.contains(x)]


class LoopOp(Operation):
    """All the trips of a loop. Its outputs are their number, and then one for each of `results`."""

    signature = "inputs: [*T] -> int32, [*Tout]"

    def __init__(self, name: str, loop: Loop, results: list[Output]) -> None:
        self.body = loop
        self.results = results
        loop.limit = None if loop.limit is None else Block.bring_in(loop, loop.limit)
        inputs = [*loop.initial.values(), *loop.rows.values(), *loop.free_tensors]
        if loop.limit is not None:
            inputs.append(loop.limit)
        attrs: dict[str, Any] = {"Tout": [x.tensor.dtype.base_dtype for x in results]}
        with loop.graph.control_dependencies(loop.waits_for):
            super().__init__(loop.graph, name, list(dict.fromkeys(inputs)), attrs)

    def infer(self) -> list[StaticShape]:
        return [(), *(output_shape(result) for result in self.results)]

    def gradient_for(self, grads: Sequence[Any], active: Collection[Tensor], add: Any) -> list[Any]:
        """As `gradient`, for the inputs in `active` only. `add` sums a list of gradients."""
        raise NotImplementedError


class History(Operation):
    """The values that a tensor had in each trip, which a loop's gradient goes through again.

    They need not have one shape. Its inputs are the loop's outputs, only to put it on their path.
    """

    signature = "inputs: [*T] -> dtype"

    def __init__(self, name: str, source: LoopOp, tensor: Tensor) -> None:
        self.source = source
        self.result = Output(tensor, "history")
        super().__init__(source.graph, name, source.outputs, {"dtype": tensor.dtype.base_dtype})

    def infer(self) -> StaticShape:
        return output_shape(self.result)


def output_shape(output: Output) -> StaticShape:
    shape = output.tensor.static_shape
    if shape is None or output.form == "last":
        return shape
    row = shape[1:] if output.form == "joined" else shape
    return (None, *row)
