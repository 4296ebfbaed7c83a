"""Runs a loop trip by trip, where it cannot be part of one program.

That is so if its body has host ops, large branches on its own data, or has shapes that change.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol

import numpy as np

from tensorlet.backends import memory
from tensorlet.graph import errors
from tensorlet.graph.tensor import Tensor

from .failures import uninitialized
from .nodes import Key, Node, Version, constant_of, nothing
from .segment import Context


class _Plan(Protocol):
    def run(self, given: Sequence[np.ndarray]) -> list[np.ndarray]: ...


class LoopStep:
    def __init__(
        self,
        node: Node,
        arguments: Sequence[Key],
        results: Sequence[Key],
        context: Context,
        make_plan: Callable[[Sequence[Node], Sequence[Key], Sequence[Key]], _Plan],
    ) -> None:
        assert node.trip
        trip = self._trip = node.trip
        self._node = node
        self._store = context.store
        self._arguments = set(arguments)
        self._written = [key for key in results if key in node.outputs and isinstance(key, Version)]
        self._before = [key for key in results if key not in node.outputs]
        self._made = [x for x in node.tensors if x not in context.fed]
        self._free = {
            inner: outer
            for inner, outer in trip.free.items()
            if outer in self._arguments and outer not in node.overwritten
        }
        given = [trip.loop.index, *trip.carried, *trip.rows, *self._free]
        wanted = [*trip.carried.values(), *(key for key, _ in trip.emitted.values())]
        wanted += [] if trip.predicate is None else [trip.predicate]
        self._plan = make_plan(trip.nodes, given, wanted)

    def __str__(self) -> str:
        body = str(self._plan).replace("\n", "\n  ")
        return f"loop {self._node.op.name}, trip by trip:\n    {body}"

    def run(self, values: dict[Key, np.ndarray]) -> None:
        values.update({key: self._read(key, values) for key in self._before})
        if all(self._read(key, values) == side for key, side in self._node.conditions):
            outputs = self._repeat(values)
            values.update({x: outputs[x] for x in self._made})
        else:
            values.update({x: nothing(x) for x in self._made})
        values.update({key: self._read(key, values) for key in self._written})

    def _read(self, key: Key, values: dict[Key, np.ndarray]) -> np.ndarray:
        if key in self._arguments:
            return values[key]
        array = self._store.array(key.variable) if isinstance(key, Version) else constant_of(key)
        if array is None:
            assert isinstance(key, Version)
            raise uninitialized(key.variable, self._node.op)
        return array.copy()

    def _repeat(self, values: dict[Key, np.ndarray]) -> dict[Tensor, np.ndarray]:
        trip, loop = self._trip, self._trip.loop
        inputs = {x: self._read(key, values) for x, key in trip.inputs.items()}
        carried = [inputs[loop.initial[x]] for x in trip.carried]
        stacks = [inputs[loop.rows[x]] for x in trip.rows]
        free = [values[key] for key in self._free.values()]
        indices = count() if loop.limit is None else range(inputs[loop.limit].item())
        if isinstance(indices, range):
            if any(stack.ndim == 0 or len(stack) < len(indices) for stack in stacks):
                raise self._invalid("The loop has more trips than one of its inputs has rows.")
            indices = indices[::-1] if loop.reverse else indices
        trips, emitted = 0, []
        for index in indices:
            rows = [_row(stack, index) for stack in stacks]
            results = self._plan.run([np.array(index, np.int32), *carried, *rows, *free])
            if trip.predicate is not None and not results.pop():
                break
            carried, trips = results[: len(carried)], trips + 1
            if trip.emitted:
                emitted.append(results[len(carried) :])
        lasts = dict(zip(trip.carried, carried, strict=True))
        outputs = {output: lasts[x].copy() for output, x in trip.lasts.items()}
        for position, (output, (_, form)) in enumerate(trip.emitted.items()):
            parts = [row[position] for row in emitted]
            outputs[output] = self._collect(output, parts[::-1] if loop.reverse else parts, form)
        return outputs | {self._node.op.outputs[0]: np.array(trips, np.int32)}

    def _collect(self, output: Tensor, parts: list[np.ndarray], form: str) -> np.ndarray:
        if not parts:
            sizes = (output.static_shape or (0,))[1:]
            return np.empty([0, *(size or 0 for size in sizes)], output.dtype.numpy)
        memory.require(sum(part.nbytes for part in parts))
        if form == "joined":
            return np.concatenate(parts)
        shapes = list(dict.fromkeys(part.shape for part in parts))
        if len(shapes) == 1 and len({part.dtype for part in parts}) == 1:
            return np.stack(parts)
        if form == "history":
            return np.fromiter(parts, object, len(parts))
        raise self._invalid(f"The trips give results of different shapes: {shapes[0]}, {shapes[1]}")

    def _invalid(self, message: str) -> Exception:
        return errors.InvalidArgumentError(None, self._node.op, message)


def _row(stack: np.ndarray, index: int) -> np.ndarray:
    """A history whose rows differ in shape holds each as an object."""
    row = stack[index]
    return row if isinstance(row, np.ndarray) else stack[index, ...]
