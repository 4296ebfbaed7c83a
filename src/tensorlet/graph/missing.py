"""Nodes that Tensorlet can hold and export, but not run."""

from collections.abc import Collection, Sequence
from typing import Any

from . import errors
from .dtypes import DType
from .graph import Graph
from .operation import Operation
from .shapes import StaticShape
from .tensor import Tensor

# A file states how many outputs a node has by a single number, which must not cost much memory.
MOST_OUTPUTS = 2**16


class MissingOp(Operation):
    """Nothing says how many outputs such an op has, so they appear as they are asked for.

    Each has the guessed `dtype` until a consumer shows its real one.
    """

    is_portable = True

    def __init__(
        self,
        graph: Graph,
        name: str,
        inputs: Sequence[Tensor],
        attrs: dict[str, Any],
        op_type: str,
        dtype: DType,
        lacking: str = "",
    ) -> None:
        """`lacking` says what keeps this node from running, if we have others of its type."""
        self._type = op_type
        self._dtype = dtype
        self.lacking = f"{op_type} {lacking}".strip()
        super().__init__(graph, name, inputs, attrs)

    @property
    def type(self) -> str:
        return self._type

    def infer(self) -> list[StaticShape]:
        return []

    def output(self, index: int) -> Tensor:
        while len(self.outputs) <= index < MOST_OUTPUTS:
            self.outputs.append(Tensor(self, len(self.outputs), self._dtype, None))
        return super().output(index)


def check_runnable(ops: Collection[Operation]) -> None:
    """Names all that a run lacks, before any of it has happened."""
    missing = sorted((op for op in ops if isinstance(op, MissingOp)), key=lambda op: op.number)
    if missing:
        lacking = ", ".join(dict.fromkeys(op.lacking for op in missing))
        message = f"This run needs ops that Tensorlet does not implement: {lacking}."
        raise errors.UnimplementedError(None, missing[0], message)
