"""Finds the op that made a NaN, for `tensorlet run --check-numerics`.

Each tensor gets the number of the op at which its NaNs began, and likewise for infinities. A run
stops only when a NaN would leave its program or enter a variable, so a masked one is no error.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.graph import places
from tensorlet.graph.operation import Operation, VariableOp

_NOBODY = 2**62


class _Blame(NamedTuple):
    nan: ir.Value
    infinity: ir.Value


class Numerics:
    def __init__(self) -> None:
        self._blames: dict[ir.Value, _Blame] = {}
        self._ops: dict[int, Operation] = {}

    def note(
        self, op: Operation, inputs: Sequence[ir.Value], outputs: Sequence[ir.Value | None]
    ) -> None:
        self._ops[op.number] = op
        earlier = [self._blames[x] for x in inputs if x in self._blames]
        # An op's own number is higher than those of the ops before it.
        own = ir.constant(op.number, np.int64)
        nan = reduce(ir.minimum, [x.nan for x in earlier], own)
        infinity = reduce(ir.minimum, [x.infinity for x in earlier], own)
        for x in outputs:
            if x is not None and x.dtype.kind == "f" and x not in self._blames:
                is_number = ir.reduce("and", ir.equal(x, x))
                is_finite = ir.reduce("and", abs(x) < np.inf)
                self._blames[x] = _Blame(
                    ir.select(is_number, _NOBODY, nan), ir.select(is_finite, _NOBODY, infinity)
                )

    def check(self, value: ir.Value | None) -> None:
        if value is not None and value in self._blames:
            blame = self._blames[value]
            ir.check(ir.equal(blame.nan, _NOBODY), self._explain, *blame)

    def _explain(self, nan: int, infinity: int) -> str:
        op = self._ops[nan]
        if isinstance(op, VariableOp) or op.type == "Placeholder":
            return (
                f"Found NaN in {places.described(op)}\n  It was there before this run began. "
                "Look for missing values in the data, or for a column divided by a spread of 0."
            )
        lines = [f"The first NaN came from {places.described(op)}"]
        if infinity != nan:
            lines.append(f"  An infinity led to it, from {places.described(self._ops[infinity])}")
        lines.append(
            "  Keep the operands of log, sqrt and division away from 0 with tf.clip_by_value, "
            "use a loss that takes logits, or lower the learning rate."
        )
        return "\n".join(lines)
