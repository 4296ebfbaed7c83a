"""A program as a pure function for JAX to trace, at concrete sizes.

XLA cannot stop halfway. A failed check is therefore noted in a report, and every write after it
keeps the old value. Primitives are total, so what is computed meanwhile does no harm.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tensorlet.ir import Instruction, Loop, Program, Symbol, dims
from tensorlet.ir.primitives import ELEMENTWISE, VIEWS

from .convolutions import as_convolution
from .operations import OPERATIONS, broadcast, scatter

Values = dict[Instruction, Array]
# XLA ends the process when its count of bytes overflows.
_MOST_BYTES = 2**56
# XLA rewrites arithmetic on the results of these as if floats were real numbers. It would take
# x / 49 for x * (1 / 49), log(exp(x)) for x, and inf * float(False) for 0.
_REWRITTEN = {"constant", "size", "cast", "scatter", "div", "exp", "log", "pow", "sqrt"}


class Translation:
    def __init__(self, program: Program, sizes: Mapping[Symbol, int]) -> None:
        self._program = program
        self._sizes = sizes
        self._checks = {check: position for position, check in enumerate(program.checks)}
        self._width = max((len(check.operands) for check in self._checks), default=1)

    def run(self, given: Values) -> tuple[list[Array], Values, Array]:
        """The results, the new contents of the states that are written, and the report."""
        self._unknown_truth = lax.optimization_barrier(jnp.asarray(True))
        values = dict(given)
        writes, report = self._block(self._program, values, jnp.full(self._width, -1, np.int64))
        return [values[x] for x in self._program.results], writes, report

    def _block(
        self, program: Program, values: Values, report: Array, guards_writes: bool = True
    ) -> tuple[Values, Array]:
        writes: Values = {}
        clean = report
        for x in program.instructions:
            if x.primitive == "check":
                report = self._check(x, values, report)
            elif x.primitive == "loop":
                report = self._loop(x.attrs["loop"], values, report)
            elif x.primitive == "write" and (report is clean or not guards_writes):
                writes[x.operands[0]] = values[x.operands[1]]
            elif x.primitive == "write":
                writes[x.operands[0]] = _written_if(report[0] < 0, x, values, writes)
            elif x not in values:
                values[x] = self._compute(x, values)
        return writes, report

    def _compute(self, x: Instruction, values: Values) -> Array:
        shape = self._shape(x)
        if 0 in shape:
            return jnp.zeros(shape, x.dtype)
        operands = [values[operand] for operand in x.operands]
        if x.primitive == "matmul" and operands[0].size:
            convolution = as_convolution(x, values)
            if convolution is not None:
                return convolution
        if x.primitive in ELEMENTWISE:
            operands = self._hidden(x, [broadcast(operand, shape) for operand in operands])
        attrs = {name: self._resolve(attr) for name, attr in x.attrs.items()}
        if x.primitive in ("cast", "bitcast"):
            attrs["dtype"] = x.dtype
        return OPERATIONS[x.primitive](*operands, **attrs)

    def _hidden(self, x: Instruction, operands: list[Array]) -> list[Array]:
        """Keeps XLA from seeing where floats come from. A barrier would also prevent fusion."""
        for position, source in enumerate(x.operands):
            while source.primitive in VIEWS:
                source = source.operands[0]
            if source.dtype.kind == "f" and source.primitive in _REWRITTEN:
                other = jnp.full_like(operands[position], np.nan)
                operands[position] = lax.select(self._unknown_truth, operands[position], other)
        if x.primitive == "div" and x.dtype.kind == "f":
            # The divisor must not look like a broadcast either.
            operands[1] = lax.select(self._unknown_truth, operands[1], operands[0])
        return operands

    def _check(self, check: Instruction, values: Values, report: Array) -> Array:
        ok, *details = (values[x].reshape(()) for x in check.operands)
        unused = [np.int64(0)] * (self._width - len(check.operands))
        own = jnp.stack([np.int64(self._checks[check]), *details, *unused])
        return lax.select(ok | (report[0] >= 0), report, own)

    def _loop(self, loop: Loop, values: Values, report: Array) -> Array:
        trips = None if loop.trips is None else self._resolve(loop.trips)
        can_stop = bool(loop.body.checks)

        def goes_on(carry: Any) -> Array:
            trip, _, _, report = carry
            # A plain count lets a GPU run all the trips without asking the host after each.
            is_left = jnp.asarray(True) if trips is None else trip < trips
            return is_left & (report[0] < 0) if can_stop or trips is None else is_left

        def step(carry: Any) -> Any:
            trip, carried, stacks, report = carry
            index = trips - 1 - trip if trips and loop.reverse else trip
            rows = [_row(values[row.stack], index) for row in loop.rows]
            given = [index, *rows, *(values[x] for x in loop.outside)]
            inner = dict(zip(loop.body.arguments, given, strict=True))
            inner.update(zip(loop.body.states, carried, strict=True))
            # After a failure, as opposed to an exit, nobody looks at what the loop carries.
            writes, report = self._block(loop.body, inner, report, loop.exit is not None)
            carried = [writes.get(x, inner[x]) for x in loop.body.states]
            stacks = [
                lax.dynamic_update_index_in_dim(stack, inner[row.value], index, 0)
                for stack, row in zip(stacks, loop.emitted, strict=True)
            ]
            return trip + 1, carried, stacks, report

        carried: Sequence[Array] = [values[x.initial] for x in loop.carried]
        stacks = [jnp.zeros(self._shape(row.stack), row.stack.dtype) for row in loop.emitted]
        after = report
        if trips is None or trips > 0:
            start = np.int64(0), carried, stacks, report
            _, carried, stacks, after = lax.while_loop(goes_on, step, start)
        values.update(zip((x.last for x in loop.carried), carried, strict=True))
        values.update(zip((row.stack for row in loop.emitted), stacks, strict=True))
        if loop.exit is not None:
            after = lax.select(after[0] == self._checks[loop.exit], report, after)
        return after if can_stop else report

    def _shape(self, x: Instruction) -> tuple[int, ...]:
        shape = self._resolve(x.shape)
        if math.prod(shape) * x.dtype.itemsize > _MOST_BYTES:
            raise MemoryError(f"Unable to allocate a tensor of shape {shape}")
        return shape

    def _resolve(self, attr: Any) -> Any:
        if isinstance(attr, tuple):
            return tuple(map(self._resolve, attr))
        return dims.evaluate(attr, self._sizes.__getitem__)


def _row(stack: Array, index: Array) -> Array:
    return lax.dynamic_index_in_dim(stack, index, keepdims=False, allow_negative_indices=False)


def _written_if(ok: Array, write: Instruction, values: Values, earlier: Values) -> Array:
    state, value = write.operands
    is_sparse = value.primitive == "scatter" and value.operands[0] is state
    if is_sparse and state not in earlier and values[state].size:
        # Choosing between two whole arrays would sweep an embedding table for a few rows.
        base, indices, rows = (values[x] for x in value.operands)
        return scatter(base, indices, rows, value.attrs["combine"], ok)
    return lax.select(ok, values[value], earlier.get(state, values[state]))
